package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// stockBindings are those of a new cluster.
var stockBindings = sync.OnceValue(func() map[client.ObjectKey]binding {
	bindings := map[client.ObjectKey]binding{}
	for _, wide := range slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()) {
		bindings[client.ObjectKeyFromObject(&wide)] = bindingOf(&wide)
	}
	for _, local := range slices.Concat(slices.Collect(maps.Values(bootstrappolicy.NamespaceRoleBindings()))...) {
		bindings[client.ObjectKeyFromObject(&local)] = binding{&local}
	}
	return bindings
})

// files is what some documents would put on the hub.
type files struct {
	tree       *tree.Tree
	namespaces map[string]*tree.Namespace
	roles      []roles.Role
	bindings   []binding
	defined    []Resource
}

// FromFiles returns the fleet that new clusters would be once the documents were applied to the hub, and the
// manager had done its work. It takes them as admitted, and passes over kinds that give no access.
func FromFiles(documents []manifest.Document, now time.Time, scope Scope) (*Fleet, error) {
	hub := &v1alpha1.Cluster{Name: v1alpha1.HubCluster}
	in := &files{tree: tree.New(now, hub), namespaces: map[string]*tree.Namespace{}}
	for _, document := range documents {
		if err := in.add(document); err != nil {
			return nil, err
		}
	}
	if scope.Tenant != "" && in.tree.Tenant(scope.Tenant) == nil {
		return nil, fmt.Errorf("the files have no tenant %q", scope.Tenant)
	}
	if err := checkClusters(scope, in.tree.ClusterNames(func(*v1alpha1.Cluster) bool { return true })); err != nil {
		return nil, err
	}

	hubRoles := ClusterRoles(in.tree, hub.Name, roles.Set{}.With(in.roles))
	for _, role := range hubRoles {
		in.tree.Put(role)
	}

	var clusters []*snapshot
	for _, cluster := range in.tree.Clusters() {
		if scope.hasCluster(cluster.Name) {
			clusters = append(clusters, in.compile(cluster, hubRoles, scope))
		}
	}
	fleet := newFleet(in.tree, hubRoles, clusters)
	fleet.defined, fleet.lacking = in.defined, in.lacking(clusters, scope)
	return fleet, nil
}

// lacking names what gives nothing here only because the files are not the whole story.
func (in *files) lacking(clusters []*snapshot, scope Scope) (gaps []Gap) {
	t, all := in.tree, in.tree.Clusters()
	tenants, missingRoles, unplaced := sets.New[string](), sets.New[string](), sets.New[string]()
	for object := range t.All() {
		tenant, inHome := v1alpha1.TenantOfHome(object.GetNamespace())
		if !inHome {
			continue
		}
		path := t.Path(tenant)
		if path == nil {
			lineage := t.Lineage(tenant)
			tenants.Insert(lineage[len(lineage)-1])
			continue
		}
		switch object := object.(type) {
		case *v1alpha1.Grant:
			if !access.RoleExists(t, object.Spec.Role) {
				missingRoles.Insert(object.Spec.Role)
			}
		case *v1alpha1.Space:
			placed := slices.ContainsFunc(all, func(cluster *v1alpha1.Cluster) bool { return space.Wants(t, object, cluster) })
			if !placed && !space.Expired(t, object) && scope.hasNamespace(object.Name) && (scope.Tenant == "" || path.Contains(scope.Tenant)) {
				unplaced.Insert(object.Name)
			}
		}
	}
	for _, c := range clusters {
		for _, b := range c.bindings {
			if _, found := c.rulesOf(b); !found {
				missingRoles.Insert(b.RoleRef.Name)
			}
		}
	}
	for _, lack := range []struct {
		format, noun string
		names        sets.Set[string]
	}{
		{"the files lack %s, so nothing from there down counts", "Tenant", tenants},
		{"the files lack %s, so those who hold it are missing", "role", missingRoles},
		{"no cluster suits %s; add the Clusters, with their labels, to the files", "Space", unplaced},
	} {
		if len(lack.names) > 0 {
			gaps = append(gaps, Gap{Reason: fmt.Sprintf(lack.format, prose.Named(lack.noun, sets.List(lack.names)))})
		}
	}
	return gaps
}

