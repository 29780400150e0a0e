package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

func init() {
	registerCommand(func(s *session) *cobra.Command {
		return parentOf(&cobra.Command{Use: "create", Short: "Create a tenant or a namespace", GroupID: groupChange},
			createTenantCommand(s), createNamespaceCommand(s))
	})
}

func createTenantCommand(s *session) *cobra.Command {
	w, tenant := &writer{session: s}, &v1alpha1.Tenant{}
	command := &cobra.Command{
		Use:   "tenant NAME",
		Short: "Create a tenant below one that you own",
		Example: `  banyan create tenant refunds --parent payments --display-name Refunds
  banyan create tenant lab --parent acme --clusters env=dev --dry-run -o yaml`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if !command.Flags().Changed("parent") {
				if tenant.Spec.Parent, err = s.inferParent(command.Context()); err != nil {
					return err
				}
			}
			tenant.Name = args[0]
			return w.create(command.Context(), tenant, fmt.Sprintf("tenant %q %s", tenant.Name, under(tenant.Spec.Parent)))
		},
	}
	command.Flags().StringVar(&tenant.Spec.Parent, "parent", "", "The tenant above it (default: the one that you own, or none for a platform admin)")
	completeFlag(command, "parent", s.completeTenants)
	command.Flags().StringVar(&tenant.Spec.DisplayName, "display-name", "", "The name that people read")
	s.addClustersFlag(command, &tenant.Spec.Clusters, "The clusters that it may use")
	w.addFlags(command)
	return command
}

func (s *session) inferParent(ctx context.Context) (string, error) {
	if all, err := s.seesAll(ctx); err != nil || all {
		return "", err
	}
	return s.tenantFor(ctx, "grants", "--parent", "")
}

func under(parent string) string {
	if parent == "" {
		return "at the root"
	}
	return fmt.Sprintf("under %q", parent)
}

func createNamespaceCommand(s *session) *cobra.Command {
	w, space := &writer{session: s}, &v1alpha1.Space{}
	var tenant string
	var ttl time.Duration
	command := &cobra.Command{
		Use:     "namespace NAME",
		Aliases: []string{"ns", "space"},
		Short:   "Create a namespace in the clusters that a tenant may use",
		Long: `Create a namespace in the clusters that a tenant may use, now and later, by storing a Space.

It returns once the namespace has its limits and its people in every one of them.`,
		Example: `  banyan create namespace refunds
  banyan create namespace preview-42 --tenant payments --clusters env=dev --ttl 8h`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if policy := space.Spec.DeletionPolicy; policy != "" && policy != v1alpha1.DeletionRetain && policy != v1alpha1.DeletionDelete {
				return fmt.Errorf("--deletion-policy is Retain or Delete, not %q", policy)
			}
			tenant, err := s.tenantFor(ctx, "spaces", "--tenant", tenant)
			if err != nil {
				return err
			}
			space.Namespace, space.Name = v1alpha1.HomeOf(tenant), args[0]
			if command.Flags().Changed("ttl") {
				space.Spec.TTL = &metav1.Duration{Duration: ttl}
			}
			if err := w.create(ctx, space, fmt.Sprintf("namespace %q of tenant %q", space.Name, tenant)); err != nil {
				return err
			}
			return w.awaitIndexed(ctx, space)
		},
	}
	s.addTenantFlag(command, &tenant, "The tenant that it belongs to (default: the one that you own)")
	s.addClustersFlag(command, &space.Spec.Clusters, "The clusters that get it")
	command.Flags().DurationVar(&ttl, "ttl", 0, "Delete the namespace, with all that it holds, after this long")
	command.Flags().StringVar((*string)(&space.Spec.DeletionPolicy), "deletion-policy", "", "Retain (the default) or Delete the namespace when its Space is deleted")
	completeFlag(command, "deletion-policy", oneOf(string(v1alpha1.DeletionRetain), string(v1alpha1.DeletionDelete)))
	w.addFlags(command)
	return command
}

// awaitIndexed waits until the next command, such as `banyan kubeconfig`, will find a Ready Space's namespaces.
func (w *writer) awaitIndexed(ctx context.Context, space *v1alpha1.Space) error {
	return w.await(ctx, func(ctx context.Context, hub client.Client) (string, error) {
		for _, cluster := range space.Status.Clusters {
			var index v1alpha1.NamespaceIndex
			if err := hub.Get(ctx, client.ObjectKey{Namespace: space.Namespace, Name: cluster}, &index); client.IgnoreNotFound(err) != nil {
				return "", err
			}
			if !slices.ContainsFunc(index.Namespaces, func(entry v1alpha1.IndexedNamespace) bool { return entry.Name == space.Name && entry.Closed == "" }) {
				return "the namespace is usable, but not yet listed for cluster " + cluster, nil
			}
		}
		w.sayf("It is %s.", readinessOf(space).Message)
		return "", nil
	})
}
