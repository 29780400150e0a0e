package check

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/admit"
)

// A store holds objects of any kind. A nil one is empty.
type store map[shelf]map[string]client.Object

type shelf struct {
	kind      schema.GroupKind
	namespace string
}

func shelfOf(object client.Object) shelf {
	return shelf{admit.KindOf(object).GroupKind(), object.GetNamespace()}
}

func (s store) put(objects ...client.Object) {
	for _, object := range objects {
		at := shelfOf(object)
		if s[at] == nil {
			s[at] = map[string]client.Object{}
		}
		s[at][object.GetName()] = object
	}
}

// layers are stores of which each hides what the later ones hold under the same name.
type layers []store

func (l layers) Get(kind schema.GroupKind, namespace, name string) client.Object {
	for _, s := range l {
		if object := s[shelf{kind, namespace}][name]; object != nil {
			return object
		}
	}
	return nil
}

// List sorts by name.
func (l layers) List(kind schema.GroupKind, namespace string) (objects []client.Object) {
	all := map[string]client.Object{}
	for _, s := range slices.Backward(l) {
		maps.Copy(all, s[shelf{kind, namespace}])
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		objects = append(objects, all[name])
	}
	return objects
}
