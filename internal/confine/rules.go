// Package confine holds pods to their tenant's nodes and allow-lists.
//
// A fixed handful of admission policies read each tenant's values from its namespaces' annotations,
// and select by labels the namespaces that have any.
package confine

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// A rule is one field of TenantRules, as a list of texts.
type rule struct {
	// field is the rule's place in a Tenant's spec.
	field string
	// of returns nil for a tenant that inherits.
	of func(*v1alpha1.TenantRules) []string
	// meet returns the entry that allows what both do, if there is one. It is nil for a rule whose entries add up.
	meet func(a, b string) (string, bool)
	// labels mark the namespaces that have the rule, for policies to select.
	labels []string
}

var (
	nodeSelector = rule{"nodes.selector", selectorOf, nil, []string{podsLabel, placedLabel}}
	tolerations  = rule{"nodes.tolerations", tolerationsOf, meetTolerations, []string{podsLabel, placedLabel}}
	registries   = rule{"allow.registries", registriesOf, narrower(underRegistry), []string{podsLabel}}
	externalIPs  = rule{"allow.externalIPs", func(r *v1alpha1.TenantRules) []string { return r.Allow.ExternalIPs }, narrower(inRange), nil}

	storageClasses  = names("allow.storageClasses", func(r *v1alpha1.TenantRules) []string { return r.Allow.StorageClasses }, claimsLabel)
	ingressClasses  = names("allow.ingressClasses", func(r *v1alpha1.TenantRules) []string { return r.Allow.IngressClasses }, ingressesLabel)
	priorityClasses = names("allow.priorityClasses", func(r *v1alpha1.TenantRules) []string { return r.Allow.PriorityClasses }, podsLabel)
	runtimeClasses  = names("allow.runtimeClasses", func(r *v1alpha1.TenantRules) []string { return r.Allow.RuntimeClasses }, podsLabel)
	serviceTypes    = names("allow.serviceTypes", func(r *v1alpha1.TenantRules) []string { return r.Allow.ServiceTypes })

	rules = []rule{nodeSelector, tolerations, registries, storageClasses, ingressClasses, priorityClasses, runtimeClasses, serviceTypes, externalIPs}
	// privileges are the rules that give: where no tenant on a path sets one, there is none of it.
	privileges = []rule{tolerations, externalIPs}
)

func names(field string, of func(*v1alpha1.TenantRules) []string, labels ...string) rule {
	return rule{field, of, func(a, b string) (string, bool) { return a, a == b }, labels}
}

// InForce returns the rules that hold for a path's tenant. Whatever is stored, each is within that of every ancestor.
func InForce(path tree.Path) []v1alpha1.RuleInForce {
	var all []v1alpha1.RuleInForce
	for _, r := range rules {
		if held := r.along(path); held.From != nil {
			all = append(all, held)
		}
	}
	return all
}

func (r rule) along(path tree.Path) v1alpha1.RuleInForce {
	held := v1alpha1.RuleInForce{Field: r.field}
	for _, tenant := range path {
		switch own := r.of(&tenant.Spec.TenantRules); {
		case own == nil:
			continue
		case held.From == nil || r.meet == nil:
			held.Values = append(held.Values, own...)
		default:
			held.Values = r.intersect(held.Values, own)
		}
		slices.Sort(held.Values)
		held.Values, held.From = slices.Compact(held.Values), append(held.From, tenant.Name)
	}
	return held
}

func (r rule) intersect(these, those []string) []string {
	var both []string
	for _, a := range these {
		for _, b := range those {
			if entry, ok := r.meet(a, b); ok {
				both = append(both, entry)
			}
		}
	}
	return both
}

// beyond returns the entries that allow more than any one of those held.
func (r rule) beyond(held, entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		return slices.Contains(r.intersect(held, []string{entry}), entry)
	})
}

// narrower is the meet of entries that either nest or have nothing in common.
func narrower(within func(inner, outer string) bool) func(a, b string) (string, bool) {
	return func(a, b string) (string, bool) {
		if within(b, a) {
			return b, true
		}
		return a, within(a, b)
	}
}

func underRegistry(inner, outer string) bool { return strings.HasPrefix(inner+"/", outer+"/") }

func inRange(inner, outer string) bool {
	// A malformed range parses to one that holds nothing.
	in, _ := netip.ParsePrefix(inner)
	out, _ := netip.ParsePrefix(outer)
	return in.Bits() >= out.Bits() && out.Contains(in.Addr())
}

// texts keeps nil apart from empty.
func texts[T any](items []T, text func(T) string) []string {
	if items == nil {
		return nil
	}
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = text(item)
	}
	return all
}

func registriesOf(r *v1alpha1.TenantRules) []string {
	return texts(r.Allow.Registries, func(registry string) string {
		if underRegistry(registry, "index.docker.io") {
			registry = strings.TrimPrefix(registry, "index.")
		}
		return strings.TrimSuffix(registry, "/")
	})
}

func selectorOf(r *v1alpha1.TenantRules) []string {
	var pairs []string
	for key, value := range r.Nodes.Selector {
		pairs = append(pairs, key+"="+value)
	}
	return pairs
}

// tolerationsOf writes key=value:effect, with no =value for any value and nothing after the colon for any effect.
func tolerationsOf(r *v1alpha1.TenantRules) []string {
	return texts(r.Nodes.Tolerations, func(t v1alpha1.Toleration) string {
		if t.Operator == corev1.TolerationOpExists {
			return t.Key + ":" + string(t.Effect)
		}
		return t.Key + "=" + t.Value + ":" + string(t.Effect)
	})
}

func meetTolerations(a, b string) (string, bool) {
	taintA, effectA, _ := strings.Cut(a, ":")
	taintB, effectB, _ := strings.Cut(b, ":")
	taint, sameTaint := narrower(func(inner, outer string) bool { return strings.HasPrefix(inner+"=", outer+"=") })(taintA, taintB)
	effect, sameEffect := narrower(func(inner, outer string) bool { return inner == outer || outer == "" })(effectA, effectB)
	return taint + ":" + effect, sameTaint && sameEffect
}

// reservedKeys returns the taint keys that have been given to some tenant of a cluster.
func reservedKeys(t *tree.Tree, cluster *v1alpha1.Cluster) []string {
	keys := sets.New[string]()
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		if tenant.Spec.Nodes.Tolerations == nil || !t.Reaches(tenant.Name, cluster) {
			continue
		}
		for _, given := range tolerations.along(t.Path(tenant.Name)).Values {
			if key := given[:strings.IndexAny(given, "=:")]; !strings.HasPrefix(key, conditionTaints) {
				keys.Insert(key)
			}
		}
	}
	return sets.List(keys)
}
