package hub

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// owners tells queues whose turn a piece of work takes. They cannot ask the tree, since work is added under its lock.
type owners struct {
	// parents has each tenant's parent, and askers the tenant of each Space, both by name.
	parents, askers sync.Map
}

func (o *owners) put(object client.Object) {
	switch object := object.(type) {
	case *v1alpha1.Tenant:
		o.parents.Store(object.Name, object.Spec.Parent)
	case *v1alpha1.Space:
		o.askers.Store(object.Name, v1alpha1.TenantOf(object))
	}
}

func (o *owners) remove(object client.Object) {
	switch object := object.(type) {
	case *v1alpha1.Tenant:
		o.parents.Delete(object.Name)
	case *v1alpha1.Space:
		o.askers.CompareAndDelete(object.Name, v1alpha1.TenantOf(object))
	}
}

// of returns a tenant's ancestors, the highest first, and then the tenant.
func (o *owners) of(tenant string) (path []string) {
	for ; tenant != "" && len(path) < tree.MaxDepth; tenant = load(&o.parents, tenant) {
		path = append(path, tenant)
	}
	slices.Reverse(path)
	return path
}

// ofObject serves for a Tenant and for what is in its home.
func (o *owners) ofObject(key client.ObjectKey) []string {
	tenant, _ := v1alpha1.TenantOfHome(key.Namespace)
	return o.of(cmp.Or(tenant, key.Name))
}

func load(names *sync.Map, key string) string {
	value, _ := names.Load(key)
	name, _ := value.(string)
	return name
}

// Owners goes by a task's name, which is as a rule that of a tenant, a namespace or an object in one.
func (o observer) Owners(member *fleet.Member, task fleet.Task) []string {
	if slices.Contains(o.perTenant, task.Kind) {
		return o.owners.of(task.Name)
	}
	namespace, _, _ := strings.Cut(task.Name, "/")
	homeOf, _ := v1alpha1.TenantOfHome(namespace)
	return o.owners.of(cmp.Or(homeOf, member.Namespaces.Named(namespace).Tenant(), load(&o.owners.askers, namespace)))
}
