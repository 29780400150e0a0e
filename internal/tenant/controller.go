package tenant

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

var resource = v1alpha1.Resource("tenants")

type controller struct{ hub *hub.Hub }

// Setup follows changes to Tenants through their subtrees, and refuses those that would break the tree.
func Setup(h *hub.Hub) {
	c := controller{h}
	h.OnChange(changed)
	h.OnNamespace(func(member *fleet.Member, before, after *tree.Namespace) {
		if tenant, ok := v1alpha1.TenantOfHome(cmp.Or(after, before).Name); ok && member.IsHub() {
			c.touch(tenant)
		}
	})
	h.OnOutcome(func(member *fleet.Member, task fleet.Task) {
		if task.Kind == fleet.NamespaceTask {
			c.touch(member.Namespaces.Named(task.Name).Tenant())
		} else {
			c.touch(task.Name)
		}
	})
	h.Reconcile(c.reconcile)
	h.Webhook.Validate(resource, c.review)
}

func (c controller) touch(tenant string) {
	c.hub.Touch[*v1alpha1.Tenant](client.ObjectKey{Name: tenant})
}

func changed(change *hub.Change, before, after *v1alpha1.Tenant) {
	name := cmp.Or(after, before).Name
	change.Namespaces(name)
	change.Tenants(change.Tree.Subtree(name)...)
	for _, tenant := range []*v1alpha1.Tenant{before, after} {
		if tenant != nil {
			change.Tenants(change.Tree.Lineage(tenant.Spec.Parent)...)
		}
	}
	change.TouchSubtree(name)
}

func (c controller) reconcile(ctx context.Context, pass *hub.Pass, tenant *v1alpha1.Tenant) error {
	if tenant.DeletionTimestamp != nil {
		return c.finalize(ctx, tenant)
	}
	if controllerutil.AddFinalizer(tenant, v1alpha1.Finalizer) {
		return nil
	}

	var path tree.Path
	var clusters, usable []string
	detached := c.hub.Read(func(t *tree.Tree) (detached *tree.Detached) {
		clusters = t.ClusterNames(func(cluster *v1alpha1.Cluster) bool {
			return cluster.Name == v1alpha1.HubCluster || t.Reaches(tenant.Name, cluster) || c.hasNamespaces(tenant.Name, cluster.Name)
		})
		path, detached = t.Trace(tenant.Name)
		usable = t.ClusterNames(path.MayUse)
		return detached
	})
	var verdict hub.Verdict
	if detached != nil {
		verdict = hub.Verdict(*detached)
	} else {
		verdict = pass.SubtreeProgress(clusters, tenant.Name)
	}
	if pass.SetReady(tenant, verdict) {
		tenant.Status.Path, tenant.Status.Clusters = path.String(), usable
	}
	return nil
}

func (c controller) hasNamespaces(tenant, cluster string) bool {
	member, _ := c.hub.Fleet.Member(cluster)
	return member != nil && member.Namespaces.Count(tenant) > 0
}

// finalize holds a Tenant until its home is gone, so that a later one of its name finds none of its Grants.
func (c controller) finalize(ctx context.Context, tenant *v1alpha1.Tenant) error {
	if !controllerutil.ContainsFinalizer(tenant, v1alpha1.Finalizer) {
		return nil
	}
	deliberate, err := c.hub.Deliberate(ctx, resource, tenant)
	if err != nil {
		return err
	}
	home := &corev1.Namespace{Name: v1alpha1.HomeOf(tenant.Name)}
	if err := c.hub.Client.Get(ctx, client.ObjectKeyFromObject(home), home); client.IgnoreNotFound(err) != nil {
		return err
	}
	switch {
	case !deliberate || home.Labels[v1alpha1.HomeLabel] != tenant.Name:
		controllerutil.RemoveFinalizer(tenant, v1alpha1.Finalizer)
	case home.DeletionTimestamp == nil:
		return c.hub.Client.Delete(ctx, home, client.Preconditions{UID: &home.UID})
	}
	return nil
}
