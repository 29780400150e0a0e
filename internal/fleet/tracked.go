package fleet

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Tracked is Sync in single steps, for a caller that reports on each object, or learns of its kind only as it runs.
type Tracked struct {
	member    *Member
	inventory *inventory
}

// Track follows, until ctx ends, the objects of one kind in all sets with this one's task kind and part.
// The kind may be unstructured. Those sets must not be given to Sync.
func (m *Member) Track(ctx context.Context, kind client.Object, like Set) (*Tracked, error) {
	inventory := m.newInventory(Kind{Object: kind}, like)
	return &Tracked{m, inventory}, inventory.Start(ctx, m.Client)
}

// Apply writes an object if it differs, and takes ownership of it.
func (t *Tracked) Apply(ctx context.Context, set Set, object client.Object) error {
	set.mark(object)
	current, _ := t.inventory.Get(client.ObjectKeyFromObject(object))
	want := digestOf(object)
	if current != nil && t.inventory.holds(current, want) {
		return nil
	}
	if err := t.member.carryOutOne(ctx, write{t.inventory, current, object, want}); err != nil {
		// The caller knows which object it is.
		return errors.Unwrap(err)
	}
	t.member.fleet.onWrite(t.member, set)
	return nil
}

// Read asks the API server for an object, of which the inventory has only a digest.
func (t *Tracked) Read(ctx context.Context, key client.ObjectKey) (client.Object, error) {
	live := t.inventory.Object.DeepCopyObject().(client.Object)
	return live, t.member.Client.Get(ctx, key, live)
}

// CheckName returns the ErrNameTaken that Apply would, but only reads.
func (t *Tracked) CheckName(ctx context.Context, key client.ObjectKey) error {
	if _, known := t.inventory.Get(key); known {
		return nil
	}
	live, err := t.Read(ctx, key)
	if err == nil && !isOurs(live) {
		return ErrNameTaken
	}
	return client.IgnoreNotFound(err)
}

// Prune deletes the objects of a set but for those that keep asks for.
func (t *Tracked) Prune(ctx context.Context, set Set, keep func(name string) bool) error {
	var failures []error
	for _, current := range t.inventory.In(set) {
		if keep(current.key.Name) {
			continue
		}
		if err := t.member.prune(ctx, t.inventory, current); err != nil {
			failures = append(failures, fmt.Errorf("deleting %s: %w", current.key.Name, err))
			continue
		}
		t.member.fleet.onWrite(t.member, set)
	}
	return errors.Join(failures...)
}
