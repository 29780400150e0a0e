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
	// ConditionBudgetsHeld is on the hub's own Cluster while a member is unconfirmed, and on the Tenants whose budgets wait for it.
	ConditionBudgetsHeld = "BudgetsHeld"
	// unconfirmedPrefix begins the entry of a member that this installation knows, and has yet to hear from.
	unconfirmedPrefix = "unconfirmed "
	rosterRetry       = time.Second
	// longVacancy is less than it takes to restore etcd, and more than it takes to replace a leader. A snapshot holds
	// the lease as it was, so the first manager after a restore finds that nobody has led since the snapshot.
	longVacancy = time.Minute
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
	vacancy func() time.Duration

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
	// silent are the members that could have shown that, after a long vacancy, and do not answer.
	silent []string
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
		case exists(name) && (!known || k.behind || slices.Contains(k.silent, name)):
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

func newRoster(h *hub.Hub, vacancy func() time.Duration) *Roster {
	r := &Roster{hub: h, vacancy: vacancy, loaded: make(chan struct{}), wake: make(chan struct{}, 1), changed: func() {}}
	r.confirmed = map[string]string{}
	r.stored = &fleet.Mirror[*corev1.ConfigMap, struct{}]{
		Object: &corev1.ConfigMap{}, Namespace: v1alpha1.SystemNamespace, Fields: fields.OneTermEqualSelector("metadata.name", RosterName).String(),
		Trim:    func(object client.Object) *corev1.ConfigMap { return object.(*corev1.ConfigMap) },
		Changed: func(fleet.Event[*corev1.ConfigMap]) { r.ask() },
	}
	h.Go(r.run)
	h.OnChange(func(_ *hub.Change, _, _ *v1alpha1.Cluster) { r.ask() })
	h.OnHealth(func(string) { r.ask() })
	h.Reconcile(r.report)
	h.OnChange(touchAboveDedicated)
	h.Reconcile(r.stamp)
	return r
}

// Loaded is closed once Awaited can be asked.
func (r *Roster) Loaded() <-chan struct{} { return r.loaded }

func (r *Roster) awaitLoaded(ctx context.Context) error {
	select {
	case <-r.loaded:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// OnChange sets a call for when the roster has other unconfirmed members. No lock is held.
func (r *Roster) OnChange(call func()) { r.changed = call }

// Behind reports whether a member has shown that the hub's etcd has gone back, and with it the hub's own quotas.
func (r *Roster) Behind() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.behind
}

// unconfirmedIn returns the members that the hub has yet to hear from, sorted. The tree may lack them.
func (r *Roster) unconfirmedIn(t *tree.Tree) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	stored := r.configMap().Data
	return r.current(stored).unconfirmed(stored, existsIn(t))
}

// current is called with the lock held. A member is silent only once a try has failed, so a start with all in reach writes nothing.
func (r *Roster) current(stored map[string]string) knowledge {
	k := r.knowledge
	if r.vacancy() > longVacancy {
		for name := range stored {
			if _, health := r.hub.Fleet.Member(name); !health.Connecting() && !health.Connected() {
				k.silent = append(k.silent, name)
			}
		}
	}
	return k
}

func existsIn(t *tree.Tree) func(string) bool {
	return func(cluster string) bool { return t.Cluster(cluster) != nil }
}

func (r *Roster) configMap() *corev1.ConfigMap {
	key := client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: RosterName}
	if stored, ok := r.stored.Get(key); ok {
		return stored
	}
	return &corev1.ConfigMap{Namespace: key.Namespace, Name: key.Name}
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
		if now := r.hub.Read(r.unconfirmedIn); !slices.Equal(now, told) {
			told = now
			r.changed()
			r.hub.Change((*hub.Change).TouchAll)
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
	present := r.hub.Read(func(t *tree.Tree) (names []string) {
		for cluster := range t.In[*v1alpha1.Cluster]("") {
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
	next.Data = r.current(stored.Data).entries(stored.Data, func(cluster string) bool { return slices.Contains(present, cluster) })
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

func (r *Roster) report(ctx context.Context, _ *hub.Pass, cluster *v1alpha1.Cluster) error {
	if err := r.awaitLoaded(ctx); err != nil || cluster.Name != v1alpha1.HubCluster {
		return err
	}
	setHeld(cluster, r.hub.Read(r.unconfirmedIn), fmt.Sprintf("remove it from ConfigMap %s/%s", v1alpha1.SystemNamespace, RosterName))
	return nil
}

func setHeld(object v1alpha1.Reporter, members []string, forget string) {
	conditions := &object.CommonStatus().Conditions
	if len(members) == 0 {
		meta.RemoveStatusCondition(conditions, ConditionBudgetsHeld)
		return
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: ConditionBudgetsHeld, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonPaused, ObservedGeneration: object.GetGeneration(),
		Message: fmt.Sprintf("the hub may have been restored, and raises no quota until it knows what is held in %s; bring back or resume each, "+
			"or for one that is gone for good run `banyan leave --force`, or %s", prose.Named("cluster", members), forget),
	})
}
