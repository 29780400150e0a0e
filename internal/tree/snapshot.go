package tree

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Snapshot returns a copy that stands still at the tree's present time, and looks namespaces up with a function,
// if that is not nil. It shares its objects with the tree, and either can be changed without the other.
func (t *Tree) Snapshot(namespaces func(cluster, name string) *Namespace) *Tree {
	snapshot := New(t.Now())
	if namespaces != nil {
		snapshot.namespaces = namespaces
	}
	for object := range t.All() {
		snapshot.Put(object)
	}
	return snapshot
}

// Counterpart returns the tree's object of the same kind and name as this one, or nil.
func (t *Tree) Counterpart(object metav1.Object) metav1.Object {
	return t.objects[shelf{reflect.TypeOf(object), object.GetNamespace()}][object.GetName()]
}
