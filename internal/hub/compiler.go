package hub

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// Compiler returns the handler of a task that is only a pure function of the tree: what it gives for the task's
// name is applied, and what it no longer gives is pruned.
func (h *Hub) Compiler(compile func(t *tree.Tree, cluster *v1alpha1.Cluster, member *fleet.Member, name string) []client.Object) fleet.Handler {
	return fleet.Handler{Run: func(ctx context.Context, member *fleet.Member, task fleet.Task) error {
		var objects []client.Object
		known := h.Read(func(t *tree.Tree) bool {
			cluster := t.Cluster(member.Name)
			if cluster != nil {
				objects = compile(t, cluster, member, task.Name)
			}
			return cluster != nil
		})
		if !known {
			return nil
		}
		return member.Sync(ctx, fleet.Set{Task: task}, objects)
	}}
}
