package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/plan/live"
)

func init() { registerCommand(moveCommand) }

func moveCommand(s *session) *cobra.Command {
	w := &previewer{writer: &writer{session: s}}
	var parent string
	var root bool
	command := &cobra.Command{
		Use:   "move TENANT --to PARENT",
		Short: "Move a tenant, with all below it, to another parent",
		Long: `Move a tenant, with all below it, to another parent. It takes an owner of both parents.

The subtree loses what it inherited from its old ancestors, and gains what the new ones set.
It first shows what that comes to; with --dry-run it stops there.`,
		GroupID: groupChange,
		Example: `  banyan move payments --to finance --dry-run
  banyan move payments --to finance --confirm`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeFirst(s.completeTenants),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if (parent == "") != root {
				return errors.New("name the new parent with --to, or else pass --to-root")
			}
			hub, err := s.hub(ctx)
			if err != nil {
				return err
			}
			tenant := &v1alpha1.Tenant{}
			if err := getTenant(ctx, hub, args[0], tenant); err != nil {
				return err
			}
			// The hub lets an admin name a parent that is yet to come. For a tenant in use, a misspelt one would cut off all its people.
			if parent != "" {
				if err := getTenant(ctx, hub, parent, &v1alpha1.Tenant{}); err != nil {
					return err
				}
			}
			patch := client.MergeFrom(tenant.DeepCopy())
			tenant.Spec.Parent = parent
			if err := w.preview(ctx, func(ctx context.Context, hub *live.Hub) (*plan.Plan, error) {
				return hub.Plan(ctx, plan.Change{Put: []client.Object{tenant}})
			}); err != nil {
				return err
			}
			if err := w.send(ctx, func(hub client.Client) error { return hub.Patch(ctx, tenant, patch) }); err != nil {
				return fmt.Errorf("tenant %q was not moved: %w", tenant.Name, err)
			}
			return w.finish(ctx, tenant, fmt.Sprintf("tenant %q", tenant.Name), "is now "+under(parent))
		},
	}
	command.Flags().StringVar(&parent, "to", "", "The new parent")
	completeFlag(command, "to", s.completeTenants)
	command.Flags().BoolVar(&root, "to-root", false, "Make it a root, as only a platform admin may")
	w.addFlags(command)
	return command
}

func getTenant(ctx context.Context, hub client.Client, name string, tenant *v1alpha1.Tenant) error {
	err := hub.Get(ctx, client.ObjectKey{Name: name}, tenant)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return notSeen("tenant", name)
	}
	return err
}
