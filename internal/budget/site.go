package budget

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/fleet"
)

const (
	parallelWrites = 16
	writeTimeout   = 10 * time.Second
	// stuckAfter is how long a cluster may leave every write unanswered before room is looked for elsewhere.
	stuckAfter = 750 * time.Millisecond
	// lateWrites is how long after connecting a write from an earlier connection is still reckoned with.
	lateWrites = 2 * time.Second
)

// A site is one connection to one cluster. The keeper's lock guards it.
type site struct {
	keeper *keeper
	member *fleet.Member
	ctx    context.Context

	// loadedAt is zero until every quota has been listed.
	loadedAt time.Time
	accounts map[string]*account
	refusals *fleet.Mirror[refusal, string]

	slots    chan struct{}
	writing  int
	answered time.Time
}

func (k *keeper) connect(ctx context.Context, member *fleet.Member) {
	s := &site{keeper: k, member: member, ctx: ctx, accounts: map[string]*account{}, slots: make(chan struct{}, parallelWrites)}
	s.refusals = &fleet.Mirror[refusal, string]{
		Object: &corev1.Event{}, Fields: "reason=FailedCreate",
		Trim:  refusalOf,
		Group: func(r refusal) string { return r.namespace },
		Changed: func(event fleet.Event[refusal]) {
			if event.After.namespace != "" {
				k.mu.Lock()
				defer k.mu.Unlock()
				s.ask(event.After.namespace, 0)
			}
		},
	}
	k.mu.Lock()
	k.sites[member.Name] = s
	k.mu.Unlock()

	go func() {
		s.load()
		k.askAll()
		<-ctx.Done()
		k.mu.Lock()
		if k.sites[member.Name] == s {
			delete(k.sites, member.Name)
		}
		k.mu.Unlock()
		k.askAll()
	}()
}

func (s *site) load() {
	quotas := &fleet.Mirror[*quota, struct{}]{
		Object: &corev1.ResourceQuota{}, Fields: "metadata.name=" + QuotaName, Trim: quotaOf, Changed: s.quotaChanged,
	}
	if s.start(quotas.Start) && s.start(s.refusals.Start) {
		s.dismissWitnesses()
		s.keeper.mu.Lock()
		defer s.keeper.mu.Unlock()
		s.loadedAt = time.Now()
	}
}

// start tries to fill a mirror until that works or the connection ends.
func (s *site) start(start func(context.Context, client.WithWatch) error) bool {
	return wait.PollUntilContextCancel(s.ctx, retryAfter, true, func(context.Context) (bool, error) {
		ctx, cancel := context.WithCancel(s.ctx)
		err := start(ctx, s.member.Client)
		if err != nil {
			cancel()
			log.FromContext(ctx).Error(err, "Budgets cannot be kept in this cluster")
		} else {
			context.AfterFunc(s.ctx, cancel)
		}
		return err == nil, nil
	}) == nil
}

func (s *site) ready() bool { return s != nil && !s.loadedAt.IsZero() && s.ctx.Err() == nil }

func (s *site) stuck(now time.Time) bool { return s.writing > 0 && now.Sub(s.answered) > stuckAfter }

func (s *site) account(namespace string) *account {
	if s.accounts[namespace] == nil {
		s.accounts[namespace] = &account{}
	}
	return s.accounts[namespace]
}

// ask asks for a pass over the budgets above a namespace.
func (s *site) ask(namespace string, delay time.Duration) {
	s.keeper.ask(s.member.Namespaces.Named(namespace).Tenant(), delay)
}

func (s *site) compile(namespace string) {
	s.member.EnqueuePrompt(fleet.Task{Kind: fleet.NamespaceTask, Name: namespace})
}

