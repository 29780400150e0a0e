package budget

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// pass works out where the pool's room should be, and starts the writes that are safe now.
// Each of them brings another pass when it ends.
func (p *pool) pass(ctx context.Context) {
	for _, st := range p.stakes {
		st.used, st.held, st.target, st.next = amounts{}, amounts{}, amounts{}, amounts{}
		st.letBy(p.now)
	}
	for _, name := range slices.Sorted(maps.Keys(p.budgets)) {
		p.allocate(name)
	}
	settled := true
	for _, n := range p.nodes {
		settled = p.carryOut(ctx, n) && settled
	}
	k, top := p.keeper, p.nodes[0].tenant.Name
	if !settled || p.moving {
		k.ask(top, recheck)
	}
	state := k.pools[top]
	if !slices.ContainsFunc(p.stakes, (*stake).owesRoom) {
		state.drained = k.epoch
	}
	p.publish(&state)
	k.pools[top] = state
}

func (st *stake) owesRoom() bool {
	for name, held := range st.held {
		if held > max(st.target[name], st.used[name]) {
			return true
		}
	}
	return false
}

// letBy answers the requests that have room by now.
func (st *stake) letBy(now time.Time) {
	if st.account == nil {
		return
	}
	for _, c := range st.account.claims {
		if c.answer != nil && (!st.account.hasQuota() || st.account.admits(c.amounts)) {
			c.letBy(now)
		}
	}
}

func (p *pool) allocate(name corev1.ResourceName) {
	problem := Problem{Grain: unitOf(name).grain, Paused: p.connecting || p.unverified}
	for _, n := range p.budgets[name] {
		problem.Limits = append(problem.Limits, n.limits[name])
	}
	var stakes []*stake
	away := make([]int64, len(problem.Limits))
	for _, st := range p.stakes {
		if len(st.node.under[name]) == 0 {
			continue
		}
		stakes, problem.Holders = append(stakes, st), append(problem.Holders, st.holder(name, p.now))
		if st.cluster != nil {
			for _, b := range st.node.under[name] {
				away[b] = add(away[b], st.recorded[name])
			}
		}
	}

	used := problem.Sum(func(h *Holder) int64 { return h.Used })
	held := problem.Sum(func(h *Holder) int64 { return h.Held })
	taken := problem.Sum(func(h *Holder) int64 { return max(h.Used, h.Reserve) })
	for i, share := range Allocate(problem) {
		st, h := stakes[i], &problem.Holders[i]
		st.used[name], st.held[name], st.target[name], st.next[name] = h.Used, h.Held, share.Target, share.Next
		if st.account == nil {
			st.used[name] = h.Held
			continue
		}
		// lacking returns the innermost budget in which no moving of room makes a request fit, or -1.
		lacking := func(request int64) int {
			more := add(h.Used, request) - max(h.Used, h.Reserve)
			for _, b := range slices.Backward(h.Under) {
				if used[b] > problem.Limits[b] || (more > 0 && add(add(taken[b], away[b]), more) > problem.Limits[b]) {
					return b
				}
			}
			return -1
		}
		if name == v1alpha1.ResourceNamespaces {
			st.closeFor(p.budgets[name], len(h.Claims) > 0, lacking(1))
			continue
		}
		st.exposed = st.exposed || slices.ContainsFunc(h.Under, func(b int) bool {
			return held[b] > max(problem.Limits[b], add(used[b], away[b])) || (used[b] > problem.Limits[b] && h.Hard > 0)
		})
		st.account.claims = slices.DeleteFunc(st.account.claims, func(c *claim) bool {
			if c.answer == nil || c.amounts[name] == 0 {
				return false
			}
			b := lacking(c.amounts[name])
			if b >= 0 {
				c.answer <- shortfall(p.budgets[name][b], name, c.amounts[name], used[b], taken[b]-used[b], away[b])
			}
			return b >= 0
		})
	}
}

// shortfall begins as a quota's own refusal does, because tools go by those words.
func shortfall(n *node, name corev1.ResourceName, requested, used, reserved, away int64) error {
	parts := []string{show(name, used) + " is in use"}
	if reserved > 0 {
		parts = append(parts, show(name, reserved)+" is reserved by Spaces")
	}
	if away > 0 {
		parts = append(parts, show(name, away)+" is held in clusters that are out of reach")
	}
	return fmt.Errorf("exceeded quota: this needs %s %s, but tenant %q has a budget of %s, of which %s; free some, or %s",
		show(name, requested), name, n.tenant.Name, show(name, n.limits[name]), strings.Join(parts, " and "), askForMore(n.tenant))
}

// closeFor keeps a namespace that waits for a seat closed while a budget lacks one.
func (st *stake) closeFor(budgets []*node, waiting bool, lacking int) {
	closed := ""
	if waiting {
		st.used[v1alpha1.ResourceNamespaces] = 1
		if lacking < 0 {
			// The reason stands until the seat is given.
			return
		}
		n := budgets[lacking]
		closed = fmt.Sprintf("tenant %q has used up its budget of %d namespaces; delete one, or %s",
			n.tenant.Name, n.limits[v1alpha1.ResourceNamespaces], askForMore(n.tenant))
	}
	if closed != st.account.closed {
		st.account.closed = closed
		st.site.compile(st.namespace.Name)
	}
}
