package budget

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// carryOut starts the writes for one tenant's own namespaces, and reports whether none is left to start later.
// What a cluster is given is on the hub's record first.
func (p *pool) carryOut(ctx context.Context, n *node) (done bool) {
	b := p.keeper.ledger.book(n.tenant.Name)
	record := n.record(b)
	done = true
	covered := map[string]bool{}
	for _, st := range n.stakes {
		cluster := st.cluster.Name
		if _, ok := covered[cluster]; !ok && st.site != nil {
			covered[cluster] = b.covers(cluster, record[cluster])
		}
		if st.account != nil {
			done = st.carryOut(covered[cluster], p.now) && done
		} else if st.site != nil {
			done = false
		}
	}
	// Room on its way between two of the tenant's namespaces is not worth taking off the record.
	moving := slices.ContainsFunc(n.stakes, func(st *stake) bool { return st.target.exceeds(st.next) })
	if !moving || slices.Contains(slices.Collect(maps.Values(covered)), false) {
		p.keeper.ledger.record(ctx, n.tenant.Name, record)
	}
	return done
}

// record is what the tenant holds in each cluster once this pass's raises are made.
func (n *node) record(b *book) entries {
	record := entries{}
	for _, st := range n.stakes {
		cluster := st.cluster.Name
		if st.site == nil {
			record[cluster] = b.remembered[cluster]
			continue
		}
		for name, held := range st.held {
			if held = max(held, st.next[name]); held > 0 {
				if record[cluster].held == nil {
					record[cluster] = entry{st.cluster.UID, amounts{}}
				}
				record[cluster].held[name] = add(record[cluster].held[name], held)
			}
		}
	}
	return record
}

func (st *stake) carryOut(covered bool, now time.Time) (done bool) {
	a := st.account
	inForce := st.seat(covered)
	st.prompt()
	next, target := st.limits(covered, now)
	if how := a.step(next, len(a.claims)+len(st.refusals) > 0, now); how != noChange {
		st.site.write(st.namespace.Name, a, how, next)
	}

	settled, done := inForce, len(a.claims) == 0 && a.calm(now, calmAfter)
	if len(target) > 0 || (len(st.names) > 0 && st.governed) {
		q := a.quota
		inForce = inForce && a.hasQuota() && !q.scoped && !st.exposed && !slices.ContainsFunc(st.names, func(name corev1.ResourceName) bool {
			return !q.spec.has(name) || !q.status.has(name) || !q.used.has(name)
		})
		settled = inForce && a.aim == nil && maps.Equal(q.status, target) && !q.spec.exceeds(target)
		done = done && settled && maps.Equal(q.spec, target) && !a.doubtful && !a.failing(now)
	}
	a.recalled = a.recalled || (st.recalling && settled)
	st.stand(inForce, settled, now)
	return done
}

// seat lets the namespace open if the budgets of namespaces have room for it, and reports whether that is decided.
func (st *stake) seat(covered bool) (decided bool) {
	a := st.account
	if _, counted := st.node.under[v1alpha1.ResourceNamespaces]; !counted || !st.governed {
		a.seated, a.closed = false, ""
		return true
	}
	if !st.seated() && covered && st.next[v1alpha1.ResourceNamespaces] > 0 {
		a.seated, a.closed = true, ""
		st.site.compile(st.namespace.Name)
	}
	return st.seated() || a.closed != ""
}

// limits returns what may be written to the quota now, and what it should come to.
func (st *stake) limits(covered bool, now time.Time) (next, target amounts) {
	if st.namespace.Terminating {
		return nil, nil
	}
	a := st.account
	next, target = amounts{}, amounts{}
	for _, name := range st.names {
		switch limited := a.hasQuota() && a.quota.spec.has(name); {
		case limited && a.quota.used.has(name):
			if next[name], target[name] = st.next[name], st.target[name]; !covered {
				next[name] = min(next[name], a.quota.hard(name))
			}
		case limited || (st.governed && slices.Contains(a.prepared, name)):
			// Its share waits until its use is counted.
			next[name], target[name] = 0, st.target[name]
		}
	}
	// A closed namespace can wait for its share and get a quota that has it, which saves a freeze, a rewrite and a count.
	if a.quota == nil && !st.namespace.Open() && now.Sub(a.standing.unsettledSince) < shareWithin {
		for name := range target {
			if !covered || st.next[name] < target[name] {
				return nil, target
			}
		}
		return target, target
	}
	return next, target
}

func (st *stake) stand(inForce, settled bool, now time.Time) {
	s := &st.account.standing
	if s.settled || s.unsettledSince.IsZero() {
		s.unsettledSince = now
	}
	s.namespace, s.epoch, s.inForce, s.settled = st.namespace, st.site.keeper.epoch, inForce, settled
	if s.overdue && inForce {
		s.overdue = false
		st.site.compile(st.namespace.Name)
	}
}
