// Package tree is the company as the hub stores it, and what each node inherits. It has no client and does no I/O.
//
// A Tree takes objects in any order and tolerates whatever a hub can hold, such as a missing parent or a cycle:
// a tenant that does not hang from a root is detached, and has no effect.
package tree

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
)

// Tree holds the hub's objects. It shares them with its callers, who must not change them.
// It is safe for many readers or one writer.
type Tree struct {
	clock   func() time.Time
	objects map[shelf]map[string]metav1.Object

	// tenants repeats a shelf, because every path is looked up tenant by tenant.
	tenants      map[string]*v1alpha1.Tenant
	children     index[string]
	spacesByName index[*v1alpha1.Space]
	grantsByRole index[*v1alpha1.Grant]
	// grantsByAccount is keyed by the namespaces of ServiceAccounts among the subjects.
	grantsByAccount index[*v1alpha1.Grant]
	namespaces      func(cluster, name string) *Namespace
}

// A shelf is the objects of one Go type in one namespace.
type shelf struct {
	kind      reflect.Type
	namespace string
}

// New returns a tree of these objects, as it stands at the given time.
func New(now time.Time, objects ...metav1.Object) *Tree {
	t := &Tree{
		clock:           func() time.Time { return now },
		objects:         map[shelf]map[string]metav1.Object{},
		tenants:         map[string]*v1alpha1.Tenant{},
		children:        index[string]{},
		spacesByName:    index[*v1alpha1.Space]{},
		grantsByRole:    index[*v1alpha1.Grant]{},
		grantsByAccount: index[*v1alpha1.Grant]{},
		namespaces:      func(string, string) *Namespace { return nil },
	}
	for _, object := range objects {
		t.Put(object)
	}
	return t
}

// NewLive returns an empty tree whose time is always the present, and that looks namespaces up in a cache.
func NewLive(namespaces func(cluster, name string) *Namespace) *Tree {
	t := New(time.Time{})
	t.clock, t.namespaces = time.Now, namespaces
	return t
}

// Now is the time against which Grants and Spaces expire.
func (t *Tree) Now() time.Time { return t.clock() }

// Put adds an object, or replaces the one of its kind and name.
func (t *Tree) Put(object metav1.Object) {
	t.Remove(object)
	at := shelf{reflect.TypeOf(object), object.GetNamespace()}
	if t.objects[at] == nil {
		t.objects[at] = map[string]metav1.Object{}
	}
	t.objects[at][object.GetName()] = object

	switch object := object.(type) {
	case *v1alpha1.Tenant:
		t.tenants[object.Name] = object
		t.children.add(object.Spec.Parent, object.Name)
	case *v1alpha1.Space:
		t.spacesByName.add(object.Name, object)
	case *v1alpha1.Grant:
		t.grantsByRole.add(object.Spec.Role, object)
		for _, subject := range object.Spec.Subjects {
			if subject.Namespace != "" {
				t.grantsByAccount.add(subject.Namespace, object)
			}
		}
	}
}

// Remove takes out the object of this kind and name, if there is one.
func (t *Tree) Remove(object metav1.Object) {
	at := shelf{reflect.TypeOf(object), object.GetNamespace()}
	switch stored := t.objects[at][object.GetName()].(type) {
	case *v1alpha1.Tenant:
		delete(t.tenants, stored.Name)
		t.children.remove(stored.Spec.Parent, stored.Name)
	case *v1alpha1.Space:
		t.spacesByName.remove(stored.Name, stored)
	case *v1alpha1.Grant:
		t.grantsByRole.remove(stored.Spec.Role, stored)
		for _, subject := range stored.Spec.Subjects {
			t.grantsByAccount.remove(subject.Namespace, stored)
		}
	}
	delete(t.objects[at], object.GetName())
	if len(t.objects[at]) == 0 {
		delete(t.objects, at)
	}
}

// Get returns an object, also one that is being deleted, or nil. A cluster-scoped one has the namespace "".
func (t *Tree) Get[T metav1.Object](namespace, name string) T {
	object, _ := t.objects[shelf{reflect.TypeFor[T](), namespace}][name].(T)
	return object
}

// In yields the objects of one kind in one namespace, in no order.
func (t *Tree) In[T metav1.Object](namespace string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, object := range t.objects[shelf{reflect.TypeFor[T](), namespace}] {
			if !yield(object.(T)) {
				return
			}
		}
	}
}

// OfType is In for a kind that is known only as the program runs.
func (t *Tree) OfType(kind reflect.Type, namespace string) iter.Seq[metav1.Object] {
	return maps.Values(t.objects[shelf{kind, namespace}])
}

// InHome yields the objects of one kind in a tenant's home, in no order.
func (t *Tree) InHome[T metav1.Object](tenant string) iter.Seq[T] {
	return t.In[T](v1alpha1.HomeOf(tenant))
}

// All yields every object, in no order.
func (t *Tree) All() iter.Seq[metav1.Object] {
	return func(yield func(metav1.Object) bool) {
		for _, objects := range t.objects {
			for _, object := range objects {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// SpacesNamed yields every tenant's Space of this name, in no order.
func (t *Tree) SpacesNamed(name string) iter.Seq[*v1alpha1.Space] {
	return maps.Keys(t.spacesByName[name])
}

// GrantsOfRole yields every Grant that names the role, live or not, in no order.
func (t *Tree) GrantsOfRole(role string) iter.Seq[*v1alpha1.Grant] {
	return maps.Keys(t.grantsByRole[role])
}

// GrantsToAccountsIn returns every Grant that names a ServiceAccount in a namespace of this name, in no order.
func (t *Tree) GrantsToAccountsIn(namespace string) []*v1alpha1.Grant {
	return t.grantsByAccount[namespace].UnsortedList()
}

// Namespace returns a cluster's namespace, or nil. Only a live tree knows any.
func (t *Tree) Namespace(cluster, name string) *Namespace { return t.namespaces(cluster, name) }

// GrantedRoles returns the roles that some Grant names, sorted.
func (t *Tree) GrantedRoles() []string { return slices.Sorted(maps.Keys(t.grantsByRole)) }

type index[V comparable] map[string]sets.Set[V]

func (i index[V]) add(key string, value V) {
	if i[key] == nil {
		i[key] = sets.New[V]()
	}
	i[key].Insert(value)
}

func (i index[V]) remove(key string, value V) {
	delete(i[key], value)
	if len(i[key]) == 0 {
		delete(i, key)
	}
}
