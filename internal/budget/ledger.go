package budget

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
)

// An entry is what one tenant holds in one cluster.
type entry struct {
	clusterUID types.UID
	held       amounts
}

// entries are a tenant's, by cluster.
type entries map[string]entry

func (e entries) equal(other entries) bool {
	return maps.EqualFunc(e, other, func(a, b entry) bool { return a.clusterUID == b.clusterUID && maps.Equal(a.held, b.held) })
}

// A book is one tenant's Escrow.
type book struct {
	// stored is what the hub has, at this version. With no version it has nothing.
	stored  entries
	version string
	// remembered outlasts an Escrow that someone deletes.
	remembered entries
	// pending is what is being written, or nil.
	pending entries
}

// covers reports whether the hub's record is at least this, whatever becomes of a write that is under way.
func (b *book) covers(cluster string, e entry) bool {
	within := func(record entries) bool {
		return !e.held.exceeds(record[cluster].held) && record[cluster].clusterUID == e.clusterUID
	}
	return !e.held.exceeds(nil) || (within(b.stored) && (b.pending == nil || within(b.pending)))
}

// The ledger is the hub's record of what each cluster holds. The keeper's lock guards it.
type ledger struct {
	keeper  *keeper
	escrows *fleet.Mirror[*v1alpha1.Escrow, struct{}]
	books   map[string]*book
	slots   chan struct{}
}

func newLedger(k *keeper) *ledger {
	l := &ledger{keeper: k, books: map[string]*book{}, slots: make(chan struct{}, parallelWrites)}
	l.escrows = &fleet.Mirror[*v1alpha1.Escrow, struct{}]{
		Object: &v1alpha1.Escrow{},
		Trim: func(object client.Object) *v1alpha1.Escrow {
			return &v1alpha1.Escrow{ResourceVersion: object.GetResourceVersion(), Clusters: object.(*v1alpha1.Escrow).Clusters}
		},
		Changed: func(event fleet.Event[*v1alpha1.Escrow]) {
			k.mu.Lock()
			defer k.mu.Unlock()
			l.refresh(event.Key.Name)
		},
	}
	return l
}

func (l *ledger) book(tenant string) *book {
	if l.books[tenant] == nil {
		l.books[tenant] = &book{}
	}
	return l.books[tenant]
}

func (l *ledger) refresh(tenant string) {
	b := l.book(tenant)
	b.stored, b.version = nil, ""
	if escrow := l.escrows.Named(tenant); escrow != nil {
		b.stored, b.version = entries{}, escrow.ResourceVersion
		for cluster, holding := range escrow.Clusters {
			b.stored[cluster] = entry{holding.ClusterUID, amountsOf(holding.Held)}
		}
		b.remembered = b.stored
	}
	l.keeper.ask(tenant, 0)
}

// record writes a tenant's Escrow in the background, if it differs.
func (l *ledger) record(ctx context.Context, tenant string, next entries) {
	b := l.book(tenant)
	if b.pending != nil {
		return
	}
	if next.equal(b.stored) && (len(next) > 0 || b.version == "") {
		if len(next) == 0 {
			delete(l.books, tenant)
		}
		return
	}
	b.pending = next
	escrow := &v1alpha1.Escrow{Name: tenant, ResourceVersion: b.version, Clusters: map[string]v1alpha1.Holding{}}
	for cluster, e := range next {
		escrow.Clusters[cluster] = v1alpha1.Holding{ClusterUID: e.clusterUID, Held: e.held.list()}
	}
	go func() {
		l.slots <- struct{}{}
		written := l.writeForCertain(ctx, escrow)
		<-l.slots

		l.keeper.mu.Lock()
		defer l.keeper.mu.Unlock()
		if b.pending = nil; written {
			b.remembered = next
		}
		l.refresh(tenant)
	}()
}

// writeForCertain returns when no try can still take effect, and the mirror shows the outcome.
func (l *ledger) writeForCertain(ctx context.Context, escrow *v1alpha1.Escrow) (written bool) {
	c, key := l.keeper.hub.Client, client.ObjectKeyFromObject(escrow)
	_ = wait.PollUntilContextCancel(ctx, retryAfter, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		live := escrow.DeepCopy()
		var err error
		switch {
		case len(escrow.Clusters) == 0:
			err = c.Delete(ctx, live, client.Preconditions{ResourceVersion: &escrow.ResourceVersion})
		case escrow.ResourceVersion == "":
			err = c.Create(ctx, live)
		default:
			err = c.Update(ctx, live)
		}
		written = err == nil
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (written && len(escrow.Clusters) == 0) {
			live = &v1alpha1.Escrow{}
			err = c.Get(ctx, key, live)
		}
		switch {
		case err == nil:
			l.escrows.Wrote(live)
		case apierrors.IsNotFound(err) && escrow.ResourceVersion != "":
			l.escrows.Deleted(key)
		default:
			log.FromContext(ctx).Error(err, "Recording what a tenant holds failed; it gets no more until that works", "tenant", key.Name)
			return false, nil
		}
		return true, nil
	})
	return written
}
