package budget

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// A pool is the subtree of a tenant that has a budget and none above it, as one pass sees it. Room moves only within one.
type pool struct {
	keeper *keeper
	now    time.Time
	// nodes has parents before their children.
	nodes []*node
	// budgets has the tenants that limit each resource.
	budgets map[corev1.ResourceName][]*node
	stakes  []*stake
	// connecting is true while a cluster may hold more than is on record and is about to say so,
	// and unverified while one may and cannot.
	connecting, unverified bool
	// rolledBack is true while the hub's own quotas are from a snapshot, and may have gone to such a cluster since.
	rolledBack bool
	moving     bool
}

// A node is one tenant of a pool.
type node struct {
	tenant *v1alpha1.Tenant
	parent *node
	limits amounts
	// under has the budgets that bind the tenant, as indexes of the pool's, and limited its keys.
	under   map[corev1.ResourceName][]int
	limited []corev1.ResourceName
	stakes  []*stake
	leaving bool
}

// A stake is what a tenant holds in one cluster through one namespace, or by the hub's record alone.
type stake struct {
	node *node
	// cluster is nil for a subtree that is about to arrive, and for a stray.
	cluster *v1alpha1.Cluster
	// recorded is set for a stake that has no namespace.
	recorded amounts

	site      *site
	namespace *tree.Namespace
	account   *account
	// governed is true if the namespace is to be given room, and names are the resources that its quota should have.
	governed bool
	names    []corev1.ResourceName
	reserve  amounts
	refusals []refusal
	// recalling is true if it is to give up its spare room, for a rollback.
	recalling bool

	// The rest is the outcome of the pass.
	used, held, target, next amounts
	// exposed is true while more is held of a budget above than it allows.
	exposed bool
}

