package audit

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// A tracer finds the Grants behind a subject of one of Banyan's bindings. Many Grants share a binding, so it has
// the manager's compiler work on each Grant alone, and notes who comes out bound where.
type tracer struct {
	// bare is the tree with no Grant in it.
	bare *tree.Tree
	// grants holds each tenant's, by name.
	grants map[string][]*v1alpha1.Grant

	traced  sets.Set[place]
	origins map[holding][]*v1alpha1.Grant
}

// A place is a namespace of the tree or, with no namespace, all the rest of a cluster.
type place struct{ cluster, namespace string }

// A holding is one subject of one binding.
type holding struct {
	cluster string
	binding client.ObjectKey
	subject rbacv1.Subject
}

func newTracer(t *tree.Tree, hubRoles roles.Set) *tracer {
	tr := &tracer{bare: tree.New(t.Now()), grants: map[string][]*v1alpha1.Grant{}, traced: sets.New[place](), origins: map[holding][]*v1alpha1.Grant{}}
	for object := range t.All() {
		if grant, ok := object.(*v1alpha1.Grant); ok {
			tr.grants[v1alpha1.TenantOf(grant)] = append(tr.grants[v1alpha1.TenantOf(grant)], grant)
		} else {
			tr.bare.Put(object)
		}
	}
	for _, grants := range tr.grants {
		slices.SortFunc(grants, func(a, b *v1alpha1.Grant) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, name := range t.GrantedRoles() {
		if role := hubRoles[name]; role != nil {
			tr.bare.Put(role)
		} else if hubRoles == nil {
			tr.bare.Put(&rbacv1.ClusterRole{Name: name})
		}
	}
	return tr
}

func (tr *tracer) forget(gone func(*v1alpha1.Grant) bool) {
	for tenant, grants := range tr.grants {
		tr.grants[tenant] = slices.DeleteFunc(grants, gone)
	}
	clear(tr.traced)
	clear(tr.origins)
}

// grantsBehind returns the Grants that put a subject in a binding, the root's first.
func (tr *tracer) grantsBehind(c *snapshot, b binding, subject rbacv1.Subject) []*v1alpha1.Grant {
	at := place{cluster: c.name}
	if c.tenants[b.Namespace] != "" {
		at.namespace = b.Namespace
	}
	if !tr.traced.Has(at) {
		tr.traced.Insert(at)
		tr.trace(c, at.namespace)
	}
	return tr.origins[holding{c.name, client.ObjectKeyFromObject(b), subject}]
}

func (tr *tracer) trace(c *snapshot, namespace string) {
	t, local := tr.bare, c.localRoles(namespace)
	cluster := cmp.Or(t.Cluster(c.name), &v1alpha1.Cluster{Name: c.name})
	tenant := c.tenants[namespace]
	want := &desired.Namespace{Name: namespace, Cluster: cluster, Path: t.Path(tenant), Space: t.Get[*v1alpha1.Space](v1alpha1.HomeOf(tenant), namespace)}

	tenants, compile := want.Path.Names(), func(string) []client.Object { return access.People(t, want, local) }
	isHome := c.name == v1alpha1.HubCluster && namespace == v1alpha1.HomeOf(tenant)
	switch {
	case namespace == "":
		tenants, compile = sets.List(sets.KeySet(tr.grants)), func(tenant string) []client.Object {
			return append(access.Creators(t, cluster), access.ForTenant(t, cluster, tenant, local)...)
		}
	case isHome:
		compile = func(string) []client.Object { return access.HomePeople(t, want) }
	}
	for _, tenant := range tenants {
		for _, grant := range tr.grants[tenant] {
			alone := grant
			if t.Cluster(c.name) == nil && !isHome {
				// The caller may not read the cluster's labels, so any Grant may have selected it.
				alone = grant.DeepCopy()
				alone.Spec.Clusters = nil
			}
			t.Put(alone)
			tr.note(c.name, grant, compile(tenant))
			t.Remove(alone)
		}
	}
}

func (tr *tracer) note(cluster string, grant *v1alpha1.Grant, compiled []client.Object) {
	for _, object := range compiled {
		var subjects []rbacv1.Subject
		switch b := object.(type) {
		case *rbacv1.RoleBinding:
			subjects = b.Subjects
		case *rbacv1.ClusterRoleBinding:
			subjects = b.Subjects
		}
		for _, subject := range subjects {
			held := holding{cluster, client.ObjectKeyFromObject(object), subject}
			tr.origins[held] = append(tr.origins[held], grant)
		}
	}
}

// localRoles tells the compiler which names of roles are taken. A caller who may not read roles sees that in the bindings.
func (c *snapshot) localRoles(namespace string) access.LocalRoles {
	if c.clusterRoles != nil {
		return LocalRoles(c.clusterRoles)
	}
	renamed := sets.New[string]()
	first, _ := slices.BinarySearchFunc(c.bindings, namespace, func(b binding, namespace string) int { return cmp.Compare(b.Namespace, namespace) })
	for _, b := range c.bindings[first:] {
		if b.Namespace != namespace {
			break
		}
		if original, ok := access.RenamedCopy(b.RoleRef.Name); ok {
			renamed.Insert(original)
		}
	}
	return func(name string) ([]rbacv1.PolicyRule, bool) { return nil, renamed.Has(name) }
}
