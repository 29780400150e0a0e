package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

const (
	// RosterName names the ConfigMap in banyan-system. It is not marked as generated, so backups take it.
	RosterName = "banyan-members"
	// ConditionBudgetsHeld is on the hub's own Cluster while a member is unconfirmed.
	ConditionBudgetsHeld = "BudgetsHeld"
	// unconfirmedPrefix begins the entry of a member that this installation knows, and has yet to hear from.
	unconfirmedPrefix = "unconfirmed "
	rosterRetry       = time.Second
)

// Roster knows which members a restored hub has yet to hear from. They may hold more of a budget than it has on record.
// It is stored outside the CRDs, so that it also tells of members whose Clusters are gone.
type Roster struct {
	hub    *hub.Hub
	stored *fleet.Mirror[*corev1.ConfigMap, struct{}]
	loaded chan struct{}
	wake   chan struct{}
	// changed is called with no lock held.
	changed func()

	mu sync.Mutex
	knowledge
}

// knowledge is what one manager has learned since it started.
type knowledge struct {
	// installation is the UID of the Cluster CRD, or empty while there is none.
	installation string
	// confirmed has the installation under which each member was let in.
	confirmed map[string]string
	// behind is true once a member has shown that the hub is older than it was.
	behind bool
}

// entries returns what the stored entries should become. Each holds the installation that last knew its member.
func (k knowledge) entries(stored map[string]string, exists func(cluster string) bool) map[string]string {
	if k.installation == "" {
		return stored
	}
	next := map[string]string{}
	for name, entry := range stored {
		switch known := strings.TrimPrefix(entry, unconfirmedPrefix) == k.installation; {
		case !exists(name) && known:
			// It has left.
		case exists(name) && (!known || k.behind):
			next[name] = unconfirmedPrefix + k.installation
		default:
			next[name] = entry
		}
	}
	for name, installation := range k.confirmed {
		if installation == k.installation && exists(name) {
			next[name] = installation
		}
	}
	return next
}

func (k knowledge) unconfirmed(stored map[string]string, exists func(cluster string) bool) (names []string) {
	for name, entry := range k.entries(stored, exists) {
		if entry != k.installation {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func newRoster(h *hub.Hub) *Roster {
	r := &Roster{hub: h, loaded: make(chan struct{}), wake: make(chan struct{}, 1), changed: func() {}}
	r.confirmed = map[string]string{}
	r.stored = &fleet.Mirror[*corev1.ConfigMap, struct{}]{
		Object: &corev1.ConfigMap{}, Namespace: v1alpha1.SystemNamespace, Fields: fields.OneTermEqualSelector("metadata.name", RosterName).String(),
		Trim:    func(object client.Object) *corev1.ConfigMap { return object.(*corev1.ConfigMap) },
		Changed: func(fleet.Event[*corev1.ConfigMap]) { r.ask() },
	}
	h.Go(r.run)
	hub.OnChange(h, func(_ *hub.Change, _, _ *v1alpha1.Cluster) { r.ask() })
	hub.Reconcile(h, r.report)
	return r
}

// Loaded is closed once Unconfirmed can be asked.
func (r *Roster) Loaded() <-chan struct{} { return r.loaded }

// OnChange sets a call for when Unconfirmed has changed. No lock is held.
func (r *Roster) OnChange(call func()) { r.changed = call }

// Unconfirmed returns the members that the hub has yet to hear from, sorted. The tree may lack them.
func (r *Roster) Unconfirmed(t *tree.Tree) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unconfirmed(r.configMap().Data, existsIn(t))
}

func existsIn(t *tree.Tree) func(string) bool {
	return func(cluster string) bool { return t.Cluster(cluster) != nil }
}

func (r *Roster) configMap() *corev1.ConfigMap {
	key := client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: RosterName}
	if stored, ok := r.stored.Get(key); ok {
		return stored
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}

func (r *Roster) learn(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.ask()
}

func (r *Roster) setInstallation(installation string) {
	r.learn(func() { r.installation = installation })
}

func (r *Roster) confirm(member, installation string) {
	r.learn(func() { r.confirmed[member] = installation })
}

// paused takes back a member's confirmation. One that is ahead of its own hub casts doubt on the others too.
func (r *Roster) paused(member string, ahead bool) {
	r.learn(func() {
		delete(r.confirmed, member)
		r.behind = r.behind || ahead
	})
}

func (r *Roster) ask() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *Roster) run(ctx context.Context) error {
	if err := r.stored.Start(ctx, r.hub.Client); err != nil {
		return err
	}
	var told []string
	markLoaded := sync.OnceFunc(func() { close(r.loaded) })
	for ctx.Err() == nil {
		var retry <-chan time.Time
		// Until the installation is known, every member is unconfirmed.
		if err := r.store(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Recording the fleet's members failed")
			retry = time.After(rosterRetry)
		}
		markLoaded()
		if now := hub.Read(r.hub, r.Unconfirmed); !slices.Equal(now, told) {
			told = now
			r.changed()
			hub.Touch[*v1alpha1.Cluster](r.hub, client.ObjectKey{Name: v1alpha1.HubCluster})
		}
		select {
		case <-r.wake:
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *Roster) store(ctx context.Context) error {
	// The tree is read first: a Cluster that it lacks has left only if the CRD is still there afterwards.
	present := hub.Read(r.hub, func(t *tree.Tree) (names []string) {
		for cluster := range tree.In[*v1alpha1.Cluster](t, "") {
			names = append(names, cluster.Name)
		}
		return names
	})
	installation, err := r.hub.Installation(ctx, clusterCRD)
	if err != nil {
		return err
	}
	stored := r.configMap()
	next := stored.DeepCopy()
	r.mu.Lock()
	r.installation = string(installation)
	next.Data = r.entries(stored.Data, func(cluster string) bool { return slices.Contains(present, cluster) })
	r.mu.Unlock()

	switch {
	case maps.Equal(stored.Data, next.Data):
		return nil
	case stored.UID == "":
		err = r.hub.Client.Create(ctx, next)
	default:
		err = r.hub.Client.Update(ctx, next)
	}
	if err == nil {
		r.stored.Wrote(next)
	}
	return err
}

func (r *Roster) report(_ context.Context, _ *hub.Pass, cluster *v1alpha1.Cluster) error {
	select {
	case <-r.loaded:
	default:
		return nil
	}
	unconfirmed := hub.Read(r.hub, r.Unconfirmed)
	if cluster.Name != v1alpha1.HubCluster || len(unconfirmed) == 0 {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, ConditionBudgetsHeld)
		return nil
	}
	meta.SetStatusCondition(&cluster.Status.Conditions, metav1.Condition{
		Type: ConditionBudgetsHeld, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonPaused, ObservedGeneration: cluster.Generation,
		Message: fmt.Sprintf("the hub has been restored, and raises no quota until it knows what is held in %s; resume each, "+
			"or for one that is gone for good run `banyan leave --force`, or remove it from ConfigMap %s/%s",
			prose.Named("cluster", unconfirmed), v1alpha1.SystemNamespace, RosterName),
	})
	return nil
}
