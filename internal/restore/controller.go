package restore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	markTask fleet.TaskKind = "revision"
	// markDelay gathers a burst of writes into one revision.
	markDelay = time.Second
)

var (
	clusterCRD = v1alpha1.Resource("clusters").String()
	tenantCRD  = v1alpha1.Resource("tenants").String()

	errGoneBack = errors.New("the hub has gone back to an earlier revision")
)

type controller struct {
	hub    *hub.Hub
	roster *Roster

	mu      sync.Mutex
	members map[string]*standing
}

// standing is what is remembered of a member, from one connection to the next.
type standing struct {
	// seen is its mark, as far as the hub has accepted it.
	seen mark
	// unmarked is true if it has been written to since its last mark, and urgent if the next write may be a revocation.
	unmarked, urgent bool
	// held is true while it is paused. PausedAt is then its mark, if an admin can resume it.
	held     bool
	pausedAt string
}

// Setup marks members after writing to them, and pauses those that know more than the hub.
// Vacancy says how long no manager had led when this one began to.
func Setup(h *hub.Hub, vacancy func() time.Duration) *Roster {
	c := &controller{hub: h, roster: newRoster(h, vacancy), members: map[string]*standing{}}
	h.Fleet.Generates(fleet.Kind{Object: &corev1.ConfigMap{}})
	h.Fleet.OnWrite(c.wrote)
	h.Handle(markTask, hub.Own, fleet.Handler{Run: c.mark})
	h.Fleet.Gate(c.gate)
	h.BeforeDeletion(c.checkCRD)
	h.Go(c.watchCRDs)
	h.OnChange(func(change *hub.Change, before, _ *v1alpha1.Grant) {
		for _, member := range change.Members() {
			c.update(member.Name, func(s *standing) { s.urgent = s.urgent || before != nil })
		}
	})
	h.Reconcile(func(_ context.Context, _ *hub.Pass, cluster *v1alpha1.Cluster) error {
		if _, health := h.Fleet.Member(cluster.Name); !health.Connecting() {
			cluster.Status.PausedAt = c.standing(cluster.Name).pausedAt
		}
		return nil
	})
	h.Reconcile(func(_ context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
		tree.StampOrigin(tenant)
		return nil
	})
	return c.roster
}

// update changes a member's standing, and returns it as it was.
func (c *controller) update(member string, change func(*standing)) standing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members[member] == nil {
		c.members[member] = &standing{}
	}
	before := *c.members[member]
	change(c.members[member])
	return before
}

func (c *controller) standing(member string) standing { return c.update(member, func(*standing) {}) }

// wrote counts a revocation at once, since a manager that died before counting it would let a restore undo it.
// The hub's own cluster is restored with the hub, so its mark is only for the CRDs.
func (c *controller) wrote(member *fleet.Member, set fleet.Set) {
	switch {
	case member.IsHub() || set.Kind == markTask:
	case c.update(member.Name, func(s *standing) { s.unmarked, s.urgent = true, false }).urgent:
		member.EnqueuePrompt(fleet.Task{Kind: markTask})
	default:
		member.EnqueueAfter(markDelay, fleet.Task{Kind: markTask})
	}
}

// read asks the hub's API server, since a cache would outlive a restore.
func (c *controller) read(ctx context.Context, name string, installed crds) (*v1alpha1.Cluster, mark, error) {
	cluster := &v1alpha1.Cluster{}
	err := c.hub.Client.Get(ctx, client.ObjectKey{Name: name}, cluster)
	return cluster, mark{installed[clusterCRD], string(cluster.UID), cluster.Status.Revision, installed}, err
}

func (c *controller) mark(ctx context.Context, member *fleet.Member, task fleet.Task) (err error) {
	was := c.update(member.Name, func(s *standing) { s.unmarked = false })
	if !was.unmarked {
		return nil
	}
	defer func() { c.update(member.Name, func(s *standing) { s.unmarked = s.unmarked || err != nil }) }()
	cluster, next, err := c.read(ctx, member.Name, was.seen.crds)
	if err != nil {
		return err
	}
	if was.seen.aheadOf(next) {
		c.hub.Fleet.Interrupt(member.Name, errGoneBack)
		return errGoneBack
	}
	// After a resumption the count goes on from the member's, so that no mark comes twice.
	next.revision = max(next.revision, was.seen.revision) + 1
	patch := fmt.Appendf(nil, `{"status": {"revision": %d}}`, next.revision)
	if err := c.hub.Client.Status().Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	c.update(member.Name, func(s *standing) { s.seen = next })
	return member.Sync(ctx, fleet.Set{Task: task}, []client.Object{next.configMap()})
}