func (in *files) add(document manifest.Document) error {
	var object client.Object
	switch kind := document.Object.GroupVersionKind().GroupKind(); kind.String() {
	case "CustomResourceDefinition.apiextensions.k8s.io":
		in.defined = append(in.defined, definedBy(document.Object))
		return nil
	case "RoleBinding." + rbacv1.GroupName:
		object = &rbacv1.RoleBinding{}
	case "ClusterRoleBinding." + rbacv1.GroupName:
		object = &rbacv1.ClusterRoleBinding{}
	case "Namespace":
		object = &corev1.Namespace{}
	case "Tenant." + v1alpha1.Group:
		object = &v1alpha1.Tenant{}
	case "Cluster." + v1alpha1.Group:
		object = &v1alpha1.Cluster{}
	case "Grant." + v1alpha1.Group:
		object = &v1alpha1.Grant{}
	case "Space." + v1alpha1.Group:
		object = &v1alpha1.Space{}
	case "SecurityContextConstraints." + podsecurity.Resource.Group:
		object = &podsecurity.SCC{}
	default:
		if kind.Group == v1alpha1.Group && !scheme.Scheme.Recognizes(document.Object.GroupVersionKind()) {
			return document.Errorf("kind", "%s has no such kind", document.Object.GetAPIVersion())
		}
		role, isRole, err := roles.Decode(document)
		if isRole {
			in.roles = append(in.roles, role)
		}
		return err
	}
	if err := document.Decode(object); err != nil {
		return err
	}

	switch object := object.(type) {
	case *rbacv1.RoleBinding:
		object.Namespace = cmp.Or(object.Namespace, metav1.NamespaceDefault)
		in.bindings = append(in.bindings, binding{object})
	case *rbacv1.ClusterRoleBinding:
		in.bindings = append(in.bindings, bindingOf(object))
	case *corev1.Namespace:
		in.namespaces[object.Name] = tree.NamespaceOf(object)
	case *v1alpha1.Grant, *v1alpha1.Space:
		if _, inHome := v1alpha1.TenantOfHome(object.GetNamespace()); !inHome {
			return document.Errorf("metadata.namespace", "it must be in a tenant's home, %s", v1alpha1.HomeOf("TENANT"))
		}
		if object.GetCreationTimestamp().Time.IsZero() {
			object.SetCreationTimestamp(metav1.NewTime(in.tree.Now())) // A Space's ttl counts from it.
		}
		in.tree.Put(object)
	default:
		object.SetNamespace("")
		in.tree.Put(object)
	}
	return nil
}

// compile runs the manager's compiler for one cluster.
func (in *files) compile(cluster *v1alpha1.Cluster, hubRoles roles.Set, scope Scope) *snapshot {
	t, isHub := in.tree, cluster.Name == v1alpha1.HubCluster
	c := &snapshot{
		name: cluster.Name, scope: scope, whole: scope.Tenant == "", tenants: map[string]string{},
		roles: map[client.ObjectKey][]rbacv1.PolicyRule{},
	}
	bindings, existing := maps.Clone(stockBindings()), map[string]*tree.Namespace{}
	for _, role := range slices.Concat(slices.Collect(maps.Values(bootstrappolicy.NamespaceRoles()))...) {
		c.roles[client.ObjectKeyFromObject(&role)] = role.Rules
	}
	if isHub {
		c.clusterRoles, existing = maps.Clone(hubRoles), in.namespaces
		for _, b := range in.bindings {
			bindings[client.ObjectKeyFromObject(b)] = b
		}
		for _, role := range in.roles {
			if role.Kind == roles.NamespacedKind {
				c.roles[client.ObjectKey{Namespace: cmp.Or(role.Namespace, metav1.NamespaceDefault), Name: role.Name}] = role.Rules
			}
		}
	} else {
		c.clusterRoles = ClusterRoles(t, cluster.Name, nil)
	}

	local := LocalRoles(c.clusterRoles)
	generated := append(access.ClusterRoles(t, cluster, local), access.Creators(t, cluster)...)
	names := sets.KeySet(existing)
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		generated = append(generated, access.ForTenant(t, cluster, tenant.Name, local)...)
		if isHub {
			names.Insert(v1alpha1.HomeOf(tenant.Name))
		}
		for space := range t.InHome[*v1alpha1.Space](tenant.Name) {
			names.Insert(space.Name)
		}
	}
	for name := range names {
		if !scope.hasNamespace(name) {
			continue
		}
		if want := compile.Namespace(t, cluster, name, existing[name], local); len(want.Path) > 0 && (c.whole || want.Path.Contains(scope.Tenant)) {
			c.tenants[name], generated = want.Path.Tenant().Name, append(generated, want.People...)
		}
	}

	for _, object := range generated {
		markGenerated(object)
	}
	// The installed ClusterRoles are in the set already.
	others := slices.DeleteFunc(installed(t, cluster.Name, local), func(object client.Object) bool {
		_, is := object.(*rbacv1.ClusterRole)
		return is
	})
	for _, object := range append(others, generated...) {
		switch key := client.ObjectKeyFromObject(object); object := object.(type) {
		case *rbacv1.ClusterRole:
			c.clusterRoles[object.Name] = object
		case *rbacv1.Role:
			c.roles[key] = object.Rules
		case *rbacv1.ClusterRoleBinding:
			bindings[key] = bindingOf(object)
		case *rbacv1.RoleBinding:
			bindings[key] = binding{object}
		}
	}
	for _, b := range bindings {
		if b.Namespace == "" || c.covers(b.Namespace) {
			c.bindings = append(c.bindings, b)
		}
	}
	c.sortBindings()
	return c
}
