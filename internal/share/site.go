package share

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// copyTimeout leaves a namespace's task the time to open it, if writing its copies hangs.
const copyTimeout = 10 * time.Second

// copiesIn outlasts the cluster's leaving, because workloads mount what it holds.
func copiesIn(namespace string) fleet.Set {
	return fleet.Set{Kind: copyTask, Name: namespace, Part: fleet.LastingPart}
}

// A site is the copies in one cluster, for as long as one connection lasts.
type site struct {
	connection context.Context
	member     *fleet.Member
	retries    workqueue.TypedRateLimiter[string]

	mu       sync.RWMutex
	kinds    map[string]trackedKind
	problems map[string][]problem
}

type trackedKind struct {
	*fleet.Tracked
	stop context.CancelFunc
}

func newSite(ctx context.Context, member *fleet.Member) *site {
	return &site{
		connection: ctx, member: member, kinds: map[string]trackedKind{}, problems: map[string][]problem{},
		retries: workqueue.NewTypedItemExponentialFailureRateLimiter[string](250*time.Millisecond, time.Minute),
	}
}

func (s *site) tracked(resource string) *fleet.Tracked {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.kinds[resource].Tracked
}

func (s *site) track(kind Kind) error {
	if s.tracked(kind.Resource) != nil {
		return nil
	}
	ctx, stop := context.WithCancel(s.connection)
	tracked, err := s.member.Track(ctx, kind.Object, copiesIn(""))
	if err != nil {
		stop()
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kinds[kind.Resource] = trackedKind{tracked, stop}
	return nil
}

func (s *site) untrack(resource string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kind, ok := s.kinds[resource]; ok {
		kind.stop()
		delete(s.kinds, resource)
	}
}

// copyTo never fails: a copy that cannot be written is its tenant's problem, and no reason to keep a namespace closed.
func (c *controller) copyTo(ctx context.Context, member *fleet.Member, want *desired.Namespace) error {
	if want.Fate == desired.Outside {
		for _, key := range inheritedBy(want.Existing) {
			delete(want.Labels, key)
		}
	}
	site := c.siteOf(member)
	if site == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	var outcome outcome
	for _, source := range c.allSources() {
		copies := c.hub.Read(func(t *tree.Tree) []Copy { return Copies(t, want, source.In) })
		outcome.sync(ctx, site.tracked(source.kind.Resource), want, copies)
	}
	c.record(site, want.Name, outcome.problems)
	if outcome.retry {
		member.EnqueueAfter(site.retries.When(want.Name), fleet.Task{Kind: fleet.NamespaceTask, Name: want.Name})
	} else {
		site.retries.Forget(want.Name)
	}
	return nil
}

// An outcome is how copying to one namespace went.
type outcome struct {
	problems []problem
	retry    bool
}

var errNotServed = errors.New("the cluster does not take this kind; its SharedKind says why")

// sync goes through one kind. Tracked is nil where the cluster does not serve it.
func (o *outcome) sync(ctx context.Context, tracked *fleet.Tracked, want *desired.Namespace, copies []Copy) {
	// written has each name that the namespace should hold, and is false where an earlier copy may still stand.
	written := map[string]bool{}
	for _, next := range copies {
		if next.Withheld == nil {
			written[next.Name] = false
		}
		switch {
		case next.Invalid != nil:
		case next.Withheld != nil || tracked == nil:
			o.add(next.Original, v1alpha1.ReasonInvalid, cmp.Or(next.Withheld, errNotServed))
		default:
			written[next.Name] = o.write(ctx, tracked, want, next.Original)
		}
	}
	if tracked == nil {
		return
	}
	if err := tracked.Prune(ctx, copiesIn(want.Name), func(name string) bool {
		current, wanted := written[name]
		return current || (wanted && o.stillShared(ctx, tracked, client.ObjectKey{Namespace: want.Name, Name: name}, copies))
	}); err != nil {
		// The original may be gone, so the namespace's own tenant is told.
		o.retry = true
		o.problems = append(o.problems, problem{want.Existing.Tenant(), v1alpha1.ReasonApplyFailed, "a copy that is no longer shared remains", err.Error()})
	}
}

// stillShared keeps an original that cannot be copied from holding on to what another tenant has withdrawn under that name.
func (o *outcome) stillShared(ctx context.Context, tracked *fleet.Tracked, key client.ObjectKey, copies []Copy) bool {
	live, err := tracked.Read(ctx, key)
	if err != nil {
		o.retry = true
		return true
	}
	return slices.ContainsFunc(copies, func(next Copy) bool {
		return next.Name == key.Name && next.Tenant == live.GetLabels()[v1alpha1.SharedByLabel]
	})
}

var errOwn = errors.New("the namespace has its own of that name, which is left alone; delete or rename one of the two")

// write reports whether the copy is in place, or will be on a retry that follows a conflict.
func (o *outcome) write(ctx context.Context, tracked *fleet.Tracked, want *desired.Namespace, original *Original) bool {
	var err error
	// Looking first costs a request, but a conflict that lasts then causes no write, not even after a restart.
	if reportsProblem(want.Path, original.Tenant) {
		err = tracked.CheckName(ctx, client.ObjectKey{Namespace: want.Name, Name: original.Name})
	}
	if err == nil {
		err = tracked.Apply(ctx, copiesIn(want.Name), original.In(want.Name))
	}
	switch o.retry = o.retry || err != nil; {
	case errors.Is(err, fleet.ErrNameTaken):
		o.add(original, v1alpha1.ReasonNameTaken, errOwn)
	case err != nil && !apierrors.IsConflict(err):
		o.add(original, v1alpha1.ReasonApplyFailed, err)
	}
	return err == nil || apierrors.IsConflict(err)
}

func (o *outcome) add(original *Original, reason string, cause error) {
	o.problems = append(o.problems, problemOf(original, reason, cause))
}

func reportsProblem(path tree.Path, tenant string) bool {
	return slices.ContainsFunc(path, func(candidate *v1alpha1.Tenant) bool {
		return candidate.Name == tenant && meta.IsStatusConditionFalse(candidate.Status.Conditions, v1alpha1.ConditionShared)
	})
}

// record replaces a namespace's problems, and has the tenants concerned report a change.
func (c *controller) record(site *site, namespace string, problems []problem) {
	slices.SortFunc(problems, problem.compare)
	site.mu.Lock()
	before := site.problems[namespace]
	if site.problems[namespace] = problems; len(problems) == 0 {
		delete(site.problems, namespace)
	}
	site.mu.Unlock()
	if !slices.Equal(before, problems) {
		for _, changed := range slices.Concat(before, problems) {
			c.touch(changed.tenant)
		}
	}
}

// namespaceChanged forgets the problems of a namespace that copyTo may not see again.
func (c *controller) namespaceChanged(member *fleet.Member, before, after *tree.Namespace) {
	if site := c.siteOf(member); site != nil && before != nil && (after == nil || after.Terminating || (before.Open() && !after.Open())) {
		c.record(site, before.Name, nil)
		site.retries.Forget(before.Name)
	}
}
