package budget

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

const (
	// calmAfter is how long after a charge the quota controller has usually seen the object. A witness makes sure.
	calmAfter = time.Second
	// followAfter is the same for making a loan last, which nobody waits for.
	followAfter = 3 * time.Second
	// thawAfter is how long a frozen quota waits for a count that may never have been caused.
	thawAfter = 5 * time.Second
	// countWithin is the same for one that is sure to come. A count that comes after the thaw forgets the charges that
	// are in flight then, which lets a burst pass the budget.
	countWithin = 30 * time.Second
	// shareWithin is how long a new namespace goes without a quota while its share is on the way.
	shareWithin = time.Second
	// retryAfter follows a write that was refused.
	retryAfter = time.Second
	// refreezeAfter follows a rewrite that failed, since each try stops the namespace for a moment.
	refreezeAfter = 30 * time.Second
)

// An account is all that the manager knows of one namespace's part in budgets. The keeper's lock guards it.
type account struct {
	// quota is nil until there is one. When it is deleted, gone is set and its use goes on counting.
	quota *quota
	gone  bool
	// watched is the last version that the watch brought, raised the last in which a limit went up,
	// and prompted the last of those that ReplicaSets were told of.
	watched, raised, prompted string
	// charged is when use last rose, or zero if it has been counted since.
	charged, raisedAt time.Time
	// thawAt is when a frozen quota stops waiting for its count.
	thawAt time.Time
	// doubtful is true if use may be too high until the next count. When a raise comes between an API server's tries
	// at a batch of charges, it charges for requests that it has already refused.
	doubtful bool

	// aim is the limits that are being written, or nil, and how is the way in which they are.
	aim     amounts
	how     change
	failure error
	// No write is tried before retryAt, and no rewrite before rewriteAt.
	retryAt, rewriteAt time.Time

	claims []*claim
	// prepared are the resources that the namespace has its defaults for, and so may have a quota on.
	prepared []corev1.ResourceName
	// seated is true once a budget of namespaces counts this one. Until then, closed may say why it does not.
	seated bool
	closed string
	// recalled is true once it has given up its spare room after a rollback. It keeps the rest, so that its pods can be replaced.
	recalled bool

	standing standing
}

// standing is what the last pass found of an account, for the namespace's task to wait on.
type standing struct {
	// namespace and epoch say what that pass saw.
	namespace *tree.Namespace
	epoch     uint64
	// inForce is true if the namespace cannot take a budget past its limit, and settled if it also has its share.
	inForce, settled bool
	unsettledSince   time.Time
	// overdue is true if the task has stopped waiting, and is to run again.
	overdue bool
}

// A claim is a request that the webhook has seen, and that the quota has yet to be charged for.
type claim struct {
	amounts amounts
	// answer gets nil or a refusal. It is nil itself once the request has gone on.
	answer chan error
	// lasts is how long the claim keeps its room from then, and expires is when that ends.
	lasts   time.Duration
	expires time.Time
}

func (c *claim) letBy(now time.Time) {
	if c.answer != nil {
		c.answer <- nil
	}
	c.answer, c.expires = nil, now.Add(c.lasts)
}

func (a *account) hasQuota() bool { return a.quota != nil && !a.gone }

func (a *account) failing(now time.Time) bool { return now.Before(a.retryAt) }

// observe takes in a version of the quota, and reports whether more than its use has changed.
func (a *account) observe(q *quota, now time.Time) (limitsChanged bool) {
	before := a.quota
	if before != nil && !fleet.Newer(q.version, before.version) {
		return false
	}
	a.quota, a.gone = q, false
	if q.frozen() && (before == nil || !before.frozen()) {
		a.thawAt, a.doubtful = now.Add(thawAfter), false
	}
	if before == nil || before.uid != q.uid {
		// Nothing is known of the charges to a quota that was there before the manager looked.
		if len(q.status) > 0 {
			a.charged = now
		}
		return true
	}

	if q.status.exceeds(before.status) {
		a.raised, a.raisedAt = q.version, now
	}
	rose := false
	for name, was := range before.used {
		if rise := q.used[name] - was; rise > 0 {
			rose = true
			a.redeem(name, rise)
		}
	}
	if rose {
		a.charged, a.doubtful = now, a.doubtful || now.Sub(a.raisedAt) < calmAfter
	} else if before.used.exceeds(q.used) {
		a.charged = time.Time{}
	}
	return !maps.Equal(before.spec, q.spec) || !maps.Equal(before.status, q.status) || len(before.used) != len(q.used) || !q.labelled
}

