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
	"sigs.k8s.io/controller-runtime/pkg/log"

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

	errGoneBack = errors.New("the hub has gone back to an earlier revision")
)

type controller struct {
	hub    *hub.Hub
	roster *Roster
	// lost holds the names of the CRDs whose deletion has ended the members' connections.
	lost sync.Map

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
// The hub's own cluster is restored with the hub, so it has nothing to compare with.
func Setup(h *hub.Hub) *Roster {
	c := &controller{hub: h, roster: newRoster(h), members: map[string]*standing{}}
	h.Fleet.Generates(fleet.Kind{Object: &corev1.ConfigMap{}})
	h.Fleet.OnWrite(c.wrote)
	h.Handle(markTask, hub.Own, fleet.Handler{Run: c.mark})
	h.Fleet.Gate(c.gate)
	h.BeforeDeletion(c.checkCRD)
	hub.OnChange(h, func(change *hub.Change, before, _ *v1alpha1.Grant) {
		for _, member := range change.Members() {
			c.update(member.Name, func(s *standing) { s.urgent = s.urgent || before != nil })
		}
	})
	hub.Reconcile(h, func(_ context.Context, _ *hub.Pass, cluster *v1alpha1.Cluster) error {
		if _, health := h.Fleet.Member(cluster.Name); !health.Connecting() {
			cluster.Status.PausedAt = c.update(cluster.Name, func(*standing) {}).pausedAt
		}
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

// wrote counts a revocation at once, since a manager that died before counting it would let a restore undo it.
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
func (c *controller) read(ctx context.Context, name, installation string) (*v1alpha1.Cluster, mark, error) {
	cluster := &v1alpha1.Cluster{}
	err := c.hub.Client.Get(ctx, client.ObjectKey{Name: name}, cluster)
	return cluster, mark{installation, string(cluster.UID), cluster.Status.Revision}, err
}

func (c *controller) mark(ctx context.Context, member *fleet.Member, task fleet.Task) (err error) {
	was := c.update(member.Name, func(s *standing) { s.unmarked = false })
	if !was.unmarked {
		return nil
	}
	defer func() { c.update(member.Name, func(s *standing) { s.unmarked = s.unmarked || err != nil }) }()
	cluster, next, err := c.read(ctx, member.Name, was.seen.installation)
	if err != nil {
		return err
	}
	if doubt(was.seen, next) != "" {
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

// checkCRD keeps from the members what a CRD takes with it.
func (c *controller) checkCRD(ctx context.Context, crd string) {
	installation, err := c.hub.Installation(ctx, crd)
	if err != nil {
		// The deletion is most likely meant, and may be a revocation.
		log.FromContext(ctx).Error(err, "Checking why an object was deleted failed", "crd", crd)
		return
	}
	if crd == clusterCRD {
		c.roster.setInstallation(string(installation))
	}
	if installation != "" {
		c.lost.Delete(crd)
	} else if _, known := c.lost.Swap(crd, true); !known {
		for _, cluster := range hub.Read(c.hub, (*tree.Tree).Clusters) {
			if cluster.Name != v1alpha1.HubCluster {
				c.hub.Fleet.Interrupt(cluster.Name, fmt.Errorf("the hub's CRD %s is being deleted", crd))
			}
		}
	}
}

func (c *controller) gate(ctx context.Context, member *fleet.Member) (pause string, err error) {
	if member.IsHub() {
		return "", nil
	}
	hold := func(at string) { c.update(member.Name, func(s *standing) { s.held, s.pausedAt = true, at }) }
	var installation string
	for _, crd := range c.hub.CRDs() {
		uid, err := c.hub.Installation(ctx, crd)
		if err != nil {
			return "", err
		}
		if uid == "" {
			hold("")
			return fmt.Sprintf("paused, because the hub's CRD %s is gone or being deleted; install it again", crd), nil
		}
		if c.lost.Delete(crd); crd == clusterCRD {
			installation = string(uid)
		}
	}
	stored := mark{}.configMap()
	if err := member.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	cluster, own, err := c.read(ctx, member.Name, installation)
	if err != nil {
		return "", err
	}

	seen, resumed := markOf(stored), false
	if because := doubt(seen, own); stored.UID != "" && because != "" {
		// The annotation names the mark, so that one in a backup resumes nothing later.
		if resumed = cluster.Annotations[v1alpha1.ResumeAnnotation] == seen.String(); !resumed {
			hold(seen.String())
			c.roster.paused(member.Name, seen.installation == installation)
			return fmt.Sprintf("paused, because %s; when the hub is whole, run `banyan resume %s`, first with --dry-run", because, member.Name), nil
		}
	}
	if resumed || c.update(member.Name, func(*standing) {}).held {
		if err := c.hub.CatchUpWithAll(ctx); err != nil {
			return "paused for a moment, because " + err.Error(), nil //nolint:nilerr // The member is not at fault.
		}
	}
	if resumed || seen.cluster != own.cluster {
		// No Cluster has been told of this count yet, so none can be behind it.
		seen = mark{installation: installation, revision: seen.revision}
	}
	// What was written just before the last connection ended has yet to be counted.
	if c.update(member.Name, func(s *standing) { *s = standing{seen: seen, unmarked: s.unmarked || resumed} }).unmarked || resumed {
		member.EnqueuePrompt(fleet.Task{Kind: markTask})
	}
	c.roster.confirm(member.Name, installation)
	return "", nil
}
