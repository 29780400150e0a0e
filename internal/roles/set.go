// Package roles reasons about RBAC rules: where a role's rights come from, how to write them shorter, and what is
// wrong with them. Whether a rule allows or covers something is always left to Kubernetes' own libraries.
package roles

import (
	"maps"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"banyan.dev/banyan/internal/access"
)

// Set is one cluster's ClusterRoles, by name. It shares them with its callers, who must not change them.
type Set map[string]*rbacv1.ClusterRole

var stock = sync.OnceValue(func() Set {
	s := Set{}
	for _, role := range slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()) {
		s[role.Name] = &role
	}
	return s
})

// Stock returns the ClusterRoles of a new cluster, before aggregation.
func Stock() Set { return maps.Clone(stock()) }

// Aggregated returns the roles as a cluster would hold them, once it has replaced the rules of each aggregated one.
func (s Set) Aggregated() Set {
	aggregated := maps.Clone(s)
	for name, role := range s {
		if role.AggregationRule != nil {
			filled := *role
			filled.Rules, aggregated[name] = s.rulesOf(name), &filled
		}
	}
	return aggregated
}

// rulesOf returns the rules that one of the roles has after aggregation.
func (s Set) rulesOf(name string) (rules []rbacv1.PolicyRule) {
	if s[name].AggregationRule == nil {
		return s[name].Rules
	}
	for _, source := range s.Sources(name) {
		for _, rule := range source.Rules {
			if !hasRule(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// Sources returns the roles in which a role's rules are written, sorted: those that it aggregates at any depth or,
// for one of Banyan's, those behind the role that it is made from. A role with rules of its own has none.
func (s Set) Sources(name string) []*rbacv1.ClusterRole {
	top := s[name]
	if top == nil {
		return nil
	}
	queue := s.parts(top)
	if origin, own := access.MadeFrom(top); own && s[origin] != nil {
		queue = append(queue, s[origin])
	}
	seen, sources := sets.New(name), Set{}
	for ; len(queue) > 0; queue = queue[1:] {
		switch role := queue[0]; {
		case seen.Has(role.Name):
		case role.AggregationRule == nil:
			sources[role.Name] = role
		default:
			seen.Insert(role.Name)
			queue = append(queue, s.parts(role)...)
		}
	}
	return sources.Sorted()
}

// Sorted returns the roles in the order of their names.
func (s Set) Sorted() []*rbacv1.ClusterRole {
	roles := make([]*rbacv1.ClusterRole, 0, len(s))
	for _, name := range slices.Sorted(maps.Keys(s)) {
		roles = append(roles, s[name])
	}
	return roles
}

// parts returns the roles that a role aggregates directly.
func (s Set) parts(role *rbacv1.ClusterRole) (parts []*rbacv1.ClusterRole) {
	if role.AggregationRule != nil {
		for _, selector := range role.AggregationRule.ClusterRoleSelectors {
			parts = append(parts, s.selected(role, selector)...)
		}
	}
	return parts
}

// selected returns the other roles that one of a role's selectors picks. A malformed one picks none.
func (s Set) selected(by *rbacv1.ClusterRole, selector metav1.LabelSelector) (selected []*rbacv1.ClusterRole) {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil
	}
	for name, role := range s {
		if name != by.Name && parsed.Matches(labels.Set(role.Labels)) {
			selected = append(selected, role)
		}
	}
	return selected
}

func hasRule(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule) bool {
	return slices.ContainsFunc(rules, func(other rbacv1.PolicyRule) bool { return apiequality.Semantic.DeepEqual(other, rule) })
}
