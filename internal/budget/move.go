package budget

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// moveLasts is how long room is kept for a move that the API server may still refuse.
const moveLasts = 2 * settleWithin

// A move is a change of parent that is at the door. Until it is stored, the subtree gives up its spare room,
// and the budgets that it will come under keep room for the rest. So none of them is passed by the move itself,
// unless by what is in use.
type move struct {
	to      string
	expires time.Time
}

// prepareMove returns when the quotas are ready for a move, or have had their time.
func (k *keeper) prepareMove(ctx context.Context, tenant, to string) {
	var tops []string
	epoch := k.hub.Read(func(t *tree.Tree) uint64 {
		from := t.Path(tenant)
		if !slices.ContainsFunc(t.Path(to), func(above *v1alpha1.Tenant) bool { return hasBudget(above) && !from.Contains(above.Name) }) {
			return 0
		}
		for _, name := range append(t.Subtree(tenant), to) {
			if top := topOf(t.Path(name)); top != nil && !slices.Contains(tops, top.Name) {
				tops = append(tops, top.Name)
			}
		}
		k.mu.Lock()
		k.moves[tenant] = move{to, time.Now().Add(moveLasts)}
		k.mu.Unlock()
		return k.treeChanged(tops...)
	})

	ctx, cancel := context.WithTimeout(ctx, settleWithin)
	defer cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	for ctx.Err() == nil && slices.ContainsFunc(tops, func(top string) bool { return k.pools[top].drained < epoch }) {
		k.awaitPass(ctx)
	}
}

// addMoves marks the subtrees that are about to leave, and adds a stake for each that is about to arrive.
func (p *pool) addMoves(t *tree.Tree, nodes map[string]*node) {
	k := p.keeper
	for tenant, m := range k.moves {
		if p.now.After(m.expires) {
			delete(k.moves, tenant)
			continue
		}
		held := amounts{}
		for _, name := range t.Subtree(tenant) {
			if n := nodes[name]; n != nil {
				n.leaving, p.moving = true, true
			}
			if b := k.ledger.books[name]; b != nil {
				for _, e := range b.remembered {
					held.add(e.held)
				}
			}
		}
		if to := nodes[m.to]; to != nil {
			from, arriving := t.Path(tenant), &node{under: map[corev1.ResourceName][]int{}}
			for name, budgets := range to.under {
				arriving.under[name] = slices.DeleteFunc(slices.Clone(budgets), func(b int) bool { return from.Contains(p.budgets[name][b].tenant.Name) })
			}
			p.stakes, p.moving = append(p.stakes, &stake{node: arriving, recorded: held}), true
		}
	}
}
