package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

func init() { registerCommand(revokeCommand) }

// revocation takes subjects out of one tenant's Grants: those of one role, or of any if that is empty.
type revocation struct {
	*writer

	tenant, role string
	subjects     []v1alpha1.Subject
}

func revokeCommand(s *session) *cobra.Command {
	r := &revocation{writer: &writer{session: s}}
	command := &cobra.Command{
		Use:   "revoke SUBJECT...",
		Short: "Take people out of a tenant's Grants",
		Long: `Take people out of a tenant's Grants. Others in the same Grant keep it; one that is left empty is deleted.

It names the Grants above and below the tenant that still give them access, and then exits with 1.
It cannot know who is in a group.

` + subjectHelp,
		GroupID: groupChange,
		Example: `  banyan revoke group:contractors --tenant payments
  banyan revoke oncall@example.com --role admin`,
		Args: takes(1, -1),
		ValidArgsFunction: candidates(func(ctx context.Context, _ []string) ([]string, error) {
			return s.completeSubjects(ctx, r.tenant)
		}).complete,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if r.subjects, err = access.ParseSubjects(args); err != nil {
				return err
			}
			if r.tenant, err = s.tenantFor(command.Context(), "grants", "--tenant", r.tenant); err != nil {
				return err
			}
			return r.run(command.Context())
		},
	}
	s.addTenantFlag(command, &r.tenant, "The tenant whose Grants to change (default: the one that you own)")
	command.Flags().StringVar(&r.role, "role", "", "Only Grants of this role")
	completeFlag(command, "role", oneOf(builtInRoles...))
	r.addFlags(command)
	r.addAllFlag(command)
	return command
}

func (r *revocation) run(ctx context.Context) error {
	v, subtree, err := r.subtree(ctx, r.tenant)
	if err != nil {
		return err
	}
	// All is read first, since callers who revoke their own Grant can read nothing afterwards.
	elsewhere, err := v.Grants(ctx, slices.Concat(v.Lineage(r.tenant)[1:], subtree[1:])...)
	if err != nil {
		return err
	}
	var own v1alpha1.GrantList
	if err := r.hubClient.List(ctx, &own, client.InNamespace(v1alpha1.HomeOf(r.tenant))); err != nil {
		return err
	}

	unmatched := slices.Clone(r.subjects)
	var kept []*v1alpha1.Grant
	for i := range own.Items {
		grant := &own.Items[i]
		named := r.namedIn(grant)
		if len(named) == 0 || !r.concerns(grant) {
			elsewhere = append(elsewhere, grant)
			continue
		}
		unmatched = slices.DeleteFunc(unmatched, among(named))
		if err := r.takeOut(ctx, grant); err != nil {
			return err
		}
		rest := "which is deleted"
		if len(grant.Spec.Subjects) > 0 {
			kept, rest = append(kept, grant), "which stays for "+prose.List(access.SubjectNames(grant.Spec.Subjects))
		}
		r.sayf("%s taken out of Grant %q (%s) of tenant %q, %s", prose.List(access.SubjectNames(named)), grant.Name, grant.Spec.Role, r.tenant, rest)
	}
	if err := cmp.Or(r.printKept(kept), r.awaitKept(ctx, kept)); err != nil {
		return err
	}
	return r.reportRemains(v, elsewhere, unmatched)
}

func (r *revocation) concerns(grant *v1alpha1.Grant) bool {
	return r.role == "" || r.role == grant.Spec.Role
}

// among tests for one of these subjects. A ServiceAccount of the hub is the same whether or not it says so.
func among(subjects []v1alpha1.Subject) func(v1alpha1.Subject) bool {
	return func(a v1alpha1.Subject) bool {
		return slices.ContainsFunc(subjects, func(b v1alpha1.Subject) bool {
			a.Cluster, b.Cluster = cmp.Or(a.Cluster, v1alpha1.HubCluster), cmp.Or(b.Cluster, v1alpha1.HubCluster)
			return a == b
		})
	}
}

// namedIn returns those of the revoked subjects that a Grant has.
func (r *revocation) namedIn(grant *v1alpha1.Grant) []v1alpha1.Subject {
	inGrant := among(grant.Spec.Subjects)
	return slices.DeleteFunc(slices.Clone(r.subjects), func(subject v1alpha1.Subject) bool { return !inGrant(subject) })
}

// takeOut leaves the Grant as it now is. It never undoes what somebody else has written meanwhile.
func (r *revocation) takeOut(ctx context.Context, grant *v1alpha1.Grant) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var stored v1alpha1.Grant
		if err := r.hubClient.Get(ctx, client.ObjectKeyFromObject(grant), &stored); err != nil {
			return err
		}
		*grant = stored
		grant.Spec.Subjects = slices.DeleteFunc(grant.Spec.Subjects, among(r.subjects))
		return r.send(ctx, func(hub client.Client) error {
			if len(grant.Spec.Subjects) == 0 {
				return hub.Delete(ctx, grant, client.Preconditions{ResourceVersion: &grant.ResourceVersion})
			}
			return hub.Update(ctx, grant)
		})
	})
}

// printKept prints no deleted Grant, since applying its manifest would give the access back.
func (r *revocation) printKept(kept []*v1alpha1.Grant) error {
	if r.output == "" {
		return nil
	}
	list := newList()
	for _, grant := range kept {
		written, err := manifest.Of(grant)
		if err != nil {
			return err
		}
		list.Items = append(list.Items, *written)
	}
	return r.output.encode(r.Out, list)
}

func (r *revocation) awaitKept(ctx context.Context, kept []*v1alpha1.Grant) error {
	return r.await(ctx, func(ctx context.Context, hub client.Client) (string, error) {
		for _, grant := range kept {
			if err := hub.Get(ctx, client.ObjectKeyFromObject(grant), grant); apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
				continue
			} else if err != nil {
				return "", err
			}
			if status := readinessOf(grant); !status.Ready && !slices.Contains(lasting, status.Reason) {
				return fmt.Sprintf("Grant %q is changed, but not yet everywhere: %s", grant.Name, status.Message), nil
			}
		}
		return "", nil
	})
}

// reportRemains names the other Grants that the subjects have. It is a finding if one gives what was to be revoked.
func (r *revocation) reportRemains(v *view.View, others []*v1alpha1.Grant, unmatched []v1alpha1.Subject) error {
	var findings []string
	if len(unmatched) > 0 {
		findings = append(findings, fmt.Sprintf("tenant %q has no %s for %s", r.tenant, strings.TrimSpace(r.role+" Grant"), prose.List(access.SubjectNames(unmatched))))
	}
	for _, grant := range others {
		how := "has %s through Grant %q of tenant %q"
		if slices.Contains(v.Lineage(r.tenant)[1:], v1alpha1.TenantOf(grant)) {
			how = "inherits %s from Grant %q of tenant %q"
		}
		for _, subject := range r.namedIn(grant) {
			remains := fmt.Sprintf("%s still "+how, subject, grant.Spec.Role, grant.Name, v1alpha1.TenantOf(grant))
			switch {
			case access.Expired(v.Tree, grant):
			case r.concerns(grant):
				findings = append(findings, remains)
			default:
				r.notef("Note: %s", remains)
			}
		}
	}
	if hidden := v.Hidden(r.tenant); len(hidden) > 0 {
		r.notef("Note: access may also be inherited from %s, whose Grants you may not see", prose.Named("tenant", hidden))
	}
	if len(findings) > 0 {
		return findingf("%s", strings.Join(findings, "\n"))
	}
	return nil
}
