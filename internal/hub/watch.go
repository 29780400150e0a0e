package hub

import (
	"context"
	"maps"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/tree"
)

// A kind is one kind of object that is kept in the tree, and all that hangs on it.
type kind struct {
	object client.Object
	// crd names the kind's CRD, and is empty for one of Kubernetes' own.
	crd      string
	get      func(*tree.Tree, client.ObjectKey) client.Object
	onChange []func(change *Change, before, after client.Object)
	onUpdate []func(change *Change, before, after client.Object)
	expiry   func(client.Object) (time.Time, bool)
	timers   map[client.ObjectKey]*time.Timer
	status   *reconciler
}

func (h *Hub) kindOf[T client.Object]() *kind {
	goType := reflect.TypeFor[T]()
	if h.kinds[goType] == nil {
		h.kinds[goType] = &kind{
			object: reflect.New(goType.Elem()).Interface().(client.Object),
			timers: map[client.ObjectKey]*time.Timer{},
			get: func(t *tree.Tree, key client.ObjectKey) client.Object {
				if object := t.Get[T](key.Namespace, key.Name); !reflect.ValueOf(object).IsNil() {
					return object
				}
				return nil
			},
		}
	}
	return h.kinds[goType]
}

// OnChange keeps a kind in the tree, and adds a call for each change to more than an object's status.
// The tree already holds the change, and is locked. Before is nil for a new object, and after for a deleted one.
// Objects that are there when the manager starts cause no call: each cluster's connecting covers them.
func (h *Hub) OnChange[T client.Object](call func(change *Change, before, after T)) {
	k := h.kindOf[T]()
	k.onChange = append(k.onChange, untyped(call))
}

// OnUpdate is OnChange for every change, to the status too.
func (h *Hub) OnUpdate[T client.Object](call func(change *Change, before, after T)) {
	k := h.kindOf[T]()
	k.onUpdate = append(k.onUpdate, untyped(call))
}

func untyped[T client.Object](call func(*Change, T, T)) func(*Change, client.Object, client.Object) {
	return func(change *Change, before, after client.Object) {
		typedBefore, _ := before.(T)
		typedAfter, _ := after.(T)
		call(change, typedBefore, typedAfter)
	}
}

// Expires makes an object count as changed at the time that the function gives for it.
func (h *Hub) Expires[T client.Object](expiry func(T) (time.Time, bool)) {
	h.kindOf[T]().expiry = func(object client.Object) (time.Time, bool) { return expiry(object.(T)) }
}

// run loads the tree, and only then starts what acts on it.
func (h *Hub) run(ctx context.Context) error {
	var synced []toolscache.InformerSynced
	for _, k := range h.kinds {
		if err := k.findCRD(h.Client); err != nil {
			return err
		}
		informer, err := h.Manager.GetCache().GetInformer(ctx, k.object, cache.BlockUntilSynced(false))
		if err != nil {
			return err
		}
		registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: func(object any) { h.put(k, object.(client.Object)) },
			UpdateFunc: func(before, after any) {
				if before.(client.Object).GetDeletionTimestamp() == nil && after.(client.Object).GetDeletionTimestamp() != nil {
					h.announceDeletion(ctx, k)
				}
				h.put(k, after.(client.Object))
			},
			DeleteFunc: func(object any) {
				h.announceDeletion(ctx, k)
				if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
					h.remove(k, name.AsNamespacedName())
				}
			},
		})
		if err != nil {
			return err
		}
		synced = append(synced, registration.HasSynced)
	}
	if !toolscache.WaitForCacheSync(ctx.Done(), synced...) {
		return nil
	}
	h.Change(func(change *Change) {
		h.loaded = true
		change.TouchAll()
	})

	group, ctx := errgroup.WithContext(ctx)
	for _, run := range h.workers {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

func (h *Hub) put(k *kind, after client.Object) {
	h.Change(func(change *Change) {
		key := client.ObjectKeyFromObject(after)
		before := k.get(h.tree, key)
		h.tree.Put(after)
		h.owners.put(after)
		if h.loaded {
			notify(k.onUpdate, change, before, after)
		}
		if before == nil || altered(before, after) {
			h.changed(k, change, key, before, after)
		} else if k.status != nil && h.loaded {
			k.status.recheck(key)
		}
	})
}

func (h *Hub) remove(k *kind, key client.ObjectKey) {
	h.Change(func(change *Change) {
		if before := k.get(h.tree, key); before != nil {
			h.tree.Remove(before)
			h.owners.remove(before)
			if h.loaded {
				notify(k.onUpdate, change, before, nil)
			}
			h.changed(k, change, key, before, nil)
		}
	})
}

func (h *Hub) changed(k *kind, change *Change, key client.ObjectKey, before, after client.Object) {
	if timer := k.timers[key]; timer != nil {
		timer.Stop()
		delete(k.timers, key)
	}
	if after != nil && k.expiry != nil {
		if at, ok := k.expiry(after); ok && at.After(h.tree.Now()) {
			k.timers[key] = time.AfterFunc(time.Until(at), func() { h.expire(k, key) })
		}
	}
	if h.loaded {
		notify(k.onChange, change, before, after)
		change.touch(k, key)
	}
}

func (h *Hub) expire(k *kind, key client.ObjectKey) {
	h.Change(func(change *Change) {
		if object := k.get(h.tree, key); object != nil {
			h.changed(k, change, key, object, object)
		}
	})
}

func notify(calls []func(*Change, client.Object, client.Object), change *Change, before, after client.Object) {
	for _, call := range calls {
		call(change, before, after)
	}
}

// altered reports whether more has changed than the status. Kinds with no generation have no status either.
func altered(before, after client.Object) bool {
	if before.GetResourceVersion() == after.GetResourceVersion() {
		return false
	}
	return after.GetGeneration() == 0 ||
		before.GetGeneration() != after.GetGeneration() ||
		before.GetUID() != after.GetUID() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}
