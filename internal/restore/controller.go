package restore

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
)

const (
	markTask fleet.TaskKind = "revision"
	// markDelay gathers a burst of writes into one revision.
	markDelay = time.Second
)

type controller struct {
	hub *hub.Hub
	// unmarked holds the names of the members that have been written to since their last mark.
	unmarked sync.Map
	// pausedAt holds the mark of each paused member, by name.
	pausedAt sync.Map
}

// Setup marks members after writing to them, and pauses those that know more than the hub.
// The hub's own cluster is restored with the hub, so it has nothing to compare with.
func Setup(h *hub.Hub) {
	c := &controller{hub: h}
	h.Fleet.Generates(fleet.Kind{Object: &corev1.ConfigMap{}})
	h.Fleet.OnWrite(func(member *fleet.Member, set fleet.Set) {
		if !member.IsHub() && set.Kind != markTask {
			c.unmarked.Store(member.Name, true)
			member.EnqueueAfter(markDelay, fleet.Task{Kind: markTask})
		}
	})
	h.Handle(markTask, hub.Own, fleet.Handler{Run: c.mark})
	h.Fleet.Gate(c.gate)
	hub.Reconcile(h, func(_ context.Context, _ *hub.Pass, cluster *v1alpha1.Cluster) error {
		if _, health := h.Fleet.Member(cluster.Name); !health.Connecting() {
			stored, _ := c.pausedAt.Load(cluster.Name)
			cluster.Status.PausedAt, _ = stored.(string)
		}
		return nil
	})
}

// read asks the hub's API server, since a cache would outlive a restore.
func (c *controller) read(ctx context.Context, name string) (*v1alpha1.Cluster, mark, error) {
	cluster := &v1alpha1.Cluster{}
	if err := c.hub.Client.Get(ctx, client.ObjectKey{Name: name}, cluster); err != nil {
		return nil, mark{}, err
	}
	crd := hub.CRDMetadata()
	err := c.hub.Client.Get(ctx, client.ObjectKey{Name: v1alpha1.Resource("clusters").String()}, crd)
	return cluster, mark{string(crd.UID), string(cluster.UID), cluster.Status.Revision}, err
}

func (c *controller) mark(ctx context.Context, member *fleet.Member, task fleet.Task) (err error) {
	if _, unmarked := c.unmarked.LoadAndDelete(member.Name); !unmarked {
		return nil
	}
	defer func() {
		if err != nil {
			c.unmarked.Store(member.Name, true)
		}
	}()
	cluster, next, err := c.read(ctx, member.Name)
	if err != nil {
		return err
	}
	next.revision++
	patch := fmt.Appendf(nil, `{"status": {"revision": %d}}`, next.revision)
	if err := c.hub.Client.Status().Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	return member.Sync(ctx, fleet.Set{Task: task}, []client.Object{next.configMap()})
}

func (c *controller) gate(ctx context.Context, member *fleet.Member) (pause string, err error) {
	if member.IsHub() {
		return "", nil
	}
	stored := mark{}.configMap()
	if err := member.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	cluster, own, err := c.read(ctx, member.Name)
	if err != nil {
		return "", err
	}
	if seen := markOf(stored); stored.UID != "" && doubt(seen, own) != "" {
		// The annotation names the mark, so that one in a backup resumes nothing later.
		if cluster.Annotations[v1alpha1.ResumeAnnotation] != seen.String() {
			c.pausedAt.Store(member.Name, seen.String())
			return fmt.Sprintf("paused, because %s; when the hub is whole, run `banyan resume %s`", doubt(seen, own), member.Name), nil
		}
		c.unmarked.Store(member.Name, true)
		member.Enqueue(fleet.Task{Kind: markTask})
	}
	c.pausedAt.Delete(member.Name)
	return "", nil
}
