// Package check says whether manifests would be admitted, with no cluster.
//
// A Model is a fleet in memory. Its policies, roles and namespaces come from the functions that the manager runs,
// its reviews from those that the hub's webhook runs, and the rest from package admit, which is Kubernetes' own.
package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/manifests"
)

// everywhere stands for every cluster.
const everywhere = ""

// Model is a fleet as it would be once the manager had done its work. It is safe for many readers or one writer.
type Model struct {
	Tree *tree.Tree

	catalog  *admit.Catalog
	compiled *admit.Compiled
	// objects holds what each cluster has of its own, and what is everywhere.
	objects map[string]store
	// params holds those of the files being checked, so that a policy finds them whatever their order.
	params store
	// applied holds the JSON of each object that is known only by its manifest.
	applied map[client.Object][]byte
	// doubts says, by tenant, why its rules are not all known. Nothing in its subtree counts as admitted.
	doubts map[string]string
	// unread says, by cluster/name, why a namespace of the tree is known only from an index.
	unread map[string]string
	// namespaces names those that each tenant has, or has had, in any cluster.
	namespaces map[string]sets.Set[string]
	// bound names the policies that Guardrails name.
	bound sets.Set[string]

	// localRoles takes every cluster to have the ClusterRoles that the hub has of its own.
	localRoles access.LocalRoles

	mu           sync.Mutex
	clusters     map[string]*Cluster
	rolesSettled bool
}

// NewModel takes a tree over, and adds what a new hub has and the tree lacks: its own Cluster, roles and policies.
func NewModel(t *tree.Tree) *Model {
	m := &Model{
		Tree: t, compiled: &admit.Compiled{}, catalog: admit.NewCatalog(installed), objects: map[string]store{}, params: store{}, applied: map[client.Object][]byte{},
		doubts: map[string]string{}, unread: map[string]string{}, namespaces: map[string]sets.Set[string]{}, clusters: map[string]*Cluster{}, bound: sets.New[string](),
	}
	for _, object := range slices.Collect(t.All()) {
		m.Put(everywhere, object.(client.Object))
	}
	if t.Cluster(v1alpha1.HubCluster) == nil {
		t.Put(standIn(v1alpha1.HubCluster, nil))
	}
	m.settle()
	return m
}

// Put stores typed objects as they are, in one cluster or, for "", in all. A Namespace is in one cluster only.
func (m *Model) Put(cluster string, objects ...client.Object) {
	for _, object := range objects {
		in := cluster
		switch object := object.(type) {
		case *corev1.Namespace:
			tenant := object.Labels[v1alpha1.TenantLabel]
			in = cmp.Or(cluster, m.placeNew(tenant))
			if m.namespaces[tenant] == nil {
				m.namespaces[tenant] = sets.New[string]()
			}
			m.namespaces[tenant].Insert(object.Name)
		case *apiextensionsv1.CustomResourceDefinition:
			m.catalog.Define(object)
		case *v1alpha1.Tenant:
			delete(m.doubts, object.Name)
		case *v1alpha1.Guardrail:
			m.bound.Insert(object.Spec.Policy)
		case *rbacv1.ClusterRole, *podsecurity.SCC:
			m.rolesSettled = false
		}
		if ofTree(shelfOf(object).kind) && (cluster == everywhere || cluster == v1alpha1.HubCluster) {
			m.Tree.Put(object)
		}
		if in == everywhere {
			for _, own := range m.objects {
				delete(own[shelfOf(object)], object.GetName())
			}
		}
		if m.objects[in] == nil {
			m.objects[in] = store{}
		}
		m.objects[in].put(object)
	}
	clear(m.clusters)
}

// Load stores documents without judging them. One that cannot be read is a *manifest.Error; one of an unknown kind is passed over.
func (m *Model) Load(documents []manifest.Document, options Options) error {
	for _, stage := range stages(documents) {
		for _, i := range stage {
			e := read(m.catalog, documents[i], options.Namespace)
			object, err := e.decode()
			if object == nil && err == nil {
				continue
			} else if err != nil {
				return err
			}
			if object, err = typed(object); err != nil {
				return e.Errorf("", "%w", err)
			}
			if object.GetCreationTimestamp().Time.IsZero() {
				object.SetCreationTimestamp(metav1.NewTime(m.Tree.Now())) // A Space's ttl counts from it.
			}
			if object.GetUID() == "" {
				m.applied[object], _ = json.Marshal(e.fields) // It was read from JSON.
			}
			if namespace, isNamespace := object.(*corev1.Namespace); isNamespace {
				m.loadNamespace(namespace, options)
			} else {
				m.Put(everywhere, unreported(object))
			}
		}
	}
	m.settle()
	return nil
}