func (s *site) quotaChanged(event fleet.Event[*quota]) {
	s.keeper.mu.Lock()
	defer s.keeper.mu.Unlock()
	name := event.Key.Namespace
	a, delay := s.account(name), time.Duration(0)
	switch {
	case event.After != nil:
		a.watched = event.After.version
		awaited := !a.standing.settled || a.waiting() || a.prompted != a.raised || s.refusals.Count(name) > 0
		if !a.observe(event.After, time.Now()) && !awaited {
			delay = gatherUse
		}
	case s.member.Namespaces.Named(name) == nil:
		delete(s.accounts, name)
	case a.quota != nil && a.quota.uid == event.Before.uid:
		a.gone, a.standing = true, standing{}
	}
	// Only the namespace's task knows that a namespace outside the tree should have no quota.
	if event.Before == nil || event.After == nil {
		s.member.Enqueue(fleet.Task{Kind: fleet.NamespaceTask, Name: name})
	}
	s.ask(name, delay)
}

// write changes a quota in the background, so that a slow cluster holds up no other.
// Until the outcome is known, the account holds both its old limits and the new.
func (s *site) write(namespace string, a *account, how change, hard amounts) {
	now, from := time.Now(), a.quota
	if s.writing++; s.writing == 1 {
		s.answered = now
	}
	if a.aim, a.how = hard, how; how == adjust && hard.exceeds(from.status) && hard.exceeds(from.spec) {
		// A loan is about to be used.
		a.charged = now
	}
	justCharged := now.Sub(a.charged) < witnessFor
	go func() {
		s.slots <- struct{}{}
		result, err := s.change(namespace, from, how, hard, justCharged)
		<-s.slots
		// A hub that is restored to before this would have the wrong record.
		s.member.Wrote(fleet.Task{Kind: fleet.NamespaceTask, Name: namespace})

		s.keeper.mu.Lock()
		defer s.keeper.mu.Unlock()
		now := time.Now()
		s.writing--
		s.answered = now
		a.wrote(from, result, err, now)
		if errors.Is(err, errLagging) {
			a.rewriteAt = now.Add(calmAfter)
		} else if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && s.ctx.Err() == nil {
			a.failure, a.retryAt = fmt.Errorf("writing ResourceQuota %s: %w", QuotaName, err), now.Add(retryAfter)
			if how == rewrite {
				a.rewriteAt = now.Add(refreezeAfter)
			}
			if !apierrors.IsNotFound(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
				log.FromContext(s.ctx).Error(err, "Writing a quota failed", "namespace", namespace)
			}
		}
		s.ask(namespace, 0)
	}()
}

// change makes the writes that a change takes, and returns as writeForCertain does.
func (s *site) change(namespace string, from *quota, how change, hard amounts, justCharged bool) (*quota, error) {
	if how != rewrite {
		return s.writeForCertain(namespace, from, how, hard)
	}
	if justCharged {
		// The freeze is conditional on this version, so no charge comes in between.
		if err := s.witness(namespace, from); err != nil {
			return from, err
		}
	}
	nothing := amounts{recounting: 0}
	for name := range hard {
		nothing[name] = 0
	}
	frozen, err := s.writeForCertain(namespace, from, adjust, nothing)
	if err != nil {
		return frozen, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	result, err := frozen.write(ctx, s.member.Client, namespace, rewrite, hard)
	if err != nil {
		// No count will thaw it. A new version also keeps a write that went unanswered from landing later.
		result, _ = s.writeForCertain(namespace, frozen, adjust, hard)
	}
	return result, err
}

// writeForCertain returns the quota, or nil if there is none, once no try can still take effect. Every try is
// conditional on one version, so that is when one has been answered. It gives up only with the connection.
func (s *site) writeForCertain(namespace string, from *quota, how change, hard amounts) (result *quota, failure error) {
	result = from
	_ = wait.PollUntilContextCancel(s.ctx, stuckAfter, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		written, err := from.write(ctx, s.member.Client, namespace, how, hard)
		if failure = err; err == nil {
			result = written
			return true, nil
		}
		if !refused(err) {
			return false, nil
		}
		live := &corev1.ResourceQuota{}
		switch err := s.member.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: QuotaName}, live); {
		case err == nil:
			result = quotaOf(live)
		case apierrors.IsNotFound(err):
			result = nil
		default:
			return false, nil
		}
		return true, nil
	})
	return result, failure
}
