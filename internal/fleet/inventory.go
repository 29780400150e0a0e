package fleet

import (
	"context"
	"maps"
	"reflect"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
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

// Lasts reports whether a generated object is of a LastingPart.
func Lasts(object client.Object) bool { return setOf(object).Part == LastingPart }

func (s Set) label() string {
	if s.Part == "" {
		return string(s.Kind)
	}
	return string(s.Kind) + "." + s.Part
}

func (s Set) mark(object client.Object) {
	object.SetLabels(with(object.GetLabels(), v1alpha1.GeneratedLabel, s.label()))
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
	kind, part, _ := strings.Cut(shared(object.GetLabels()[v1alpha1.GeneratedLabel]), ".")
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

// inventories has one for each Go type.
type inventories map[reflect.Type]*inventory

func (all inventories) start(ctx context.Context, c client.WithWatch) error {
	var group errgroup.Group
	for _, inventory := range all {
		group.Go(func() error { return inventory.Start(ctx, c) })
	}
	return group.Wait()
}

// newInventory is of all sets or, if some are given, of those with the same kind of task and part as one of them.
func (m *Member) newInventory(kind Kind, like ...Set) *inventory {
	i := &inventory{kind: kind}
	i.Object, i.Selector = kind.Object, v1alpha1.GeneratedLabel
	if len(like) > 0 {
		labels := make([]string, len(like))
		for n, set := range like {
			labels[n] = set.label()
		}
		i.Selector += " in (" + strings.Join(labels, ",") + ")"
	}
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
