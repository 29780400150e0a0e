package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/internal/view"
)

func init() { registerCommand(namespacesCommand) }

func namespacesCommand(s *session) *cobra.Command {
	var output format
	var clusters []string
	command := &cobra.Command{
		Use:     "namespaces [TENANT]",
		Aliases: []string{"ns"},
		Short:   "List the namespaces of a subtree, in every cluster",
		GroupID: groupSee,
		Example: `  banyan namespaces
  banyan namespaces retail --cluster east -o json`,
		Args:              takes(0, 1),
		ValidArgsFunction: completeFirst(s.completeTenants),
		RunE: func(command *cobra.Command, args []string) error {
			namespaces, err := s.namespaces(command.Context(), firstOf(args), clusters)
			if err != nil {
				return err
			}
			if len(namespaces) == 0 {
				s.notef("There is no such namespace that you may see.")
			}
			return output.print(s.Out, namespaceListing{namespaces})
		},
	}
	s.addClusterFlag(command, &clusters)
	output.addFlag(command)
	return command
}

func (s *session) addClusterFlag(command *cobra.Command, clusters *[]string) {
	command.Flags().StringSliceVar(clusters, "cluster", nil, "Only namespaces in the clusters of these names")
	completeFlag(command, "cluster", s.clusterNames)
}

// namespaces returns a subtree's namespaces in these clusters. No tenant, and no cluster, each stand for all.
func (s *session) namespaces(ctx context.Context, tenant string, clusters []string) ([]view.Namespace, error) {
	v, tenants, err := s.subtree(ctx, tenant)
	if err != nil {
		return nil, err
	}
	namespaces, err := v.Namespaces(ctx, tenants...)
	return slices.DeleteFunc(namespaces, func(namespace view.Namespace) bool {
		return len(clusters) > 0 && !slices.Contains(clusters, namespace.Cluster)
	}), err
}

type namespaceListing struct {
	Namespaces []view.Namespace `json:"namespaces"`
}

func (l namespaceListing) print(p *page) {
	if len(l.Namespaces) > 0 {
		p.row("NAMESPACE", "CLUSTER", "TENANT", "STATE")
	}
	for _, namespace := range l.Namespaces {
		p.row(namespace.Name, namespace.Cluster, namespace.Tenant, namespace.State())
	}
}