func (k *keeper) gather(t *tree.Tree, top *v1alpha1.Tenant, now time.Time) *pool {
	p := &pool{keeper: k, now: now, budgets: map[corev1.ResourceName][]*node{}}
	clusters := slices.SortedFunc(t.In[*v1alpha1.Cluster](""), func(a, b *v1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	for _, cluster := range clusters {
		if _, health := k.hub.Fleet.Member(cluster.Name); !k.sites[cluster.Name].ready() && t.Reaches(top.Name, cluster) {
			p.connecting = p.connecting || health.Connecting() || health.Connected()
			// A paused cluster has been given what this hub does not know of.
			p.unverified = p.unverified || health.Reason == v1alpha1.ReasonPaused
		}
	}
	p.unverified = p.unverified || len(k.roster.Awaited(t, top)) > 0
	p.rolledBack = p.unverified && k.roster.Behind()

	byName := map[string]*node{}
	for _, name := range t.Subtree(top.Name) {
		delete(k.due, name)
		path := t.Path(name)
		if path == nil {
			continue
		}
		n := p.addNode(path.Tenant(), byName[path.Tenant().Spec.Parent])
		byName[name] = n
		for _, cluster := range clusters {
			p.addStakes(t, n, cluster, path.MayUse(cluster))
		}
		p.stakes = append(p.stakes, n.stakes...)
	}
	p.addMoves(t, byName)
	p.addStrays(t, byName)
	// The oldest namespace is the first to be served.
	slices.SortStableFunc(p.stakes, func(a, b *stake) int {
		if a.namespace == nil || b.namespace == nil {
			return falseFirst(a.namespace != nil, b.namespace != nil)
		}
		return cmp.Or(a.namespace.Created.Compare(b.namespace.Created), cmp.Compare(a.namespace.Name, b.namespace.Name))
	})
	return p
}

func (p *pool) addNode(tenant *v1alpha1.Tenant, parent *node) *node {
	n := &node{tenant: tenant, parent: parent, limits: specified(tenant.Spec.Budget), under: map[corev1.ResourceName][]int{}}
	if parent != nil {
		maps.Copy(n.under, parent.under)
	}
	for name := range n.limits {
		n.under[name] = append(slices.Clone(n.under[name]), len(p.budgets[name]))
		p.budgets[name] = append(p.budgets[name], n)
	}
	n.limited = slices.Sorted(maps.Keys(n.under))
	p.nodes = append(p.nodes, n)
	return n
}

func (p *pool) addStakes(t *tree.Tree, n *node, cluster *v1alpha1.Cluster, mayUse bool) {
	var record entry
	if b := p.keeper.ledger.books[n.tenant.Name]; b != nil {
		record = b.remembered[cluster.Name]
	}
	s := p.keeper.sites[cluster.Name]
	if !s.ready() || cluster.DeletionTimestamp != nil {
		if record.held != nil {
			n.stakes = append(n.stakes, &stake{node: n, cluster: cluster, recorded: record.held})
			p.unverified = p.unverified || record.clusterUID != cluster.UID
		}
		return
	}

	unseen := maps.Clone(record.held)
	for _, namespace := range s.member.Namespaces.In(n.tenant.Name) {
		st := &stake{
			node: n, cluster: cluster, site: s, namespace: namespace, account: s.account(namespace.Name),
			governed: mayUse && !namespace.Terminating, names: quotaNames(n.limited, namespace),
			refusals: slices.DeleteFunc(s.refusals.In(namespace.Name), func(r refusal) bool { return !r.stands(p.now) }),
		}
		if owner := t.Get[*v1alpha1.Space](v1alpha1.HomeOf(n.tenant.Name), namespace.Name); owner != nil && space.Owns(owner, namespace) {
			st.reserve = specified(owner.Spec.Reserve)
		}
		st.recalling = p.rolledBack && s.member.IsHub() && !st.account.recalled
		st.account.expireClaims(p.now)
		n.stakes = append(n.stakes, st)
		for name := range unseen {
			unseen[name] = max(unseen[name]-st.holder(name, p.now).Held, 0)
		}
	}
	if left := lateWrites - p.now.Sub(s.loadedAt); left > 0 && unseen.exceeds(nil) {
		n.stakes = append(n.stakes, &stake{node: n, cluster: cluster, site: s, recorded: unseen})
	}
}

// holder is the stake as the allocator sees it.
func (st *stake) holder(name corev1.ResourceName, now time.Time) Holder {
	h := Holder{Under: st.node.under[name]}
	switch {
	case st.namespace == nil:
		h.Held, h.Fixed = st.recorded[name], true
	case name == v1alpha1.ResourceNamespaces:
		if h.Closed = true; st.seated() {
			h.Used, h.Hard, h.Held = 1, 1, 1
		} else if st.governed && !st.node.leaving {
			h.Claims = []int64{1}
		}
	default:
		st.describeQuota(&h, name, now)
	}
	return h
}

func (st *stake) seated() bool {
	return st.governed && (st.account.seated || st.namespace.Open() || st.namespace.Warn())
}

func (st *stake) describeQuota(h *Holder, name corev1.ResourceName, now time.Time) {
	a := st.account
	if a.hasQuota() && !st.namespace.Terminating {
		h.Hard = a.quota.hard(name)
	}
	// Objects with finalizers outlast the quota of a namespace that is being deleted.
	if a.hasQuota() || (a.quota != nil && len(st.names) > 0) {
		h.Used = a.quota.used[name]
	}
	if h.Held = max(h.Used, h.Hard, a.aim[name]); a.aim != nil {
		h.Hard = a.aim[name]
	}
	h.Fixed = st.namespace.Terminating || len(st.names) == 0 || st.site.stuck(now) || a.failing(now)
	h.Closed = !st.governed || a.closed != "" || st.recalling
	h.Busy = !a.mayRewrite(now, calmAfter)
	if h.Closed || st.namespace.Terminating || len(st.names) == 0 {
		return
	}

	if h.Reserve, h.Closed = st.reserve[name], st.node.leaving; h.Closed {
		return
	}
	// Those that were let by have their room already, so they come first.
	for _, waiting := range []bool{false, true} {
		for _, c := range a.claims {
			if c.amounts[name] > 0 && (c.answer != nil) == waiting {
				h.Claims = append(h.Claims, c.amounts[name])
			}
		}
	}
	for _, r := range st.refusals {
		if r.requested[name] > 0 {
			h.Wants = append(h.Wants, Want{r.requested[name], r.at.Unix()})
		}
	}
}
