package roles

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Row is what a role allows on one resource, by the rules of one source.
type Row struct {
	// Resource is written as kubectl takes it, such as deployments.apps/scale, or is a URL's path.
	Resource string `json:"resource"`
	// Name narrows the row to one object.
	Name  string   `json:"name,omitempty"`
	Verbs []string `json:"verbs"`
	// From is the role in which the rules are written.
	From string `json:"from"`
}

// Find returns the Role of a name in a namespace. With no namespace it returns the set's ClusterRole or,
// failing that, the only Role of the name.
func Find(roles []Role, set Set, namespace, name string) (Role, error) {
	if found := set[name]; found != nil && namespace == "" {
		role := *found
		role.Kind = ClusterKind
		return Role{ClusterRole: &role}, nil
	}
	named := slices.DeleteFunc(slices.Clone(roles), func(role Role) bool {
		return role.Kind != NamespacedKind || role.Name != name || (namespace != "" && role.Namespace != namespace)
	})
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return Role{}, fmt.Errorf("there are %d Roles named %q; name the namespace", len(named), name)
	case namespace != "":
		return Role{}, fmt.Errorf("there is no Role %q in namespace %s", name, namespace)
	default:
		return Role{}, fmt.Errorf("there is no ClusterRole %q; for a Role, name its namespace", name)
	}
}

// Show returns a role's rights by resource. One that several aggregated roles give is in a row for each.
// The set is that of the role's cluster.
func Show(role Role, set Set) ([]Row, error) {
	if _, err := Check(role.Rules); err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	var sources []*rbacv1.ClusterRole
	if role.Kind == ClusterKind {
		sources = set.Sources(role.Name)
	}
	from := map[right][]string{}
	for _, source := range sources {
		for _, r := range rightsOf(source.Rules) {
			from[r] = append(from[r], source.Name)
		}
	}
	rules := role.Rules
	if role.Kind == ClusterKind && role.AggregationRule != nil {
		rules = slices.Concat(rules, set.rulesOf(role.Name)) // It, or a role that it aggregates, may be yet to be applied.
	}

	type key struct{ resource, name, from string }
	verbs := map[key][]string{}
	for _, r := range rightsOf(rules) {
		if from[r] == nil {
			from[r] = []string{role.Name}
		}
		for _, source := range from[r] {
			at := key{r.target(), r.on[nameAxis], source}
			verbs[at] = append(verbs[at], r.on[verbAxis])
		}
	}
	rows := make([]Row, 0, len(verbs))
	for at, verbs := range verbs {
		slices.SortFunc(verbs, compareVerbs)
		rows = append(rows, Row{at.resource, at.name, verbs, at.from})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Name, b.Name), cmp.Compare(a.From, b.From))
	})
	return rows, nil
}