// unreported takes from a policy in a file what a hub reported of it, or of its last version.
func unreported(object client.Object) client.Object {
	if policy, isPolicy := object.(*guardrail.Stored); isPolicy {
		policy.Status = admissionv1.ValidatingAdmissionPolicyStatus{}
	}
	return object
}

// loadNamespace takes a Namespace that a Space makes to be that Space's, with the metadata of both.
func (m *Model) loadNamespace(namespace *corev1.Namespace, options Options) {
	clusters := m.place(namespace.Name, options.Cluster)
	if len(clusters) == 0 {
		m.Put(options.Cluster, namespace)
	}
	for _, cluster := range clusters {
		own := namespace.DeepCopy()
		if owner := space.Of(m.Tree, m.Tree.Cluster(cluster), own.Name, nil); owner != nil && own.UID == "" {
			metav1.SetMetaDataAnnotation(&own.ObjectMeta, v1alpha1.SpaceAnnotation, v1alpha1.TenantOf(owner))
		}
		m.Put(cluster, own)
	}
}

// settle adds to the tree what the hub's controllers would.
func (m *Model) settle() {
	m.settleRoles()
	for name := range m.bound {
		m.providePolicy(name)
	}
}

// providePolicy has the tree hold a policy that a Guardrail names as a hub would: from its library, or type-checked.
func (m *Model) providePolicy(name string) {
	switch stored := m.Tree.Get[*guardrail.Stored]("", name); {
	case stored == nil && library()[name] != nil:
		object, err := read(m.catalog, manifest.Document{Object: library()[name]}, "").decode()
		utilruntime.Must(err)
		object.(*guardrail.Stored).Status.TypeChecking = &admissionv1.TypeChecking{} // Its own tests see to that.
		m.Tree.Put(object)
	case stored != nil && stored.Status.TypeChecking == nil && stored.Spec.MatchConstraints != nil:
		for _, checked := range guardrail.TypeChecked(stored, admit.TypeCheck) {
			m.Tree.Put(checked)
		}
	}
}

var library = sync.OnceValue(func() map[string]*unstructured.Unstructured {
	policies, err := manifests.Library()
	utilruntime.Must(err)
	byName := map[string]*unstructured.Unstructured{}
	for _, policy := range policies {
		byName[policy.GetName()] = policy
	}
	return byName
})

// settleRoles gives the tree the hub's ClusterRoles as they are after aggregation, with those that Grants may name.
func (m *Model) settleRoles() {
	if m.rolesSettled {
		return
	}
	m.rolesSettled = true
	given := roles.Set{}
	for role := range m.Tree.In[*rbacv1.ClusterRole]("") {
		given[role.Name] = role
	}
	all := audit.ClusterRoles(m.Tree, v1alpha1.HubCluster, given)
	for _, role := range all {
		m.Tree.Put(role)
	}
	m.localRoles = audit.LocalRoles(all)
}

// stored is what a cluster holds apart from all that the manager writes.
func (m *Model) stored(cluster string) layers {
	return layers{m.objects[cluster], m.objects[everywhere]}
}

// Named returns a cluster's stored namespace, or nil. With Of, it makes the model a census for budgets.
func (m *Model) Named(cluster, name string) *tree.Namespace {
	if namespace := m.stored(cluster).Get(namespaceKind, "", name); namespace != nil {
		return tree.NamespaceOf(namespace)
	}
	return nil
}

// Of returns a tenant's own stored namespaces in a cluster.
func (m *Model) Of(cluster, tenant string) (namespaces []*tree.Namespace) {
	for name := range m.namespaces[tenant] {
		if namespace := m.Named(cluster, name); namespace.Tenant() == tenant {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// outline stands a tenant that sets no rules in for one that is missing, or for its missing ancestor.
func (m *Model) outline(tenant string) {
	lineage := m.Tree.Lineage(tenant)
	if len(lineage) == 0 {
		return
	}
	if top := lineage[len(lineage)-1]; m.Tree.Tenant(top) == nil {
		m.Tree.Put(&v1alpha1.Tenant{Name: top})
		m.doubts[top] = fmt.Sprintf("tenant %s is not known, or is refused, so its rules and Grants were not applied; add it with --existing or --hub", top)
		clear(m.clusters)
	}
}

// doubtsOn says why the rules of a tenant are not all known.
func (m *Model) doubtsOn(tenant string) (reasons []string) {
	for _, name := range m.Tree.Lineage(tenant) {
		if reason, ok := m.doubts[name]; ok {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
