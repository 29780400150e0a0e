package audit

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/manifests"
)

// ClusterRoles returns the roles of a new cluster that is given some more and joins the fleet, aggregated.
// Those that Banyan makes from them for Grants are left out: access.ClusterRoles gives those.
func ClusterRoles(t *tree.Tree, cluster string, given roles.Set) roles.Set {
	own := roles.Stock()
	maps.Copy(own, given)
	all := roles.Set{}
	for _, object := range installed(t, cluster, LocalRoles(own)) {
		if role, ok := object.(*rbacv1.ClusterRole); ok {
			all[role.Name] = role
		}
	}
	maps.Copy(all, own)
	return all.Aggregated()
}

// installed returns, among other objects, the RBAC that Banyan has in a cluster whatever the Grants are.
func installed(t *tree.Tree, cluster string, local access.LocalRoles) []client.Object {
	objects := slices.Concat(routing.Roles(), appclaim.Fence(t, local), podsecurity.Roles(t, local))
	read := manifests.Identity
	if cluster == v1alpha1.HubCluster {
		read, objects = manifests.HubRights, append(objects, guardrail.Role(), network.Role())
		for _, role := range access.ClusterRoles(tree.New(t.Now()), &v1alpha1.Cluster{Name: cluster}, LocalRoles(nil)) {
			if len(role.GetLabels()) > 0 {
				objects = append(objects, role)
			}
		}
	}
	for _, object := range objects {
		markGenerated(object)
	}

	shipped, err := read()
	utilruntime.Must(err) // They are embedded.
	for _, untyped := range shipped {
		if kind := untyped.GroupVersionKind(); kind.Group == rbacv1.GroupName {
			object, err := scheme.Scheme.New(kind)
			utilruntime.Must(err)
			utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(untyped.Object, object))
			objects = append(objects, object.(client.Object))
		}
	}
	return objects
}

func markGenerated(object client.Object) {
	labels := map[string]string{v1alpha1.GeneratedLabel: "files"}
	maps.Copy(labels, object.GetLabels())
	object.SetLabels(labels)
}

// LocalRoles looks up the roles that Banyan did not write.
func LocalRoles(set roles.Set) access.LocalRoles {
	return func(name string) ([]rbacv1.PolicyRule, bool) {
		role := set[name]
		if role == nil {
			return nil, false
		}
		_, generated := role.Labels[v1alpha1.GeneratedLabel]
		return role.Rules, !generated
	}
}
