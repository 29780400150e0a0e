package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
)

// parallelWrites bounds the requests that one Sync has in flight.
const parallelWrites = 4

// ErrNameTaken marks an object that was left alone because it is somebody else's.
var ErrNameTaken = errors.New("an object that Banyan did not write has this name")

// Sync makes a set hold exactly these objects, and returns when they are in force. It writes only what differs,
// and goes on past failures, so that one bad object keeps no revoked access alive. It takes ownership of the objects.
func (m *Member) Sync(ctx context.Context, set Set, objects []client.Object) error {
	return m.SyncKeeping(ctx, set, objects, nil)
}

// SyncKeeping is Sync for a caller with a partial view: it does not prune what keep asks for.
func (m *Member) SyncKeeping(ctx context.Context, set Set, objects []client.Object, keep func(client.ObjectKey) bool) error {
	wrotePolicy, err := m.sync(ctx, m.generated, set, objects, keep)
	if wrotePolicy {
		m.probe.written.Add(1)
	}
	if wrotePolicy || slices.ContainsFunc(objects, m.isPolicy) {
		err = errors.Join(err, m.awaitPolicies(ctx))
	}
	return err
}

func (m *Member) isPolicy(object client.Object) bool {
	return m.generated[reflect.TypeOf(object)].kind.Policy
}

func (m *Member) sync(ctx context.Context, generated inventories, set Set, objects []client.Object, keep func(client.ObjectKey) bool) (wrotePolicy bool, err error) {
	type identity struct {
		inventory *inventory
		key       client.ObjectKey
	}
	var writes []write
	wanted := make(map[identity]bool, len(objects))
	for _, object := range objects {
		inventory := generated[reflect.TypeOf(object)]
		set.mark(object)
		key, want := client.ObjectKeyFromObject(object), digestOf(object)
		wanted[identity{inventory, key}] = true
		if current, _ := inventory.Get(key); current == nil || !inventory.holds(current, want) {
			writes = append(writes, write{inventory, current, object, want})
		}
	}
	applied := len(writes)
	for _, inventory := range generated {
		for _, current := range inventory.In(set) {
			if !wanted[identity{inventory, current.key}] && (keep == nil || !keep(current.key)) {
				writes = append(writes, write{inventory: inventory, current: current})
			}
		}
	}
	// What replaces an object is there before the object goes.
	err = errors.Join(m.carryOut(ctx, writes[:applied]), m.carryOut(ctx, writes[applied:]))
	if len(writes) > 0 {
		m.fleet.onWrite(m, set)
	}
	return slices.ContainsFunc(writes, func(w write) bool { return w.inventory.kind.Policy }), err
}

// A write turns the current object, which is nil if there is none, into the wanted one, which is nil for a deletion.
type write struct {
	inventory *inventory
	current   *record
	wanted    client.Object
	digest    digest
}

func (m *Member) carryOut(ctx context.Context, writes []write) error {
	// Most tasks have one write or none, which is not worth a goroutine and the stack that it would have to grow.
	switch len(writes) {
	case 0:
		return nil
	case 1:
		return m.carryOutOne(ctx, writes[0])
	}
	failures := make([]error, len(writes))
	workqueue.ParallelizeUntil(ctx, parallelWrites, len(writes), func(i int) { failures[i] = m.carryOutOne(ctx, writes[i]) })
	return cmp.Or(ctx.Err(), errors.Join(failures...))
}

func (m *Member) carryOutOne(ctx context.Context, w write) error {
	kind := reflect.TypeOf(w.inventory.Object).Elem().Name()
	if w.wanted == nil {
		log.FromContext(ctx).V(1).Info("Deleting", "kind", kind, "object", w.current.key)
		if err := m.prune(ctx, w.inventory, w.current); err != nil {
			return fmt.Errorf("deleting %s %s: %w", kind, w.current.key.Name, err)
		}
		return nil
	}

	key := client.ObjectKeyFromObject(w.wanted)
	w.inventory.writing.Store(key, w.digest)
	defer w.inventory.writing.Delete(key)
	log.FromContext(ctx).V(1).Info("Writing", "kind", kind, "object", key)
	if err := m.apply(ctx, w); apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing %s %s: %w", kind, key.Name, err)
	}
	if stored := digestOf(w.wanted); stored != w.digest {
		w.inventory.altered.Store(key, alteration{w.digest, stored})
	}
	w.inventory.Wrote(w.wanted)
	return nil
}

// apply leaves the API server's answer in w.wanted.
func (m *Member) apply(ctx context.Context, w write) error {
	if w.current == nil {
		if err := m.Client.Create(ctx, w.wanted); !apierrors.IsAlreadyExists(err) {
			return err
		}
		live := w.inventory.Object.DeepCopyObject().(client.Object)
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(w.wanted), live); err != nil {
			return err
		}
		if !isOurs(live) {
			return ErrNameTaken
		}
		w.current = w.inventory.Trim(live)
	}

	w.wanted.SetResourceVersion(w.current.version)
	err := m.Client.Update(ctx, w.wanted)
	if !apierrors.IsInvalid(err) {
		return err
	}
	// An immutable field differs only if the object would be valid as a new one.
	w.wanted.SetResourceVersion("")
	if !apierrors.IsAlreadyExists(m.Client.Create(ctx, w.wanted, client.DryRunAll)) {
		return err
	}
	if err := m.prune(ctx, w.inventory, w.current); err != nil {
		return err
	}
	return m.Client.Create(ctx, w.wanted)
}

// isOurs also claims Banyan's own names, so that neither a stripped label nor a squatter keeps an object from being repaired.
func isOurs(object client.Object) bool {
	_, labelled := object.GetLabels()[v1alpha1.GeneratedLabel]
	_, indexed := object.(*v1alpha1.NamespaceIndex)
	return labelled || indexed || strings.HasPrefix(object.GetName(), "banyan:") || strings.HasPrefix(object.GetName(), "banyan-")
}

func (m *Member) prune(ctx context.Context, inventory *inventory, current *record) error {
	object := inventory.Object.DeepCopyObject().(client.Object)
	object.SetNamespace(current.key.Namespace)
	object.SetName(current.key.Name)
	inventory.writing.Store(current.key, digest{})
	defer inventory.writing.Delete(current.key)
	if err := m.Client.Delete(ctx, object, client.Preconditions{UID: &current.uid}); client.IgnoreNotFound(err) != nil {
		return err
	}
	inventory.Deleted(current.key)
	return nil
}

// Retire stops the member's tasks for good, and removes all that Banyan generated except each LastingPart.
// Policies go last, so that nobody is left with access that they no longer bound.
func (m *Member) Retire(ctx context.Context) error {
	m.working.Lock()
	defer m.working.Unlock()
	m.retired = true
	// It ends with the connection, so that after a forced leave it cannot undo a later joining.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.ctx, cancel)()

	var policies, others []write
	for _, inventory := range m.generated {
		for _, current := range inventory.All() {
			switch {
			case current.set.Part == LastingPart:
			case inventory.kind.Policy:
				policies = append(policies, write{inventory: inventory, current: current})
			default:
				others = append(others, write{inventory: inventory, current: current})
			}
		}
	}
	if err := m.carryOut(ctx, others); err != nil {
		return err
	}
	return m.carryOut(ctx, policies)
}
