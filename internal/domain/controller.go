package domain

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const guardsTask fleet.TaskKind = "domains"

// Setup keeps domains closed in every cluster, and reports those that each tenant has.
func Setup(h *hub.Hub) {
	guards := h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return Guards(t, cluster)
	})
	guards.First = true
	h.Handle(guardsTask, hub.PerCluster, guards)

	h.OnChange(func(change *hub.Change, before, after *v1alpha1.Tenant) {
		// The tenant to which a cluster is dedicated decides which of its ancestors reach that cluster.
		subtree := change.Tree.Subtree(cmp.Or(after, before).Name)
		dedicated := slices.ContainsFunc(change.Tree.Clusters(), func(cluster *v1alpha1.Cluster) bool { return slices.Contains(subtree, cluster.Spec.Tenant) })
		if dedicated || Affects(change.Tree, before, after) {
			change.Everywhere(fleet.Task{Kind: guardsTask})
		}
	})
	h.Reconcile(func(_ context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
		tenant.Status.Domains = nil
		if bound := h.Read(func(t *tree.Tree) []string { return Of(t.Path(tenant.Name)) }); bound != nil {
			tenant.Status.Domains = &bound
		}
		return nil
	})
}
