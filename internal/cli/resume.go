package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/plan/live"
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
			if cluster.Status.PausedAt == "" {
				return findingf("cluster %q is not paused", cluster.Name)
			}
			if err := w.preview(ctx, func(ctx context.Context, hub *live.Hub) (*plan.Plan, error) { return hub.Resume(ctx, cluster.Name) }); err != nil {
				return err
			}
			patch := client.MergeFrom(cluster.DeepCopy())
			metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, v1alpha1.ResumeAnnotation, cluster.Status.PausedAt)
			if err := w.send(ctx, func(hub client.Client) error { return hub.Patch(ctx, cluster, patch) }); err != nil {
				return err
			}
			return w.finish(ctx, cluster, fmt.Sprintf("cluster %q", cluster.Name), "resumed")
		},
	}
	w.addFlags(command)
	return command
}
