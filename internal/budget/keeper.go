package budget

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/tree"
)

const (
	// gatherUse is how long changes of use are gathered for one pass, when nobody waits.
	gatherUse = 250 * time.Millisecond
	// recheck is how often a pool is gone over while something in it waits for time to pass.
	recheck = 200 * time.Millisecond
)

// The keeper moves room. It decides in one goroutine and under one lock, from memory alone, and writes in the
// background. The tree's lock is always taken before this one.
type keeper struct {
	hub    *hub.Hub
	roster *restore.Roster

	mu     sync.Mutex
	sites  map[string]*site
	ledger *ledger
	// epoch counts changes to the tree.
	epoch uint64
	// due says when the budgets above each tenant are to be gone over.
	due  map[string]time.Time
	wake chan struct{}
	// passed is closed and replaced after each pass.
	passed chan struct{}

	// took is how long the last pass took.
	took time.Duration

	// These are by tenant: for pools, the one at the top.
	moves   map[string]move
	reports map[string]report
	pools   map[string]poolState
	// strays has the ancestors that a detached tenant's namespaces are labelled for.
	strays map[string][]string
}

// poolState is the little that one pass over a pool leaves for the next.
type poolState struct {
	reportedAt time.Time
	// drained is the last epoch in which no room was left to take back.
	drained uint64
}

func newKeeper(h *hub.Hub, roster *restore.Roster) *keeper {
	k := &keeper{
		hub: h, roster: roster, sites: map[string]*site{}, epoch: 1,
		due: map[string]time.Time{}, wake: make(chan struct{}, 1), passed: make(chan struct{}),
		moves: map[string]move{}, reports: map[string]report{}, pools: map[string]poolState{}, strays: map[string][]string{},
	}
	k.ledger = newLedger(k)
	return k
}

// ask is called with the lock held. What can wait takes a tenth of the time at the most, however large a pool is.
func (k *keeper) ask(tenant string, delay time.Duration) {
	if delay > 0 {
		delay = max(delay, 10*k.took)
	}
	at := time.Now().Add(delay)
	if due, ok := k.due[tenant]; tenant == "" || (ok && !due.After(at)) {
		return
	}
	k.due[tenant] = at
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *keeper) askAll() {
	k.hub.Read(func(t *tree.Tree) uint64 { return k.treeChanged(t.Subtree("")...) })
}

// treeChanged is called with the tree's lock held, and returns the new epoch.
func (k *keeper) treeChanged(tenants ...string) uint64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.epoch++
	for _, tenant := range tenants {
		k.ask(tenant, 0)
	}
	return k.epoch
}

// awaitPass lets go of the lock until a pass has ended, or ctx.
func (k *keeper) awaitPass(ctx context.Context) {
	passed := k.passed
	k.mu.Unlock()
	defer k.mu.Lock()
	select {
	case <-passed:
	case <-ctx.Done():
	}
}

func (k *keeper) run(ctx context.Context) error {
	if err := k.ledger.escrows.Start(ctx, k.hub.Client); err != nil {
		return err
	}
	select {
	case <-k.roster.Loaded():
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		began := time.Now()
		next := k.hub.Read(func(t *tree.Tree) time.Duration { return k.passOverDue(ctx, t) })
		// Even with much that cannot wait, the locks are free for half the time.
		time.Sleep(time.Since(began))
		select {
		case <-k.wake:
		case <-time.After(next):
		case <-ctx.Done():
		}
	}
	return nil
}

// passOverDue returns how long it is until more is due.
func (k *keeper) passOverDue(ctx context.Context, t *tree.Tree) time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	for tenant, due := range maps.Clone(k.due) {
		if time.Until(due) <= 0 {
			k.noteStrays(t, tenant)
		}
	}
	now := time.Now()
	for _, tenant := range slices.Collect(maps.Keys(k.due)) {
		if due, ok := k.due[tenant]; !ok || due.After(now) {
			continue
		}
		delete(k.due, tenant)
		path, detached := t.Trace(tenant)
		switch top := topOf(path); {
		case top != nil:
			began := time.Now()
			k.gather(t, top, began).pass(ctx)
			k.took = time.Since(began)
		case detached == nil || detached.Reason == v1alpha1.ReasonTenantMissing:
			k.release(ctx, t, tenant)
		}
	}
	close(k.passed)
	k.passed = make(chan struct{})

	next := time.Hour
	for _, due := range k.due {
		next = min(next, time.Until(due))
	}
	return next
}

// busy reports whether a pass or a write is still to come.
func (k *keeper) busy() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.due) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(k.ledger.books)), func(b *book) bool { return b.pending != nil })
}

func hasBudget(tenant *v1alpha1.Tenant) bool { return len(tenant.Spec.Budget) > 0 }

// topOf returns the highest tenant with a budget on a path, or nil.
func topOf(path tree.Path) *v1alpha1.Tenant {
	if top := slices.IndexFunc(path, hasBudget); top >= 0 {
		return path[top]
	}
	return nil
}

// release forgets a tenant that is under no budget, but for what it holds out of reach: a budget may come back.
func (k *keeper) release(ctx context.Context, t *tree.Tree, tenant string) {
	delete(k.reports, tenant)
	delete(k.pools, tenant)
	if b := k.ledger.books[tenant]; b != nil {
		kept := entries{}
		for cluster, e := range b.remembered {
			if t.Cluster(cluster) != nil && !k.sites[cluster].ready() {
				kept[cluster] = e
			}
		}
		k.ledger.record(ctx, tenant, kept)
	}
}
