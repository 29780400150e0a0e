package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

const unset = "(not set)"

// holdings gathers the tenants that gain or lose each cluster or domain.
type holdings map[[2]string][]string

func (h holdings) add(tenant string, effect Effect, names []string) {
	for _, name := range names {
		key := [2]string{name, string(effect)}
		h[key] = append(h[key], tenant)
	}
}

func (h holdings) sorted() (all []Holding) {
	for _, key := range sortedPairs(h) {
		all = append(all, Holding{Effect(key[1]), key[0], h[key]})
	}
	return all
}

// compareTenants finds the changes in what tenants inherit.
func (p *planner) compareTenants() {
	clusters, domains, settings := holdings{}, holdings{}, map[[3]string][]string{}
	for _, tenant := range sets.List(p.tenants) {
		before, after := p.before.Path(tenant), p.after.Path(tenant)
		domains.add(tenant, Reserves, sets.List(held(after).Difference(held(before))))
		if p.before.Tenant(tenant) == nil || p.after.Tenant(tenant) == nil {
			continue
		}
		had, has := sets.New(p.before.ClusterNames(before.MayUse)...), sets.New(p.after.ClusterNames(after.MayUse)...)
		clusters.add(tenant, Gains, has.Difference(had).UnsortedList())
		clusters.add(tenant, Loses, had.Difference(has).UnsortedList())
		if before == nil || after == nil {
			continue
		}
		domains.add(tenant, Gains, domain.Beyond(domain.Of(after), domain.Of(before)))
		domains.add(tenant, Loses, domain.Beyond(domain.Of(before), domain.Of(after)))

		was, will := settingsOf(p.before, before), settingsOf(p.after, after)
		for field := range sets.KeySet(was).Union(sets.KeySet(will)) {
			if key := [3]string{field, cmp.Or(was[field], unset), cmp.Or(will[field], unset)}; key[1] != key[2] {
				settings[key] = append(settings[key], tenant)
			}
		}
	}
	p.plan.Clusters, p.plan.Domains = clusters.sorted(), domains.sorted()
	for _, key := range slices.SortedFunc(maps.Keys(settings), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		p.plan.Settings = append(p.plan.Settings, Setting{key[0], key[1], key[2], settings[key]})
	}
}

// held returns the domains that are closed to all outside a tenant's subtree.
func held(path tree.Path) sets.Set[string] {
	if path == nil || path.Tenant().Spec.Domains == nil {
		return nil
	}
	return sets.New(domain.Of(path)...)
}

// settingsOf words the rules that hold for a tenant, by their fields.
func settingsOf(t *tree.Tree, path tree.Path) map[string]string {
	list := func(values []string) string { return cmp.Or(strings.Join(distinct(values), ", "), "none") }
	reach := network.OfTenant(t, path)
	var guardrails []string
	for _, tenant := range path {
		for guardrail := range t.InHome[*v1alpha1.Guardrail](tenant.Name) {
			guardrails = append(guardrails, tenant.Name+"/"+guardrail.Name)
		}
	}
	settings := map[string]string{
		"network.isolation": string(reach.Isolation), "network.allowFrom": list(network.Names(reach.AllowFrom)), "Guardrails": list(guardrails),
	}
	for _, rule := range confine.InForce(path) {
		settings[rule.Field] = list(rule.Values)
	}
	return settings
}
