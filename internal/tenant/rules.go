// Package tenant keeps the shape of the tree sound, and gives each tenant its home.
package tenant

import (
	"fmt"
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/tree"
)

// Rule is one concern's say on a Tenant that is created or changed. It has either function. Before is nil for a new one.
type Rule struct {
	// Field is what a refusal is about.
	Field string
	// Check holds for everyone.
	Check func(t *tree.Tree, before, after *v1alpha1.Tenant) error
	// Authorize holds for all but platform admins.
	Authorize func(t *tree.Tree, caller access.Caller, before, after *v1alpha1.Tenant) error
}

// Rules are what the hub's webhook and banyan check ask, in this order, after this package's own. They count on there being no cycle.
var Rules = []Rule{
	{Field: "spec.budget", Check: budget.CheckTenant},
	{Field: "spec.allow", Check: confine.Check},
	{Field: "spec.nodes", Authorize: func(t *tree.Tree, _ access.Caller, before, after *v1alpha1.Tenant) error {
		return confine.Authorize(t, before, after)
	}},
	{Field: "spec.network", Authorize: network.AuthorizeTenant},
	{Field: "spec.network", Check: network.CheckTenant},
	{Field: "spec.domains", Check: domain.Check},
	{Field: "spec.domains", Authorize: domain.Authorize},
	{Field: "spec", Check: share.CheckLabels},
}

// Authorize refuses a caller who does not own the tenant's parent or, for a move, both parents.
// Before is nil for a creation, and after for a deletion.
func Authorize(t *tree.Tree, caller access.Caller, before, after *v1alpha1.Tenant) error {
	moved := before != nil && after != nil && before.Spec.Parent != after.Spec.Parent
	for _, tenant := range []*v1alpha1.Tenant{before, after} {
		switch {
		case tenant == nil || caller.Owns(t, tenant.Spec.Parent):
		case tenant.Spec.Parent == "":
			return fmt.Errorf("tenant %q has no spec.parent, and only a platform admin writes a root; name a parent that you own", tenant.Name)
		case moved:
			return fmt.Errorf("moving tenant %q takes an owner of both %q and %q, and %s is no owner of %q; ask an owner of a tenant above both",
				tenant.Name, before.Spec.Parent, after.Spec.Parent, caller.Name, tenant.Spec.Parent)
		default:
			return fmt.Errorf("tenant %q is written by the owners of its parent %q, and %s is not one; ask one of them", tenant.Name, tenant.Spec.Parent, caller.Name)
		}
	}
	if moved {
		// Grants of scope Clusters above the new parent would reach the cluster.
		for _, cluster := range t.Clusters() {
			if slices.Contains(t.Lineage(cluster.Spec.Tenant), after.Name) {
				return fmt.Errorf("cluster %s is dedicated to tenant %q, so only a platform admin moves %q", cluster.Name, cluster.Spec.Tenant, after.Name)
			}
		}
	}
	return nil
}

// Check refuses a cycle, too deep a tree and a widening of what the parent allows. Before is nil for a new tenant.
// A missing parent is no refusal, so that an admin can apply Tenants in any order.
func Check(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	placed := before == nil || before.Spec.Parent != after.Spec.Parent
	if placed {
		above := t.Lineage(after.Spec.Parent)
		if slices.Contains(above, after.Name) {
			return fmt.Errorf("tenant %q cannot be under %q, which is in its own subtree: that would be a cycle", after.Name, after.Spec.Parent)
		}
		if depth := len(above) + t.Height(after.Name); depth > tree.MaxDepth {
			return fmt.Errorf("with tenant %q there, the tree would be %d levels deep, and the limit is %d; choose a higher parent", after.Name, depth, tree.MaxDepth)
		}
	}
	if placed || !apiequality.Semantic.DeepEqual(before.Spec.Clusters, after.Spec.Clusters) {
		if err := t.CheckClusters(t.Path(after.Spec.Parent), after.Spec.Clusters); err != nil {
			return fmt.Errorf("tenant %q: %w", after.Name, err)
		}
	}
	return nil
}

// CheckNameIsFree keeps a new tenant from inheriting what was meant for another of its name: waiting children,
// a dedicated cluster, namespaces, or a home that was not set aside for this parent.
func CheckNameIsFree(t *tree.Tree, tenant *v1alpha1.Tenant, home *tree.Namespace, hasNamespaces bool) error {
	dedicated := slices.ContainsFunc(t.Clusters(), func(cluster *v1alpha1.Cluster) bool { return cluster.Spec.Tenant == tenant.Name })
	foreignHome := home != nil && home.Annotations[v1alpha1.ParentAnnotation] != tenant.Spec.Parent
	if dedicated || foreignHome || hasNamespaces || len(t.Children(tenant.Name)) > 0 {
		return fmt.Errorf("the name %q is taken: something in the fleet still belongs to a tenant of that name; choose another, or ask a platform admin", tenant.Name)
	}
	return nil
}
