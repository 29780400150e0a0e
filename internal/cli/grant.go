package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/prose"
)

const subjectHelp = `A SUBJECT is a user's name, group:NAME, or serviceaccount:NAMESPACE/NAME@CLUSTER, where the
cluster is hub if it is left out. Write user:NAME for a user whose name begins like one of those.`

var (
	builtInRoles = []string{v1alpha1.RoleOwner, v1alpha1.RoleProvisioner, v1alpha1.RoleAdmin, v1alpha1.RoleEdit, v1alpha1.RoleView}
	scopes       = []string{string(v1alpha1.ScopeNamespaces), string(v1alpha1.ScopeClusters), string(v1alpha1.ScopeFleet)}
)

func init() { registerCommand(grantCommand) }

func grantCommand(s *session) *cobra.Command {
	w, grant := &writer{session: s}, &v1alpha1.Grant{}
	var tenant string
	var lifetime time.Duration
	var until time.Time
	command := &cobra.Command{
		Use:   "grant ROLE SUBJECT...",
		Short: "Give people a role in a tenant and all below it",
		Long: `Give people a role in a tenant and all below it, in every cluster.

ROLE is owner, provisioner, admin, edit, view, or a ClusterRole on the hub.
` + subjectHelp + `

Running the same command again changes nothing, but for the end that --for or --until sets.`,
		GroupID: groupChange,
		Example: `  banyan grant edit group:payments-team --tenant payments
  banyan grant admin oncall@example.com --clusters env=prod --namespaces checkout --for 8h
  banyan grant provisioner serviceaccount:ci/deployer`,
		Args: takes(2, -1),
		ValidArgsFunction: candidates(func(ctx context.Context, args []string) ([]string, error) {
			if len(args) == 0 {
				return builtInRoles, nil
			}
			return s.completeSubjects(ctx, tenant)
		}).complete,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx, spec, flags := command.Context(), &grant.Spec, command.Flags()
			spec.Role = args[0]
			if spec.Subjects, err = access.ParseSubjects(args[1:]); err != nil {
				return err
			}
			if flags.Changed("for") {
				until = time.Now().Add(lifetime)
			}
			switch {
			case !slices.Contains(scopes, string(spec.Scope)):
				return fmt.Errorf("--scope is Namespaces, Clusters or Fleet, not %q", spec.Scope)
			case flags.Changed("namespaces") && len(spec.Namespaces) == 0:
				return errors.New("--namespaces is empty; leave it out for every namespace")
			case !flags.Changed("for") && !flags.Changed("until"):
			case !until.After(time.Now()):
				return errors.New("the Grant would end before it began; --for and --until must reach into the future")
			default:
				spec.ExpiresAt = new(metav1.NewTime(until).Rfc3339Copy())
			}
			tenant, err := s.tenantFor(ctx, "grants", "--tenant", tenant)
			if err != nil {
				return err
			}
			grant.Namespace = v1alpha1.HomeOf(tenant)
			return w.grant(ctx, grant)
		},
	}
	flags := command.Flags()
	s.addTenantFlag(command, &tenant, "The tenant in whose subtree the role holds (default: the one that you own)")
	flags.StringVar(&grant.Name, "name", "", "The Grant's name (default: made from what it gives)")
	flags.StringVar((*string)(&grant.Spec.Scope), "scope", scopes[0], "Namespaces; Clusters for all of the subtree's dedicated clusters; or Fleet")
	completeFlag(command, "scope", oneOf(scopes...))
	s.addClustersFlag(command, &grant.Spec.Clusters, "Only in these clusters")
	flags.StringSliceVar(&grant.Spec.Namespaces, "namespaces", nil, "Only in the namespaces of these names")
	completeFlag(command, "namespaces", func(ctx context.Context, _ []string) ([]string, error) {
		return s.completeTargets(ctx, []string{string(kindNamespace)}, "")
	})
	flags.DurationVar(&lifetime, "for", 0, "End it after this long, such as 8h")
	flags.TimeVar(&until, "until", time.Time{}, []string{time.RFC3339}, "End it at this time, such as 2030-01-01T00:00:00Z")
	command.MarkFlagsMutuallyExclusive("for", "until")
	w.addFlags(command)
	return command
}

func (w *writer) grant(ctx context.Context, grant *v1alpha1.Grant) error {
	named, done := grant.Name != "", "created"
	if !named {
		grant.Name = access.GrantName(grant.Spec)
	}
	err := w.send(ctx, func(hub client.Client) (err error) {
		done, err = access.Give(ctx, hub, grant, named)
		return err
	})
	if err != nil {
		return explain(err, grant)
	}
	return w.finish(ctx, grant, fmt.Sprintf("Grant %q of tenant %q", grant.Name, v1alpha1.TenantOf(grant)),
		fmt.Sprintf("%s: %s for %s", done, grant.Spec.Role, strings.TrimSuffix(prose.List(access.SubjectNames(grant.Spec.Subjects))+" "+access.Limits(grant.Spec), " ")))
}

func (s *session) completeSubjects(ctx context.Context, tenant string) (words []string, _ error) {
	v, tenants, err := s.subtree(ctx, tenant)
	if err != nil {
		return nil, err
	}
	grants, err := v.Grants(ctx, tenants...)
	for _, grant := range grants {
		words = append(words, access.SubjectNames(grant.Spec.Subjects)...)
	}
	return words, err
}
