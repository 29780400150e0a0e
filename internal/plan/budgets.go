package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/desired"
)

// findPassedBudgets looks at the budgets that the change lowers or adds to. One that is passed already, and that it
// leaves alone, is no finding.
func (p *planner) findPassedBudgets(ctx context.Context) {
	strained, census := p.strainedBudgets(), p.newTally()
	for _, tenant := range slices.Sorted(maps.Keys(strained)) {
		limits, subtree := budget.Read(p.after.Tenant(tenant).Spec.Budget), p.after.Subtree(tenant)
		var reserved corev1.ResourceList
		for _, below := range subtree {
			reserved = quota.Add(reserved, budget.Reserved(p.after, below, p))
		}
		for _, name := range sets.List(strained[tenant]) {
			found := Budget{Tenant: tenant, Resource: name, Limit: limits[name], Used: census.used(ctx, subtree, name), Reserved: reserved[name]}
			if found.Used.Cmp(found.Limit) > 0 || found.Reserved.Cmp(found.Limit) > 0 {
				p.plan.Budgets = append(p.plan.Budgets, found)
			}
		}
	}
}

func (p *planner) strainedBudgets() map[string]sets.Set[corev1.ResourceName] {
	strained := map[string]sets.Set[corev1.ResourceName]{}
	strain := func(tenant *v1alpha1.Tenant, by func(name corev1.ResourceName, limit resource.Quantity) bool) {
		for name, limit := range budget.Read(tenant.Spec.Budget) {
			if p.sees(tenant.Name) && by(name, limit) {
				if strained[tenant.Name] == nil {
					strained[tenant.Name] = sets.New[corev1.ResourceName]()
				}
				strained[tenant.Name].Insert(name)
			}
		}
	}
	for before, after := range p.editsOf[*v1alpha1.Tenant]() {
		if after != nil && p.after.Path(after.Name) != nil {
			strain(after, func(name corev1.ResourceName, limit resource.Quantity) bool {
				if before == nil {
					return true
				}
				had, limited := budget.Read(before.Spec.Budget)[name]
				return !limited || limit.Cmp(had) < 0
			})
		}
	}
	for _, o := range p.outcomes {
		if o.will.Fate != desired.Governed {
			continue
		}
		for _, ancestor := range o.will.Path {
			arrives := !o.was.Path.Contains(ancestor.Name)
			if !arrives && o.was.Space == o.will.Space && o.was.Existing == o.will.Existing {
				continue
			}
			bringsUse := o.will.Existing != nil && !o.will.Existing.Warn() && (arrives || o.was.Existing.Warn())
			strain(ancestor, func(name corev1.ResourceName, _ resource.Quantity) bool {
				if name == v1alpha1.ResourceNamespaces {
					return arrives
				}
				had, has := reserveOf(o.was)[name], reserveOf(o.will)[name]
				return bringsUse || has.Cmp(had) > 0 || (arrives && !has.IsZero())
			})
		}
	}
	return strained
}

func reserveOf(want *desired.Namespace) corev1.ResourceList {
	if want.Space == nil {
		return nil
	}
	return budget.Read(want.Space.Spec.Reserve)
}

// A tally works out use after the change. It goes by what the manager reports wherever that still holds,
// and counts objects only in the rest.
type tally struct {
	*planner

	// governed counts the namespaces of each tenant that the change reaches.
	governed map[string]int64
	// reshaped are the tenants whose reported use covers other namespaces than will count.
	reshaped sets.Set[string]
	deleted  sets.Set[Place]
}

func (p *planner) newTally() tally {
	t := tally{p, map[string]int64{}, sets.New[string](), sets.New[Place]()}
	for _, o := range p.outcomes {
		switch o.will.Fate {
		case desired.Governed:
			t.governed[tenantOf(o.will)]++
		case desired.Deleted:
			t.deleted.Insert(o.Place)
		}
		if o.was.Existing != nil && (o.will.Fate == desired.Deleted || o.was.Existing != o.will.Existing || o.will.Cluster == nil) {
			t.reshaped.Insert(tenantOf(o.was), tenantOf(o.will))
		}
	}
	return t
}

func (t tally) used(ctx context.Context, subtree []string, name corev1.ResourceName) resource.Quantity {
	// The first term sets how the sum is written.
	total := budget.Charged(name, nil)[name]
	uncounted := map[string][]string{}
	for _, tenant := range subtree {
		if name == v1alpha1.ResourceNamespaces && t.tenants.Has(tenant) {
			total.Add(*resource.NewQuantity(t.governed[tenant], resource.DecimalSI))
		} else if own, known := t.reported(tenant, name); known && !t.reshaped.Has(tenant) {
			total.Add(own)
		} else {
			t.gather(uncounted, tenant, name)
		}
	}
	for cluster, namespaces := range uncounted {
		total.Add(t.count(ctx, cluster, distinct(namespaces), name))
	}
	return total
}

// reported returns what a tenant's own namespaces use: its subtree's use, less that of its children's.
func (t tally) reported(tenant string, name corev1.ResourceName) (own resource.Quantity, known bool) {
	ofSubtree := func(tenant string) (resource.Quantity, bool) {
		if stored := t.before.Tenant(tenant); stored != nil {
			for _, use := range stored.Status.Budget {
				if use.Resource == name {
					return use.Used.DeepCopy(), true
				}
			}
		}
		return resource.Quantity{}, false
	}
	own, known = ofSubtree(tenant)
	for _, child := range t.before.Children(tenant) {
		used, _ := ofSubtree(child)
		own.Sub(used)
	}
	return own, known
}

// gather adds a tenant's namespaces that count against a budget to those of their clusters.
func (t tally) gather(byCluster map[string][]string, tenant string, name corev1.ResourceName) {
	path := t.after.Path(tenant)
	for _, cluster := range t.after.Clusters() {
		for _, namespace := range t.Of(cluster.Name, tenant) {
			counts := !namespace.Warn()
			if name == v1alpha1.ResourceNamespaces {
				counts = path.MayUse(cluster)
			}
			if counts && !namespace.Terminating && !t.deleted.Has(Place{cluster.Name, namespace.Name}) {
				byCluster[cluster.Name] = append(byCluster[cluster.Name], namespace.Name)
			}
		}
	}
}

func (t tally) count(ctx context.Context, cluster string, namespaces []string, name corev1.ResourceName) (none resource.Quantity) {
	if name == v1alpha1.ResourceNamespaces {
		return *resource.NewQuantity(int64(len(namespaces)), resource.DecimalSI)
	}
	kind, countable := budget.CountedFrom(name)
	if !countable {
		t.uncheckedf("the use of %s, which only a quota counts", name)
		return none
	}
	what := fmt.Sprintf("the %s that count against budgets", kind)
	list, typed := map[string]client.ObjectList{
		"pods": &corev1.PodList{}, "persistentvolumeclaims": &corev1.PersistentVolumeClaimList{}, "services": &corev1.ServiceList{},
	}[kind.String()]
	if !typed {
		c := t.connect(cluster, what)
		if c == nil {
			return none
		}
		served, err := c.RESTMapper().KindFor(kind.WithVersion(""))
		if err != nil {
			if !meta.IsNoMatchError(err) {
				t.uncheckedf("%s in cluster %s: %v", what, cluster, err)
			}
			return none
		}
		list = metadataOf(served)
	}
	return budget.Charged(name, t.list(ctx, cluster, what, list, namespaces))[name]
}