// wrote takes in the outcome of a write that began at one version of the quota. The result is nil if there is none.
func (a *account) wrote(from, result *quota, err error, now time.Time) {
	if result != nil {
		a.observe(result, now)
	} else if a.quota == from {
		a.gone = true
	}
	if a.how == rewrite && err == nil {
		a.thawAt = now.Add(countWithin)
	}
	a.aim, a.how, a.failure = nil, noChange, nil
}

// redeem takes a charge off the claims that were let by, the oldest first.
func (a *account) redeem(name corev1.ResourceName, charge int64) {
	for _, c := range a.claims {
		if part := min(charge, c.amounts[name]); c.answer == nil && part > 0 {
			c.amounts[name] -= part
			charge -= part
		}
	}
}

func (a *account) expireClaims(now time.Time) {
	a.claims = slices.DeleteFunc(a.claims, func(c *claim) bool {
		return c.answer == nil && (now.After(c.expires) || !c.amounts.exceeds(nil))
	})
}

// admits reports whether the API server would take a request now, beside those that were let by before it.
func (a *account) admits(request amounts) bool {
	q := a.quota
	// The API server's cache of quotas is no further behind than the manager's watch, as a rule.
	if q.frozen() || a.how == rewrite || (a.raised != "" && fleet.Newer(a.raised, a.watched)) {
		return false
	}
	for name, level := range request {
		level = add(level, q.used[name])
		for _, c := range a.claims {
			if c.answer == nil {
				level = add(level, c.amounts[name])
			}
		}
		if level > q.status[name] || (a.aim != nil && level > a.aim[name]) {
			return false
		}
	}
	return true
}

// mayRewrite reports whether the quota's lasting limits can be written now.
func (a *account) mayRewrite(now time.Time, calmFor time.Duration) bool {
	return a.calm(now, calmFor) && !now.Before(a.rewriteAt)
}

// calm reports whether every object that was charged for has had this long to be seen.
func (a *account) calm(now time.Time, after time.Duration) bool {
	return now.Sub(a.charged) >= after && !slices.ContainsFunc(a.claims, func(c *claim) bool { return c.answer == nil })
}

// step chooses the write that brings the quota nearer to these limits, if there is one for now.
// In a hurry, a raise does not wait for a count.
func (a *account) step(next amounts, hurry bool, now time.Time) change {
	q := a.quota
	switch {
	case a.aim != nil || len(next) == 0 || a.failing(now):
		return noChange
	case !a.hasQuota():
		return create
	case q.scoped && q.labelled:
		return remove
	case q.scoped:
		// This drops its finalizers, and the label keeps tenants from adding any.
		return adjust
	case len(q.status) == 0 && len(q.spec) > 0:
		return noChange
	case q.frozen() && now.Before(a.thawAt):
		return noChange
	case q.frozen() || len(q.seeded()) > len(q.used) || !q.labelled:
		return adjust
	}

	after := calmAfter
	if !q.spec.exceeds(next) && len(q.spec) == len(next) {
		after = followAfter
	}
	switch {
	case (a.doubtful || !maps.Equal(q.spec, next)) && a.mayRewrite(now, after) && (!hurry || !next.exceeds(q.status)):
		return rewrite
	case !maps.Equal(q.status, next):
		return adjust
	default:
		return noChange
	}
}

// waiting reports whether a request waits in the webhook for this account's room.
func (a *account) waiting() bool {
	return slices.ContainsFunc(a.claims, func(c *claim) bool { return c.answer != nil })
}
