package hub

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/fair"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

const (
	statusWorkers = 3
	firstRetry    = 10 * time.Millisecond
)

// Reconcile keeps a kind in the tree, and adds a step that runs for each object that was changed or touched.
// The step gets a copy, and no lock is held. What the steps change of its status and metadata is then written.
func (h *Hub) Reconcile[T client.Object](step func(ctx context.Context, pass *Pass, object T) error) {
	k := h.kindOf[T]()
	if k.status == nil {
		k.status = &reconciler{hub: h, kind: k, touches: map[client.ObjectKey]touch{}, queue: fair.New(firstRetry, h.owners.ofObject)}
		h.Go(k.status.run)
	}
	k.status.steps = append(k.status.steps, func(ctx context.Context, pass *Pass, object client.Object) error {
		return step(ctx, pass, object.(T))
	})
}

// A reconciler writes back to the objects of one kind.
type reconciler struct {
	hub   *Hub
	kind  *kind
	steps []func(context.Context, *Pass, client.Object) error
	queue *fair.Queue[client.ObjectKey]
	busy  atomic.Int32

	mu      sync.Mutex
	touches map[client.ObjectKey]touch
}

// A touch is the last time that something changed for an object. Its status waits for the tasks asked for up to then.
type touch struct {
	tick fleet.Tick
	at   time.Time
}

func (r *reconciler) touch(key client.ObjectKey) {
	r.mu.Lock()
	r.touches[key] = touch{r.hub.Fleet.Now(), time.Now()}
	r.mu.Unlock()
	r.recheck(key)
}

func (r *reconciler) recheck(key client.ObjectKey) { r.queue.Add(key) }

func (r *reconciler) run(ctx context.Context) error {
	context.AfterFunc(ctx, r.queue.ShutDown)
	var workers sync.WaitGroup
	for range statusWorkers {
		workers.Go(func() {
			for key, done := r.queue.Get(); !done; key, done = r.queue.Get() {
				r.busy.Add(1)
				// After a conflict, the change that caused it is on its way and brings another pass.
				if err := r.reconcile(ctx, key); err == nil || apierrors.IsConflict(err) || ctx.Err() != nil {
					r.queue.Forget(key)
				} else {
					log.FromContext(ctx).Error(err, "Reconciling failed", "kind", reflect.TypeOf(r.kind.object).Elem().Name(), "object", key)
					r.queue.AddRateLimited(key)
				}
				r.queue.Done(key)
				r.busy.Add(-1)
			}
		})
	}
	workers.Wait()
	return nil
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	pass := &Pass{reconciler: r, key: key}
	stored := r.hub.Read(func(t *tree.Tree) client.Object {
		object := r.kind.get(t, key)
		r.mu.Lock()
		defer r.mu.Unlock()
		if pass.touch = r.touches[key]; object == nil {
			delete(r.touches, key)
		}
		return object
	})
	if stored == nil {
		return nil
	}

	object := stored.DeepCopyObject().(client.Object)
	var failures []error
	for _, step := range r.steps {
		failures = append(failures, step(ctx, pass, object))
	}
	return errors.Join(errors.Join(failures...), client.IgnoreNotFound(r.write(ctx, stored, object)))
}

// write patches only what has changed, and only if the object is still the one that the steps saw.
func (r *reconciler) write(ctx context.Context, stored, changed client.Object) error {
	if !maps.Equal(stored.GetLabels(), changed.GetLabels()) || !maps.Equal(stored.GetAnnotations(), changed.GetAnnotations()) ||
		!slices.Equal(stored.GetFinalizers(), changed.GetFinalizers()) {
		// The cache lacks kubectl's annotation, which a patch that emptied the map would delete.
		stored = stored.DeepCopyObject().(client.Object)
		for _, object := range []client.Object{stored, changed} {
			object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: ""}))
		}
		// The status follows in the pass that this write causes.
		return r.hub.Client.Patch(ctx, changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	}
	if apiequality.Semantic.DeepEqual(stored, changed) {
		return nil
	}
	return r.hub.Client.Status().Patch(ctx, changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}
