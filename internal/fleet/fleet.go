// Package fleet connects to clusters and keeps what Banyan generates there equal to what it should be.
//
// Every cluster has its own connection, caches, queue and workers, so one that is down or slow delays no other.
// Work is cut into Tasks; a Task's handler computes what should exist and gives it to Member.Sync.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Observer hears what happens in the fleet. No lock of this package is held during its calls, but for Owners.
type Observer interface {
	// Connected comes when a member's caches are full, before it runs any task.
	Connected(ctx context.Context, member *Member)
	// HealthChanged comes after Fleet.Health has changed for a cluster.
	HealthChanged(cluster string)
	// NamespaceChanged comes for each change, from the first listing on. Either namespace may be nil.
	NamespaceChanged(member *Member, before, after *tree.Namespace)
	// OutcomeChanged comes when a task begins to fail, fails in another way, or recovers.
	OutcomeChanged(member *Member, task Task)
	// Owners returns the tenants whose turn a task takes in its queue, the highest first.
	Owners(member *Member, task Task) []string
}

// Health is the state of the connection to a cluster.
type Health struct {
	// Reason is ReasonInForce while connected, ReasonProgressing before the first try has ended,
	// and otherwise says what is wrong.
	Reason  string
	Message string
}

// Connected reports whether the cluster's tasks are running.
func (h Health) Connected() bool { return h.Reason == v1alpha1.ReasonInForce }

// Connecting reports whether the first try to connect is still under way.
func (h Health) Connecting() bool { return h.Reason == v1alpha1.ReasonProgressing }

var connecting = Health{Reason: v1alpha1.ReasonProgressing, Message: "connecting"}

// Fleet is the set of connections. Kinds and handlers are registered before the first Connect.
type Fleet struct {
	observer Observer
	kinds    []Kind
	handlers map[TaskKind]Handler
	clock    atomic.Uint64
	lag      *prometheus.HistogramVec
	gate     func(context.Context, *Member) (pause string, err error)
	onWrite  func(*Member, Set)
	wrap     transport.WrapperFunc

	mu    sync.RWMutex
	links map[string]*link
}

// A link is the standing wish to be connected to one cluster.
type link struct {
	target Target
	cancel context.CancelFunc
	health Health
	// interrupt ends the present try or connection. It is nil before the first.
	interrupt context.CancelCauseFunc
	// member is the last connection whose caches were full. It may be dead.
	member *Member
}

// Target says how to reach a cluster.
type Target struct {
	// Config is nil if there is no way to reach the cluster; Problem then says why.
	Config  *rest.Config
	Problem Health
	// Revision changes whenever Config or Problem does.
	Revision string
	// Claim refuses a cluster whose identity belongs to another.
	Claim func(id string) error
}

// New returns a fleet with no connections.
func New(observer Observer) *Fleet {
	return &Fleet{
		observer: observer, kinds: coreKinds(), handlers: map[TaskKind]Handler{}, links: map[string]*link{}, lag: newLagMetric(),
		gate:    func(context.Context, *Member) (string, error) { return "", nil },
		onWrite: func(*Member, Set) {},
	}
}

// Generates adds a kind that handlers may give to Member.Sync.
func (f *Fleet) Generates(kind Kind) { f.kinds = append(f.kinds, kind) }

// Handle sets what runs the tasks of one kind.
func (f *Fleet) Handle(kind TaskKind, handler Handler) { f.handlers[kind] = handler }

// Gate sets a check that each new connection passes before it fills its caches. While it gives a reason to pause,
// nothing is written to the cluster.
func (f *Fleet) Gate(gate func(context.Context, *Member) (pause string, err error)) { f.gate = gate }

// OnWrite sets a call for each Sync that has had something to write.
func (f *Fleet) OnWrite(call func(*Member, Set)) { f.onWrite = call }

// Wrap puts a transport in front of every connection.
func (f *Fleet) Wrap(wrap transport.WrapperFunc) { f.wrap = wrap }

// Connect keeps a connection to the cluster until ctx ends, replacing one to another revision of the target.
func (f *Fleet) Connect(ctx context.Context, cluster string, target Target) {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := &link{target: target, health: connecting}
	if previous := f.links[cluster]; previous != nil {
		if previous.target.Revision == target.Revision {
			return
		}
		previous.cancel()
		next.member = previous.member
	}
	ctx, next.cancel = context.WithCancel(ctx)
	f.links[cluster] = next
	go f.maintain(ctx, cluster, next)
}

// Interrupt ends a cluster's connection, so that nothing more is written to it until a new one has passed the gate.
func (f *Fleet) Interrupt(cluster string, cause error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if link := f.links[cluster]; link != nil && link.interrupt != nil {
		link.interrupt(cause)
	}
}

// Disconnect forgets a cluster and changes nothing in it.
func (f *Fleet) Disconnect(cluster string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if link := f.links[cluster]; link != nil {
		link.cancel()
		delete(f.links, cluster)
		f.lag.DeleteLabelValues(cluster)
	}
}

// Member returns a cluster's last connection, which is nil if there never was one, and how it is doing.
// The caches of a member that is not connected hold what was last seen.
func (f *Fleet) Member(cluster string) (*Member, Health) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if link := f.links[cluster]; link != nil {
		return link.member, link.health
	}
	return nil, connecting
}

// Namespace returns what was last seen of a cluster's namespace, or nil.
func (f *Fleet) Namespace(cluster, name string) *tree.Namespace {
	if member, _ := f.Member(cluster); member != nil {
		return member.Namespaces.Named(name)
	}
	return nil
}

// Members returns the last connection of each cluster that has had one, sorted by name.
func (f *Fleet) Members() []*Member {
	f.mu.RLock()
	defer f.mu.RUnlock()
	members := make([]*Member, 0, len(f.links))
	for _, link := range f.links {
		if link.member != nil {
			members = append(members, link.member)
		}
	}
	slices.SortFunc(members, func(a, b *Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

// publish makes a member the link's own, unless another Cluster is connected to the same cluster.
func (f *Fleet) publish(l *link, member *Member) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, other := range f.links {
		if name != member.Name && other.member != nil && other.member.ID == member.ID && other.member.ctx.Err() == nil {
			return fmt.Errorf("it is the same cluster as %q", name)
		}
	}
	l.member = member
	return nil
}

func (f *Fleet) setHealth(cluster string, l *link, health Health) {
	f.mu.Lock()
	changed := l.health != health
	l.health = health
	f.mu.Unlock()
	if changed {
		f.observer.HealthChanged(cluster)
	}
}
