package budget

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// reportEvery is the least time between two writes of use to one Tenant.
const reportEvery = 2 * time.Second

// A report is a Tenant's status as of the last publishing. It holds no figure of use from outside the tenant's
// subtree, so one change of use is written only to the ancestors of its namespace.
type report struct {
	Uses      []v1alpha1.BudgetUse
	Condition metav1.Condition
}

// A tally is a subtree's use.
type tally struct {
	total     amounts
	byCluster map[string]amounts
}

func (p *pool) publish(state *poolState) {
	k, top := p.keeper, p.nodes[0].tenant.Name
	if left := reportEvery - p.now.Sub(state.reportedAt); left > 0 {
		k.ask(top, left)
		return
	}
	if p.connecting {
		return
	}
	tallies, unreachable := p.tally()
	for _, n := range p.nodes {
		r := report{Condition: overBudget(n, tallies)}
		for _, name := range n.limited {
			r.Uses = append(r.Uses, p.use(n, name, tallies, unreachable))
		}
		if name := n.tenant.Name; !apiequality.Semantic.DeepEqual(r, k.reports[name]) {
			k.reports[name], state.reportedAt = r, p.now
			k.hub.Touch[*v1alpha1.Tenant](client.ObjectKey{Name: name})
		}
	}
}

func (p *pool) tally() (map[*node]tally, sets.Set[string]) {
	tallies, unreachable := map[*node]tally{}, sets.New[string]()
	count := func(n *node, cluster string, used amounts) {
		if tallies[n].byCluster[cluster] == nil {
			tallies[n].byCluster[cluster] = amounts{}
		}
		tallies[n].total.add(used)
		tallies[n].byCluster[cluster].add(used)
	}
	for _, n := range p.nodes {
		tallies[n] = tally{amounts{}, map[string]amounts{}}
	}
	for _, n := range slices.Backward(p.nodes) {
		for _, st := range n.stakes {
			if st.site == nil {
				unreachable.Insert(st.cluster.Name)
			}
			if st.site == nil || st.namespace != nil {
				count(n, st.cluster.Name, st.used)
			}
		}
		if n.parent != nil {
			for cluster, used := range tallies[n].byCluster {
				count(n.parent, cluster, used)
			}
		}
	}
	return tallies, unreachable
}

func (p *pool) use(n *node, name corev1.ResourceName, tallies map[*node]tally, unreachable sets.Set[string]) v1alpha1.BudgetUse {
	u := unitOf(name)
	left := func(n *node) int64 { return n.limits[name] - tallies[n].total[name] }
	tightest := p.budgets[name][n.under[name][0]]
	for _, b := range n.under[name] {
		if inner := p.budgets[name][b]; left(inner) <= left(tightest) {
			tightest = inner
		}
	}
	use := v1alpha1.BudgetUse{
		Resource: name, Used: u.quantity(tallies[n].total[name]),
		Tightest: v1alpha1.TightestBudget{Tenant: tightest.tenant.Name, Limit: u.quantity(tightest.limits[name])},
	}
	if n.limits.has(name) {
		use.Limit = new(u.quantity(n.limits[name]))
	}
	for _, cluster := range slices.Sorted(maps.Keys(tallies[n].byCluster)) {
		if used := tallies[n].byCluster[cluster][name]; used > 0 {
			use.Clusters = append(use.Clusters, v1alpha1.ClusterUse{Name: cluster, Used: u.quantity(used), Unreachable: unreachable.Has(cluster)})
		}
	}
	return use
}

func overBudget(n *node, tallies map[*node]tally) metav1.Condition {
	for at := n; at != nil; at = at.parent {
		var names, figures []string
		for _, name := range at.limited {
			if used := tallies[at].total[name]; at.limits.has(name) && used > at.limits[name] {
				names = append(names, string(name))
				figures = append(figures, fmt.Sprintf("%s %s of a budget of %s", show(name, used), name, show(name, at.limits[name])))
			}
		}
		const outcome = "; nothing is evicted, and no more is admitted until use is back within it"
		switch {
		case len(names) == 0:
		case at == n:
			return condition(metav1.ConditionTrue, v1alpha1.ReasonOverBudget, "the subtree uses "+prose.List(figures)+outcome)
		default:
			return condition(metav1.ConditionTrue, v1alpha1.ReasonAncestorOverBudget,
				fmt.Sprintf("tenant %q is over its budget of %s%s", at.tenant.Name, prose.List(names), outcome))
		}
	}
	return condition(metav1.ConditionFalse, v1alpha1.ReasonWithinBudget, "use is within every budget")
}

func condition(status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: v1alpha1.ConditionOverBudget, Status: status, Reason: reason, Message: message}
}

// setStatus leaves the last manager's word until this one has its own.
func (k *keeper) setStatus(_ context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
	if !k.hub.Read(func(t *tree.Tree) bool { return topOf(t.Path(tenant.Name)) != nil }) {
		tenant.Status.Budget = nil
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionOverBudget)
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if r, ok := k.reports[tenant.Name]; ok {
		tenant.Status.BudgetStatus = *(&v1alpha1.BudgetStatus{Budget: r.Uses}).DeepCopy()
		meta.SetStatusCondition(&tenant.Status.Conditions, r.Condition)
	}
	return nil
}
