package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
)

func init() {
	registerCommand(whoCanCommand)
	registerCommand(accessCommand)
}

const auditHelp = `It reads each cluster's bindings with your own login, so those made by hand count too. If it cannot
read a cluster or a namespace, it says which, and exits with 1. With -f it needs no cluster.`

// specialVerbs are those that only the authorizer knows.
var specialVerbs = []string{"use", "bind", "escalate", "impersonate", "approve", "sign", "attest", "proxy", "*"}

func whoCanCommand(s *session) *cobra.Command {
	a := &auditor{session: s}
	var components bool
	command := &cobra.Command{
		Use:   "who-can VERB RESOURCE [NAME]",
		Short: "List who may do something, where, and why",
		Long: `List who may do something, where, and through which Grant, binding and role.

RESOURCE is written as for kubectl, with a subresource after a slash, or is the path of a URL.
` + auditHelp,
		GroupID: groupSee,
		Example: `  banyan who-can get secrets --tenant payments
  banyan who-can create pods/exec --cluster east -n checkout
  banyan who-can delete deployments.apps -f tenants/ -o csv`,
		Args:              takes(2, 3),
		ValidArgsFunction: completeFirst(oneOf(roles.Verbs...)),
		RunE: func(command *cobra.Command, args []string) error {
			fleet, err := a.fleet(command.Context())
			if err != nil {
				return err
			}
			question := audit.Question{Verb: args[0], Name: firstOf(args[2:])}
			if question.Resource, err = fleet.Resolve(args[1]); err != nil {
				return err
			}
			if question.Resource.Assumed {
				s.notef("Warning: no resource %s is known; it is taken to be namespaced", question.Resource)
			}
			if question.Resource.Path == "" && !slices.Contains(slices.Concat(roles.Verbs, specialVerbs), question.Verb) {
				s.notef("Warning: %q is none of Kubernetes' verbs, which are %s", question.Verb, prose.List(roles.Verbs))
			}
			if question.Verb == "use" && question.Resource.GroupResource == podsecurity.Resource {
				s.notef("Note: an SCC's own users and groups may use it too, which RBAC does not show; `banyan describe namespace` does")
			}
			report := fleet.WhoCan(command.Context(), question)
			title := strings.TrimSpace(fmt.Sprintf("Who may %s %s %s", question.Verb, question.Resource, question.Name))
			return a.finish(command.Context(), report, answerTable{Report: report, title: title, withSources: true, withComponents: components})
		},
	}
	a.addFlags(command)
	command.Flags().BoolVar(&components, "system", false, "Also list Kubernetes' own components in the table; other formats always have them")
	return command
}

func accessCommand(s *session) *cobra.Command {
	a := &auditor{session: s}
	var groups []string
	command := &cobra.Command{
		Use:   "access SUBJECT",
		Short: "List the roles that someone holds, where, and why",
		Long: `List the roles that someone holds, where, and through which Grant and binding.
Clusters do not know who is in a group, so name a user's groups with --group.

` + auditHelp + "\n\n" + subjectHelp,
		GroupID: groupSee,
		Example: `  banyan access dev@example.com --group payments-team
  banyan access serviceaccount:ci/deployer@east -o csv`,
		Args: takes(1, 1),
		ValidArgsFunction: completeFirst(func(ctx context.Context, _ []string) ([]string, error) {
			return s.completeSubjects(ctx, a.scope.Tenant)
		}),
		RunE: func(command *cobra.Command, args []string) error {
			subjects, err := access.ParseSubjects(args)
			if err != nil {
				return err
			}
			fleet, err := a.fleet(command.Context())
			if err != nil {
				return err
			}
			report := fleet.Access(subjects[0], groups)
			title := fmt.Sprintf("What %s holds", audit.Canonical(subjects[0]))
			return a.finish(command.Context(), report, answerTable{Report: report, title: title, withComponents: true})
		},
	}
	a.addFlags(command)
	// A group's name may hold commas, as one from LDAP does.
	command.Flags().StringArrayVar(&groups, "group", nil, "A group that the subject is in; may be repeated")
	return command
}

// auditor gives the commands that ask about access the same scope, sources and formats.
type auditor struct {
	*session

	scope    audit.Scope
	files    files
	contexts memberContexts
	output   format
}

func (a *auditor) addFlags(command *cobra.Command) {
	a.addTenantFlag(command, &a.scope.Tenant, "Only this tenant's subtree (default: all that you may see)")
	a.addClusterFlag(command, &a.scope.Clusters)
	command.Flags().StringVarP(&a.scope.Namespace, "namespace", "n", "", "Only the namespaces of this name")
	a.files.addFlag(command, "Answer for new clusters that are given these manifests")
	a.contexts.addFlag(command)
	a.output.addFlag(command, "csv")
}

func (a *auditor) fleet(ctx context.Context) (*audit.Fleet, error) {
	if len(a.files) == 0 {
		login, err := a.login(ctx, a.contexts)
		if err != nil {
			return nil, err
		}
		return a.readFleet(ctx, login, a.scope)
	}
	documents, err := a.files.read(a.session)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		a.notef("Warning: there is no object in %s", prose.List(a.files))
	}
	return audit.FromFiles(documents, time.Now(), a.scope)
}

func (a *auditor) finish(ctx context.Context, report audit.Report, table answerTable) (err error) {
	if a.output == "csv" {
		err = report.WriteCSV(a.Out)
	} else {
		err = a.output.print(a.Out, table)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil || len(report.Gaps) == 0 {
		return err
	}
	return findingf("%s", strings.Join(append([]string{"the answer may be incomplete:"}, gapLines(report.Gaps)...), "\n"))
}

func gapLines(gaps []audit.Gap) (lines []string) {
	for _, gap := range gaps {
		lines = append(lines, gap.String())
	}
	return lines
}

// memberContexts is the value of --context-for.
type memberContexts map[string]string

func (m *memberContexts) addFlag(command *cobra.Command) {
	command.Flags().StringToStringVar((*map[string]string)(m), "context-for", nil, "CLUSTER=CONTEXT, for a member that does not take your login to the hub")
}

func (s *session) login(ctx context.Context, contexts memberContexts) (login audit.Login, err error) {
	if login.Hub, err = s.hub(ctx); err != nil {
		return login, err
	}
	login.Members = map[string]*rest.Config{}
	for cluster, name := range contexts {
		flags := &genericclioptions.ConfigFlags{
			KubeConfig: s.flags.KubeConfig, Context: &name, Impersonate: s.flags.Impersonate, ImpersonateGroup: s.flags.ImpersonateGroup,
		}
		if login.Members[cluster], err = s.configFrom(flags); err != nil {
			return login, err
		}
	}
	login.Config, err = s.config()
	return login, err
}

func (s *session) readFleet(ctx context.Context, login audit.Login, scope audit.Scope) (*audit.Fleet, error) {
	v, _, err := s.subtree(ctx, scope.Tenant)
	if err != nil {
		return nil, err
	}
	if !v.SeesAll() && scope.Tenant == "" {
		if len(v.Tops()) == 0 {
			return nil, findingf("there is no tenant that you may see; ask an owner for a Grant")
		}
		s.notef("Note: this covers only what you may see, the subtree of %s", prose.Named("tenant", v.Tops()))
	}
	return audit.Read(ctx, login, v, scope)
}
