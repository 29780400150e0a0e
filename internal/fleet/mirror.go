package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Mirror is a cache of one kind that keeps only a T of each object, and can be looked up by a group G.
// Unlike an informer it takes in the results of its owner's writes at once, so nothing is written twice
// because a watch lags.
type Mirror[T any, G comparable] struct {
	Object client.Object
	// Namespace, Selector and Fields narrow what is watched. All are optional.
	Namespace, Selector, Fields string
	// Trim may be called with the mirror locked.
	Trim func(client.Object) T
	// Group is optional, and must always say the same of one T. Objects in the zero group are not indexed.
	Group func(T) G
	// Changed is called with no lock held.
	Changed func(Event[T])

	mu    sync.RWMutex
	items map[client.ObjectKey]*item[T]
	// groups are sorted by key. Most hold one item or two, for which a map would take ten times the memory.
	groups map[G][]*item[T]
	// watched is the resource version up to which the watch has told everything.
	watched string
	filled  chan struct{}
}

type item[T any] struct {
	key     client.ObjectKey
	value   T
	version string
}

// GetObjectMeta gives a reflector the key.
func (i *item[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.key.Namespace, Name: i.key.Name, ResourceVersion: i.version}
}

func (i *item[T]) compare(other *item[T]) int {
	return cmp.Or(cmp.Compare(i.key.Namespace, other.key.Namespace), cmp.Compare(i.key.Name, other.key.Name))
}

// Event is one change to a Mirror. Before is zero for a new object, and After for a deleted one.
type Event[T any] struct {
	Key           client.ObjectKey
	Before, After T
	// Listed marks what a full listing found, changed or not.
	Listed bool
	// Ours marks what came through Wrote or Deleted.
	Ours bool
}

// Start watches until ctx ends. It returns when the mirror is full, or the first listing has failed.
func (m *Mirror[T, G]) Start(ctx context.Context, c client.WithWatch) error {
	kind, err := c.GroupVersionKindFor(m.Object)
	if err != nil {
		return err
	}
	list, err := emptyList(c.Scheme(), m.Object, kind)
	if err != nil {
		return err
	}
	options := func(raw metav1.ListOptions) *client.ListOptions {
		raw.LabelSelector, raw.FieldSelector = m.Selector, m.Fields
		return &client.ListOptions{Namespace: m.Namespace, Raw: &raw, Limit: raw.Limit, Continue: raw.Continue}
	}
	failed := make(chan error, 1)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			page := list.DeepCopyObject().(client.ObjectList)
			err := c.List(ctx, page, options(raw))
			if err != nil && len(failed) == 0 {
				failed <- err
			}
			return page, err
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, list, options(raw))
		},
	}
	m.filled = make(chan struct{})
	go cache.NewReflectorWithOptions(source, m.Object, mirrorStore[T, G]{m}, cache.ReflectorOptions{Name: kind.Kind}).RunWithContext(ctx)

	select {
	case <-m.filled:
		return nil
	case err := <-failed:
		return fmt.Errorf("listing %s: %w", kind.Kind, err)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Get returns what is kept of an object.
func (m *Mirror[T, G]) Get(key client.ObjectKey) (value T, ok bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if found := m.items[key]; found != nil {
		return found.value, true
	}
	return value, false
}

// Named returns what is kept of a cluster-scoped object, or the zero T.
func (m *Mirror[T, G]) Named(name string) T {
	value, _ := m.Get(client.ObjectKey{Name: name})
	return value
}

// In returns the objects of one group, sorted by key.
func (m *Mirror[T, G]) In(group G) []T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	values := make([]T, 0, len(m.groups[group]))
	for _, found := range m.groups[group] {
		values = append(values, found.value)
	}
	return values
}

// Count returns how many objects a group has.
func (m *Mirror[T, G]) Count(group G) int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.groups[group])
}

// All returns every object, in no order.
func (m *Mirror[T, G]) All() []T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	values := make([]T, 0, len(m.items))
	for _, found := range m.items {
		values = append(values, found.value)
	}
	return values
}

// Wrote takes in the API server's answer to a write.
func (m *Mirror[T, G]) Wrote(object client.Object) { m.observe(object, false, true) }

// Deleted takes in a deletion that the API server has carried out.
func (m *Mirror[T, G]) Deleted(key client.ObjectKey) {
	m.mu.Lock()
	before, ok := m.remove(key)
	m.mu.Unlock()
	if ok {
		m.Changed(Event[T]{Key: key, Before: before, Ours: true})
	}
}

