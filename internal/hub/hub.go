// Package hub keeps the tree in step with the hub's API server, and joins it to the fleet.
//
// A concern plugs in by saying which tasks a change to an object causes (OnChange), how to run those tasks in a
// cluster (Handle), what to write back on the object (Reconcile) and what to refuse at the door (Webhook).
package hub

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

// Hub is the manager's shared state. Everything is registered before the manager starts.
type Hub struct {
	Manager manager.Manager
	// Client reads from the API server, never from a cache.
	Client  client.WithWatch
	Fleet   *fleet.Fleet
	Webhook *webhook.Server

	kinds          map[reflect.Type]*kind
	perCluster     []fleet.TaskKind
	perTenant      []fleet.TaskKind
	onConnect      []func(context.Context, *Change, *fleet.Member)
	onHealth       []func(cluster string)
	onNamespace    []func(member *fleet.Member, before, after *tree.Namespace)
	onOutcome      []func(*fleet.Member, fleet.Task)
	beforeDeletion []func(ctx context.Context, crd string)
	limiters       []Limiter
	busy           []func() bool
	workers        []func(context.Context) error
	withheld       []string

	owners owners

	mu   sync.RWMutex
	tree *tree.Tree
	// loaded is true once the tree is whole. Nothing acts on it before, so nothing is pruned from a partial view.
	loaded bool
}

// New returns a hub with an empty tree, which the manager fills when it starts.
func New(mgr manager.Manager, direct client.WithWatch, door *webhook.Server) (*Hub, error) {
	h := &Hub{Manager: mgr, Client: direct, Webhook: door, kinds: map[reflect.Type]*kind{}}
	h.Fleet = fleet.New(observer{h})
	h.tree = tree.NewLive(h.Fleet.Namespace)
	return h, mgr.Add(manager.RunnableFunc(h.run))
}

// Read calls a function that only computes: the tree is locked while it runs, and it must not call Read again.
func (h *Hub) Read[T any](read func(*tree.Tree) T) T {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return read(h.tree)
}

// Go runs a function from when the tree is whole until the manager stops. Its error stops the manager.
func (h *Hub) Go(run func(context.Context) error) { h.workers = append(h.workers, run) }

// IdleUnless adds work of a concern's own to what Idle goes by. No lock is held.
func (h *Hub) IdleUnless(busy func() bool) { h.busy = append(h.busy, busy) }

// Idle reports whether the manager has nothing to do at this instant, but to retry what fails.
func (h *Hub) Idle() bool {
	if slices.ContainsFunc(h.busy, func(busy func() bool) bool { return busy() }) {
		return false
	}
	for _, k := range h.kinds {
		if k.status != nil && (k.status.queue.Len() > 0 || k.status.busy.Load() > 0) {
			return false
		}
	}
	return !slices.ContainsFunc(h.Read((*tree.Tree).Clusters), func(cluster *v1alpha1.Cluster) bool {
		member, health := h.Fleet.Member(cluster.Name)
		return health.Connecting() || (health.Connected() && !member.Idle())
	})
}

// Scope says what the tasks of one kind are named after, and so which changes cause them.
type Scope int

const (
	// Own tasks run only when their concern asks, or one of their objects drifts.
	Own Scope = iota
	// PerCluster tasks have no name. They also run when a cluster connects or changes.
	PerCluster
	// PerTenant tasks are named after a tenant. They also run when a cluster connects or changes,
	// and when the tenant, an ancestor or a descendant changes.
	PerTenant
)

// Handle sets what runs the tasks of one kind. A Tenant's or Grant's Ready waits for those that are not Own.
func (h *Hub) Handle(kind fleet.TaskKind, scope Scope, handler fleet.Handler) {
	switch scope {
	case PerCluster:
		h.perCluster = append(h.perCluster, kind)
	case PerTenant:
		h.perTenant = append(h.perTenant, kind)
	}
	h.Fleet.Handle(kind, handler)
}

// OnConnect adds a call for when a member's caches are full. The context ends with the connection.
func (h *Hub) OnConnect(call func(context.Context, *Change, *fleet.Member)) {
	h.onConnect = append(h.onConnect, call)
}

// OnHealth adds a call for when a cluster's health has changed. No lock is held.
func (h *Hub) OnHealth(call func(cluster string)) { h.onHealth = append(h.onHealth, call) }

// OnNamespace adds a call for each change to a namespace. Either may be nil. No lock is held.
func (h *Hub) OnNamespace(call func(member *fleet.Member, before, after *tree.Namespace)) {
	h.onNamespace = append(h.onNamespace, call)
}

// OnOutcome adds a call for when a task begins to fail or recovers. No lock is held.
func (h *Hub) OnOutcome(call func(*fleet.Member, fleet.Task)) {
	h.onOutcome = append(h.onOutcome, call)
}

// Limiter is a step that a governed namespace goes through before it opens, and whenever it is compiled again,
// for a limit that depends on more than the tree. It may add to the limits and metadata, or set Closed.
// Its error keeps a new namespace from opening. It also sees namespaces whose fate is Outside. No lock is held.
type Limiter func(ctx context.Context, member *fleet.Member, want *desired.Namespace) error

// AddLimiter adds a step to Limit.
func (h *Hub) AddLimiter(limiter Limiter) { h.limiters = append(h.limiters, limiter) }

// Limit takes a namespace through every Limiter.
func (h *Hub) Limit(ctx context.Context, member *fleet.Member, want *desired.Namespace) error {
	for _, limiter := range h.limiters {
		if err := limiter(ctx, member, want); err != nil {
			return err
		}
	}
	return nil
}

type observer struct{ *Hub }

func (o observer) Connected(ctx context.Context, member *fleet.Member) {
	o.Change(func(change *Change) {
		change.Cluster(member)
		for _, call := range o.onConnect {
			call(ctx, change, member)
		}
	})
}

func (o observer) HealthChanged(cluster string) {
	o.Change((*Change).TouchAll)
	for _, call := range o.onHealth {
		call(cluster)
	}
}

func (o observer) NamespaceChanged(member *fleet.Member, before, after *tree.Namespace) {
	for _, call := range o.onNamespace {
		call(member, before, after)
	}
}

func (o observer) OutcomeChanged(member *fleet.Member, task fleet.Task) {
	for _, call := range o.onOutcome {
		call(member, task)
	}
}
