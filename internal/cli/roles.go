package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/view"
)

func init() {
	registerCommand(func(s *session) *cobra.Command {
		return parentOf(&cobra.Command{Use: "roles", Short: "Shorten, check and explain RBAC roles", GroupID: groupSee},
			compactCommand(s), lintCommand(s), showRoleCommand(s))
	})
}

func compactCommand(s *session) *cobra.Command {
	var input files
	output := format("yaml")
	command := &cobra.Command{
		Use:   "compact -f FILE",
		Short: "Print manifests with fewer rules for exactly the same rights",
		Long: `Print the same documents, each role with the fewest rules that can be found for exactly the same rights.
It changes no file and no cluster.`,
		Example: `  banyan roles compact -f roles.yaml > compact.yaml
  kubectl get clusterrole admin -o yaml | banyan roles compact -f -`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if len(input) == 0 {
				return errors.New("name the manifests with -f")
			}
			documents, err := input.read(s)
			if err != nil {
				return err
			}
			for i := range documents {
				if documents[i], err = s.compact(documents[i]); err != nil {
					return err
				}
			}
			if output == "yaml" {
				return manifest.Write(s.Out, documents)
			}
			list := newList()
			for _, document := range documents {
				list.Items = append(list.Items, *document.Object)
			}
			return output.encode(s.Out, list)
		},
	}
	input.addFlag(command, "The manifests")
	output.addFlag(command)
	return command
}

func (s *session) compact(document manifest.Document) (manifest.Document, error) {
	role, isRole, err := roles.Decode(document)
	if err != nil || !isRole {
		return document, err
	}
	rules := roles.Compact(role.Rules)
	if len(rules) == len(role.Rules) {
		return document, nil
	}
	s.notef("%s: %d rules to %d", role, len(role.Rules), len(rules))
	if role.AggregationRule != nil {
		s.notef("Note: a cluster writes the rules of %s by aggregation; to shorten them there, compact the roles that it aggregates", role)
	}
	return document.Replace("rules", rules)
}

// roleSource is files or, without -f, the cluster of the current context, which need not be the hub.
type roleSource struct {
	*session

	files     files
	namespace string
}

// read returns the source's roles, and the ClusterRoles that they live among.
func (r *roleSource) read(ctx context.Context, clusterWide, namespaced bool) ([]roles.Role, roles.Set, error) {
	if len(r.files) > 0 {
		documents, err := r.files.read(r.session)
		if err != nil {
			return nil, nil, err
		}
		found, err := roles.InFiles(documents)
		return found, roles.Stock().With(found), err
	}
	config, err := r.config()
	if err != nil {
		return nil, nil, err
	}
	var c client.Client
	var wide, local []roles.Role
	if c, err = view.Connect(config); err == nil && clusterWide {
		wide, err = roles.ListClusterRoles(ctx, c)
	}
	if err == nil && namespaced {
		local, err = roles.ListRoles(ctx, c, r.namespace)
	}
	if err != nil {
		return nil, nil, failure{err}
	}
	return append(wide, local...), roles.Set{}.With(wide), nil
}

func lintCommand(s *session) *cobra.Command {
	source := &roleSource{session: s}
	var ignored []string
	var output format
	command := &cobra.Command{
		Use:   "lint",
		Short: "Find rules for removed APIs, redundant rules, wildcards and idle selectors",
		Long: `Find rules for APIs that Kubernetes has removed, rules that others make redundant, wildcards, and
aggregation selectors that match nothing. Without -f it reads the cluster of the current context.
It exits with 1 if it finds any.`,
		Example: `  banyan roles lint -f rbac/ --ignore wildcard
  banyan roles lint --context east`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if i := slices.IndexFunc(ignored, func(problem string) bool { return !slices.Contains(roles.Problems, problem) }); i >= 0 {
				return fmt.Errorf("--ignore takes %s, not %q", prose.List(roles.Problems), ignored[i])
			}
			found, set, err := source.read(command.Context(), source.namespace == "", true)
			if err != nil {
				return err
			}
			findings := slices.DeleteFunc(roles.Lint(found, set), func(f roles.Finding) bool { return slices.Contains(ignored, f.Problem) })
			if err := output.print(s.Out, lintReport{findings}); err != nil {
				return err
			}
			if len(findings) > 0 {
				return findingf("roles checked: %d, findings: %d", len(found), len(findings))
			}
			s.notef("Roles checked: %d, findings: none", len(found))
			return nil
		},
	}
	source.files.addFlag(command, "Check these manifests")
	command.Flags().StringVarP(&source.namespace, "namespace", "n", "", "Only the Roles of this namespace of the cluster")
	command.MarkFlagsMutuallyExclusive("filename", "namespace")
	command.Flags().StringSliceVar(&ignored, "ignore", nil, "Leave out these problems: "+strings.Join(roles.Problems, ", "))
	completeFlag(command, "ignore", oneOf(roles.Problems...))
	output.addFlag(command)
	return command
}

type lintReport struct {
	Findings []roles.Finding `json:"findings"`
}

func (l lintReport) print(p *page) {
	for _, f := range l.Findings {
		line := fmt.Sprintf("%s %s: %s (%s)", f.Role, f.Field, f.Message, f.Problem)
		if f.File != "" {
			line = fmt.Sprintf("%s: %s", f.Position, line)
		}
		p.row(line)
	}
}

func showRoleCommand(s *session) *cobra.Command {
	source := &roleSource{session: s}
	var output format
	command := &cobra.Command{
		Use:   "show ROLE",
		Short: "Print a role's rights by resource and verb, and where each is written",
		Long: `Print a role's rights by resource and verb, and the aggregated role that each comes from.
Without -f it reads the cluster of the current context. With -f, Kubernetes' default roles are there too.`,
		Example: `  banyan roles show admin
  banyan roles show banyan:owner --context east
  banyan roles show edit -f operator.yaml`,
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			found, set, err := source.read(command.Context(), source.namespace == "", source.namespace != "")
			if err != nil {
				return err
			}
			role, err := roles.Find(found, set, source.namespace, args[0])
			if err != nil {
				return finding{err}
			}
			rows, err := roles.Show(role, set)
			if err != nil {
				return err
			}
			return output.print(s.Out, roleTable{role.String(), rows})
		},
	}
	source.files.addFlag(command, "Look in these manifests")
	command.Flags().StringVarP(&source.namespace, "namespace", "n", "", "Show a Role of this namespace, and not a ClusterRole")
	output.addFlag(command)
	return command
}

type roleTable struct {
	Role   string      `json:"role"`
	Rights []roles.Row `json:"rights"`
}

func (t roleTable) print(p *page) {
	header := []string{"RESOURCE"}
	for _, verb := range roles.Verbs {
		header = append(header, strings.ToUpper(verb))
	}
	p.row(append(header, "OTHER", "FROM")...)
	for _, right := range t.Rights {
		cells := []string{strings.TrimSpace(right.Resource + " " + right.Name)}
		for _, verb := range roles.Verbs {
			mark := "-"
			if slices.Contains(right.Verbs, verb) || slices.Contains(right.Verbs, "*") {
				mark = "yes"
			}
			cells = append(cells, mark)
		}
		other := slices.DeleteFunc(slices.Clone(right.Verbs), func(verb string) bool { return slices.Contains(roles.Verbs, verb) })
		p.row(append(cells, cmp.Or(strings.Join(other, ","), "-"), right.From)...)
	}
}
