package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/plan/live"
	"banyan.dev/banyan/internal/tree"
)

func init() { registerCommand(resumeCommand) }

func resumeCommand(s *session) *cobra.Command {
	w := &previewer{writer: &writer{session: s}}
	command := &cobra.Command{
		Use:   "resume NAME",
		Short: "Let a restored hub take over a paused cluster",
		Long: `Let a restored hub take over a paused cluster. What the hub holds then counts: access that it does not
know of is removed there, and Grants that were revoked since its backup come back.
It first shows what that comes to; with --dry-run it stops there.`,
		GroupID: groupFleet,
		Example: `  banyan resume east --dry-run
  banyan resume east --confirm`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeFirst(s.clusterNames),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			hub, err := s.hub(ctx)
			if err != nil {
				return err
			}
			cluster := &v1alpha1.Cluster{}
			if err := hub.Get(ctx, client.ObjectKey{Name: args[0]}, cluster); err != nil {
				return err
			}
			var tenants v1alpha1.TenantList
			if err := hub.List(ctx, &tenants); err != nil {
				return err
			}
			roots := slices.DeleteFunc(tenants.Items, func(tenant v1alpha1.Tenant) bool { return !tree.AwaitsResume(&tenant) })
			if len(roots) > 0 && cluster.Name != v1alpha1.HubCluster {
				s.notef("Note: restored Grants give nothing on the hub itself until `banyan resume hub`.")
				roots = nil
			}
			if cluster.Status.PausedAt == "" && len(roots) == 0 {
				return findingf("cluster %q is not paused", cluster.Name)
			}
			if err := w.preview(ctx, func(ctx context.Context, hub *live.Hub) (*plan.Plan, error) { return hub.Resume(ctx, cluster.Name) }); err != nil {
				return err
			}
			if err := w.send(ctx, func(hub client.Client) error { return resume(ctx, hub, cluster, roots) }); err != nil {
				return err
			}
			return w.finish(ctx, cluster, fmt.Sprintf("cluster %q", cluster.Name), "resumed")
		},
	}
	w.addFlags(command)
	return command
}

func resume(ctx context.Context, hub client.Client, cluster *v1alpha1.Cluster, roots []v1alpha1.Tenant) error {
	for _, root := range roots {
		if err := hub.Patch(ctx, tree.Resumed(&root), client.MergeFrom(&root)); err != nil {
			return err
		}
	}
	if cluster.Status.PausedAt == "" {
		return nil
	}
	patch := client.MergeFrom(cluster.DeepCopy())
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, v1alpha1.ResumeAnnotation, cluster.Status.PausedAt)
	return hub.Patch(ctx, cluster, patch)
}