func (m *Mirror[T, G]) observe(object client.Object, deleted, ours bool) {
	event := Event[T]{Key: client.ObjectKeyFromObject(object), Ours: ours}
	version := object.GetResourceVersion()
	m.mu.Lock()
	current, known := m.items[event.Key]
	// Each write is heard of twice, from its answer and from the watch, in either order.
	stale := (known && !Newer(version, current.version)) || (ours && !Newer(version, m.watched)) || (deleted && !known)
	if !ours {
		m.watched = version
	}
	if !stale {
		if event.Before, _ = m.remove(event.Key); !deleted {
			next := m.itemOf(object)
			m.insert(next)
			event.After = next.value
		}
	}
	m.mu.Unlock()
	if !stale {
		m.Changed(event)
	}
}

// Newer reports whether a resource version is later than another. One that cannot be compared counts as later.
func Newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err != nil || order > 0
}

func (m *Mirror[T, G]) replace(objects []any, version string) {
	listed := make([]*item[T], len(objects))
	for i, object := range objects {
		listed[i] = m.itemOf(object)
	}
	// In this order each goes to the end of its group.
	slices.SortFunc(listed, (*item[T]).compare)
	m.mu.Lock()
	before := m.items
	m.items, m.groups, m.watched = make(map[client.ObjectKey]*item[T], len(listed)), map[G][]*item[T]{}, version
	for _, next := range listed {
		m.insert(next)
	}
	m.mu.Unlock()

	for _, next := range listed {
		event := Event[T]{Key: next.key, After: next.value, Listed: true}
		if known := before[next.key]; known != nil {
			event.Before = known.value
			delete(before, next.key)
		}
		m.Changed(event)
	}
	for key, gone := range before {
		m.Changed(Event[T]{Key: key, Before: gone.value, Listed: true})
	}
	if before == nil {
		close(m.filled)
	}
}

// itemOf trims an object, unless that was done as it streamed in.
func (m *Mirror[T, G]) itemOf(object any) *item[T] {
	whole, ok := object.(client.Object)
	if !ok {
		return object.(*item[T])
	}
	whole.SetManagedFields(nil)
	whole.SetNamespace(shared(whole.GetNamespace()))
	whole.SetName(shared(whole.GetName()))
	return &item[T]{client.ObjectKeyFromObject(whole), m.Trim(whole), whole.GetResourceVersion()}
}

func (m *Mirror[T, G]) groupOf(value T) (group G, indexed bool) {
	var none G
	if m.Group != nil {
		group = m.Group(value)
	}
	return group, group != none
}

func (m *Mirror[T, G]) insert(next *item[T]) {
	m.items[next.key] = next
	if group, indexed := m.groupOf(next.value); indexed {
		at, _ := slices.BinarySearchFunc(m.groups[group], next, (*item[T]).compare)
		m.groups[group] = slices.Insert(m.groups[group], at, next)
	}
}

func (m *Mirror[T, G]) remove(key client.ObjectKey) (value T, ok bool) {
	found := m.items[key]
	if found == nil {
		return value, false
	}
	delete(m.items, key)
	if group, indexed := m.groupOf(found.value); indexed {
		at, _ := slices.BinarySearchFunc(m.groups[group], found, (*item[T]).compare)
		if m.groups[group] = slices.Delete(m.groups[group], at, at+1); len(m.groups[group]) == 0 {
			delete(m.groups, group)
		}
	}
	return found.value, true
}

// mirrorStore is the face that a Mirror shows its reflector.
type mirrorStore[T any, G comparable] struct{ mirror *Mirror[T, G] }

func (s mirrorStore[T, G]) Add(object any) error { return s.Update(object) }

func (s mirrorStore[T, G]) Update(object any) error {
	s.mirror.observe(object.(client.Object), false, false)
	return nil
}

func (s mirrorStore[T, G]) Delete(object any) error {
	s.mirror.observe(object.(client.Object), true, false)
	return nil
}

func (s mirrorStore[T, G]) Replace(objects []any, version string) error {
	s.mirror.replace(objects, version)
	return nil
}

func (s mirrorStore[T, G]) Resync() error { return nil }

// Transformer trims objects while a first listing streams in.
func (s mirrorStore[T, G]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return s.mirror.itemOf(object), nil }
}
