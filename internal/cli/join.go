package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/cluster"
)

func init() { registerCommand(joinCommand) }

func joinCommand(s *session) *cobra.Command {
	w := &writer{session: s}
	var joining cluster.Joining
	var kubeconfig, contextName string
	command := &cobra.Command{
		Use:   "join NAME",
		Short: "Add a cluster to the fleet",
		Long: `Add a cluster to the fleet. It takes a cluster-admin of both the hub and the new member.

The member gets a ServiceAccount for the manager, whose token is stored on the hub. Your own
credential is not stored. Joining again repairs both.`,
		GroupID: groupFleet,
		Example: `  banyan join east --context hub --member-context east --labels env=prod
  banyan join lab --member-kubeconfig lab.kubeconfig --tenant research`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			joining.Name = args[0]
			member := &genericclioptions.ConfigFlags{KubeConfig: &kubeconfig, Context: &contextName}
			if kubeconfig == "" {
				if member.KubeConfig = s.flags.KubeConfig; contextName == "" {
					contextName = joining.Name
				}
			}
			joined := joining.Cluster()
			if err := w.send(ctx, func(hub client.Client) error { return w.join(ctx, hub, joining, member) }); err != nil {
				return err
			}
			return w.finish(ctx, joined, fmt.Sprintf("cluster %q", joining.Name), "joined")
		},
	}
	flags := command.Flags()
	flags.StringVar(&kubeconfig, "member-kubeconfig", "", "The kubeconfig for the member (default: the hub's)")
	flags.StringVar(&contextName, "member-context", "", "The member's context (default: NAME, or the current one of --member-kubeconfig)")
	completeFlag(command, "member-context", s.completeContexts)
	flags.StringVar(&joining.Server, "member-server", "", "The URL by which the hub reaches the member, if that is not the context's")
	flags.StringToStringVar(&joining.Labels, "labels", nil, "The labels by which tenants select it, such as env=prod,region=eu")
	s.addTenantFlag(command, &joining.Tenant, "Dedicate it to this tenant's subtree")
	w.addFlags(command)
	return command
}

func (w *writer) join(ctx context.Context, hub client.Client, joining cluster.Joining, member *genericclioptions.ConfigFlags) (err error) {
	if joining.Admin, err = w.configFrom(member); err != nil {
		return fmt.Errorf("the member, which --member-context or --member-kubeconfig names: %w", err)
	}
	if w.dryRun != "" {
		// Join writes to the member too, so a dry run goes no further than the hub's verdict on the Cluster.
		return client.IgnoreAlreadyExists(hub.Create(ctx, joining.Cluster()))
	}
	if err = cluster.Join(ctx, hub, joining); errors.Is(err, cluster.ErrAlreadyJoined) {
		return finding{err}
	}
	return err
}
