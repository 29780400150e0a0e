package confine

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

const policiesTask fleet.TaskKind = "confine"

type controller struct{ hub *hub.Hub }

// Setup keeps the policies in every cluster, and warns of what a change to a Tenant does further down.
func Setup(h *hub.Hub) {
	c := controller{h}
	policies := h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return Policies(t, cluster)
	})
	policies.First = true
	h.Handle(policiesTask, hub.PerCluster, policies)
	h.OnChange(func(change *hub.Change, before, after *v1alpha1.Tenant) {
		if reserves(change.Tree, before, after) {
			change.Everywhere(fleet.Task{Kind: policiesTask})
		}
	})
	h.Reconcile(c.report)
	h.Webhook.Validate(v1alpha1.Resource("tenants"), c.warn)
}

// report waits for a verdict on the tenant, so that both are one write.
func (c controller) report(_ context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
	if v1alpha1.Ready(tenant) != nil {
		tenant.Status.Rules = c.hub.Read(func(t *tree.Tree) []v1alpha1.RuleInForce { return InForce(t.Path(tenant.Name)) })
	}
	return nil
}

func (c controller) warn(_ context.Context, review *webhook.Review, before, after *v1alpha1.Tenant) error {
	if after == nil {
		return nil
	}
	for _, warning := range c.hub.Read(func(t *tree.Tree) []string { return Warnings(t, before, after) }) {
		review.Warn("%s", warning)
	}
	return nil
}
