package access

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// ForTenant returns what one tenant's own Grants put in a cluster outside its namespaces.
func ForTenant(t *tree.Tree, cluster *v1alpha1.Cluster, tenant string, local LocalRoles) []client.Object {
	path := t.Path(tenant)
	if path == nil || path.WithheldIn(cluster.Name) {
		return nil
	}
	grants := slices.Collect(Along(t, path[len(path)-1:]))
	objects := append(wideBindings(t, cluster, tenant, grants, local), claims(t, cluster, tenant, grants)...)
	if cluster.Name == v1alpha1.HubCluster && len(grants) > 0 {
		objects = append(objects, tenantRights(t, tenant, grants)...)
	}
	return objects
}

func wideBindings(t *tree.Tree, cluster *v1alpha1.Cluster, tenant string, grants []*v1alpha1.Grant, local LocalRoles) []client.Object {
	holders := newHolders(cluster.Name)
	for _, grant := range grants {
		if !clusterWide(t, tenant, grant.Spec, cluster) {
			continue
		}
		role := grant.Spec.Role
		if role == v1alpha1.RoleOwner {
			// Cluster-wide, an owner's verbs on namespaces would reach kube-system.
			role = v1alpha1.RoleAdmin
		}
		holders.add(boundRole(t, cluster.Name, role, local), grant.Spec.Subjects...)
	}
	var bindings []client.Object
	for _, role := range holders.roles() {
		bindings = append(bindings, holders.clusterRoleBinding(prefix+"wide:"+tenant+":"+role, role))
	}
	return bindings
}

// tenantRights let a tenant's people read the Tenants of its subtree by name, and its owners write those below it.
func tenantRights(t *tree.Tree, tenant string, grants []*v1alpha1.Grant) []client.Object {
	see, own := prefix+"see:"+tenant, prefix+"own:"+tenant
	holders := newHolders(v1alpha1.HubCluster)
	for _, grant := range grants {
		holders.add(see, grant.Spec.Subjects...)
		if isFullOwner(grant.Spec) {
			holders.add(own, grant.Spec.Subjects...)
		}
	}
	subtree := t.Subtree(tenant)
	objects := holders.boundClusterRole(see, tenantRule(subtree, reading...))
	// A rule with no names would cover every tenant.
	if below := subtree[1:]; len(below) > 0 {
		objects = append(objects, holders.boundClusterRole(own, tenantRule(below, "update", "patch", "delete"))...)
	}
	return objects
}

func tenantRule(names []string, verbs ...string) rbacv1.PolicyRule {
	byName := rule(v1alpha1.Group, "tenants", verbs...)
	byName.ResourceNames = names
	return byName
}
