package budget

import (
	"slices"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// A stray is a namespace whose tenant is missing or hangs from nothing, as in the middle of a restore. It keeps its
// quota and takes pods, so it goes on counting under the ancestors that its labels name.

// noteStrays is called for each tenant that is due, before any pass.
func (k *keeper) noteStrays(t *tree.Tree, tenant string) {
	var ancestors []string
	if t.Path(tenant) == nil {
		for _, s := range k.sites {
			for _, namespace := range s.member.Namespaces.In(tenant) {
				ancestors = append(ancestors, ancestorsOf(namespace)...)
			}
		}
	}
	slices.Sort(ancestors)
	ancestors = slices.Compact(ancestors)
	for _, ancestor := range slices.Concat(k.strays[tenant], ancestors) {
		if t.Path(ancestor) != nil {
			k.ask(ancestor, 0)
		}
	}
	if k.strays[tenant] = ancestors; len(ancestors) == 0 {
		delete(k.strays, tenant)
	}
}

func ancestorsOf(namespace *tree.Namespace) (names []string) {
	for key := range namespace.Labels {
		if name, ok := strings.CutPrefix(key, v1alpha1.AncestorLabelPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// addStrays gives each stray's quota to the lowest of its ancestors, as a stake that cannot be changed.
func (p *pool) addStrays(t *tree.Tree, nodes map[string]*node) {
	for tenant := range p.keeper.strays {
		if t.Path(tenant) != nil {
			continue
		}
		for _, s := range p.keeper.sites {
			for _, namespace := range s.member.Namespaces.In(tenant) {
				var lowest *node
				for _, name := range ancestorsOf(namespace) {
					if n := nodes[name]; n != nil && (lowest == nil || t.Path(name).Contains(lowest.tenant.Name)) {
						lowest = n
					}
				}
				if a := s.accounts[namespace.Name]; lowest != nil && a != nil && a.hasQuota() {
					held := amounts{}
					for name := range a.quota.spec {
						held[name] = max(a.quota.hard(name), a.quota.used[name], a.aim[name])
					}
					p.stakes = append(p.stakes, &stake{node: lowest, recorded: held})
				}
			}
		}
	}
}
