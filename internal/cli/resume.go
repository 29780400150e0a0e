package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

func init() { registerCommand(resumeCommand) }

func resumeCommand(s *session) *cobra.Command {
	w := &writer{session: s}
	command := &cobra.Command{
		Use:   "resume NAME",
		Short: "Let a restored hub take over a paused cluster",
		Long: `Let a restored hub take over a paused cluster. What the hub holds then counts: access that it does not
know of is removed there, and Grants that were revoked since its backup come back.`,
		GroupID:           groupFleet,
		Example:           `  banyan resume east`,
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
