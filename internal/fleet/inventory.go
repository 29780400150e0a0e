package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// Set is the objects that are applied and pruned together: one task's output, or a named part of it.
// Objects carry their set in their metadata, so the manager keeps no record of its own.
type Set struct {
	Task
	Part string
}

// LastingPart is the part of any task's output that stays when the cluster leaves, because workloads depend on it
// or are bounded by it.
const LastingPart = "lasting"

func (s Set) mark(object client.Object) {
	label := string(s.Kind)
	if s.Part != "" {
		label += "." + s.Part
	}
	object.SetLabels(with(object.GetLabels(), v1alpha1.GeneratedLabel, label))
	if s.Name != object.GetNamespace() {
		object.SetAnnotations(with(object.GetAnnotations(), v1alpha1.GeneratedForAnnotation, s.Name))
	}
}

func with(metadata map[string]string, key, value string) map[string]string {
	extended := map[string]string{}
	maps.Copy(extended, metadata)
	extended[key] = value
	return extended
}

func setOf(object client.Object) Set {
	kind, part, _ := strings.Cut(object.GetLabels()[v1alpha1.GeneratedLabel], ".")
	name, ok := object.GetAnnotations()[v1alpha1.GeneratedForAnnotation]
	if !ok {
		name = object.GetNamespace()
	}
	return Set{Task{TaskKind(kind), name}, part}
}

// A record is all that is remembered of a generated object.
type record struct {
	key     client.ObjectKey
	uid     types.UID
	version string
	set     Set
	digest  digest
}

// An inventory is the generated objects of one kind in one cluster.
type inventory struct {
	Mirror[*record, Set]
	kind Kind
	// altered remembers, by key, objects that the API server or someone's webhook changed as they were written.
	// Writing such a one again would change nothing.
	altered sync.Map
	// writing holds, by key, the digest of each write under way. The watch may tell of one before its answer comes,
	// which is no reason to run its task again.
	writing sync.Map
}

type alteration struct{ written, stored digest }

func (m *Member) newInventory(kind Kind) *inventory {
	i := &inventory{kind: kind}
	i.Object, i.Selector = kind.Object, v1alpha1.GeneratedLabel
	i.Trim = func(object client.Object) *record {
		return &record{client.ObjectKeyFromObject(object), object.GetUID(), object.GetResourceVersion(), setOf(object), digestOf(object)}
	}
	i.Group = func(r *record) Set { return r.set }
	i.Changed = func(event Event[*record]) {
		if event.After == nil {
			i.altered.Delete(event.Key)
		}
		var now digest
		if event.After != nil {
			now = event.After.digest
		}
		if expected, _ := i.writing.Load(event.Key); expected == now {
			return
		}
		if event.Ours || (event.Before != nil && event.After != nil && event.Before.digest == event.After.digest) {
			return
		}
		for _, r := range []*record{event.Before, event.After} {
			if r != nil {
				m.Enqueue(r.set.Task)
			}
		}
	}
	return i
}

func (i *inventory) holds(r *record, want digest) bool {
	if r.digest == want {
		return true
	}
	known, _ := i.altered.Load(r.key)
	return known == alteration{want, r.digest}
}

// A digest is zero for an object that does not exist.
type digest [16]byte

// digestOf covers what Banyan decides of an object: its content, its labels and Banyan's annotations.
func digestOf(object client.Object) digest {
	content := reflect.New(reflect.TypeOf(object).Elem()).Elem()
	content.Set(reflect.ValueOf(object).Elem())
	for _, name := range []string{"TypeMeta", "ObjectMeta", "Status"} {
		if field := content.FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
	if untyped, ok := content.Addr().Interface().(*unstructured.Unstructured); ok {
		untyped.Object = maps.Clone(untyped.Object)
		delete(untyped.Object, "metadata")
		delete(untyped.Object, "status")
	}
	annotations := map[string]string{}
	for key, value := range object.GetAnnotations() {
		if strings.HasPrefix(key, v1alpha1.Group+"/") {
			annotations[key] = value
		}
	}
	hash := sha256.New()
	// API types always encode.
	utilruntime.Must(json.NewEncoder(hash).Encode([]any{content.Addr().Interface(), object.GetLabels(), annotations}))
	return digest(hash.Sum(nil))
}
