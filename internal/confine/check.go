package confine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// Check refuses a tenant that asks for more than its parent allows. Before is nil for a new tenant.
// Unless the tenant moves, only what it adds is judged, so an ancestor that narrows leaves it free to be edited.
func Check(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	if !reshapes(before, after) {
		return nil
	}
	if errs := metavalidation.ValidateLabels(after.Spec.Nodes.Selector, field.NewPath("spec", "nodes", "selector")); len(errs) > 0 {
		return errs.ToAggregate()
	}
	for _, r := range rules {
		added := r.of(&after.Spec.TenantRules)
		if before != nil && before.Spec.Parent == after.Spec.Parent {
			had := r.of(&before.Spec.TenantRules)
			added = slices.DeleteFunc(slices.Clone(added), func(entry string) bool { return slices.Contains(had, entry) })
		}
		for _, ancestor := range t.Path(after.Spec.Parent) {
			if err := r.within(ancestor, added); err != nil {
				return fmt.Errorf("spec.%s of tenant %q %w", r.field, after.Name, err)
			}
		}
	}
	return nil
}

func (r rule) within(ancestor *v1alpha1.Tenant, entries []string) error {
	bound := r.of(&ancestor.Spec.TenantRules)
	if bound == nil {
		return nil
	}
	if r.meet == nil {
		for _, entry := range entries {
			if other, ok := contradicted(entry, bound); ok {
				return fmt.Errorf("asks for %s, but tenant %q runs only on nodes with %s; leave that label out, or ask an owner of a tenant above it", entry, ancestor.Name, other)
			}
		}
	} else if more := r.beyond(bound, entries); len(more) > 0 {
		return fmt.Errorf("asks for %s, but tenant %q allows %s; choose within that, or ask an owner of a tenant above it for more",
			prose.List(more), ancestor.Name, only(bound))
	}
	return nil
}

// contradicted returns the pair of a selector that gives this pair's label another value.
func contradicted(pair string, selector []string) (string, bool) {
	key, _, _ := strings.Cut(pair, "=")
	for _, other := range selector {
		if other != pair && strings.HasPrefix(other, key+"=") {
			return other, true
		}
	}
	return "", false
}

func only(entries []string) string {
	if len(entries) == 0 {
		return "none"
	}
	return "only " + prose.List(entries)
}

// Authorize refuses what only a platform admin does: a change by which any tenant of the subtree comes to hold
// a toleration or an external IP that neither it nor the parent held. Lifting a bound or moving can do that too.
func Authorize(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	if !reshapes(before, after) {
		return nil
	}
	for _, r := range privileges {
		parents := r.along(t.Path(after.Spec.Parent)).Values
		for _, path := range t.PathsAfter(after) {
			name := path.Tenant().Name
			if gained := r.beyond(slices.Concat(parents, r.along(t.Path(name)).Values), r.along(path).Values); len(gained) > 0 {
				return fmt.Errorf("tenant %q would gain %s in spec.%s, which tenant %q does not hold; only a platform admin gives that",
					name, prose.List(gained), r.field, after.Spec.Parent)
			}
		}
	}
	return nil
}

// Warnings names what a change does further down that its author may not expect.
func Warnings(t *tree.Tree, before, after *v1alpha1.Tenant) []string {
	if before == nil || !reshapes(before, after) {
		return nil
	}
	var warnings, nowhere []string
	paths := t.PathsAfter(after)
	for _, path := range paths {
		selector := nodeSelector.along(path).Values
		if slices.ContainsFunc(selector, func(pair string) bool { _, ok := contradicted(pair, selector); return ok }) {
			nowhere = append(nowhere, path.Tenant().Name)
		}
	}
	if len(nowhere) > 0 {
		warnings = append(warnings, fmt.Sprintf("new pods of %s are refused until spec.nodes.selector agrees with that of the ancestors", prose.Named("tenant", nowhere)))
	}
	for _, r := range privileges {
		if r.of(&before.Spec.TenantRules) == nil || r.along(paths[0]).From != nil {
			continue
		}
		keeping := slices.DeleteFunc(slices.Clone(paths), func(path tree.Path) bool { return len(r.along(path).Values) == 0 })
		if len(keeping) > 0 {
			warnings = append(warnings, fmt.Sprintf("spec.%s still holds for %s; set it to [] here to take it from the whole subtree",
				r.field, prose.Named("tenant", texts(keeping, func(path tree.Path) string { return path.Tenant().Name }))))
		}
	}
	return warnings
}

// reshapes reports whether a change may alter the rules in force. Either tenant may be nil.
func reshapes(before, after *v1alpha1.Tenant) bool {
	return before == nil || after == nil || before.Spec.Parent != after.Spec.Parent || !reflect.DeepEqual(before.Spec.TenantRules, after.Spec.TenantRules)
}

// reserves reports whether a change may alter which taints are reserved.
func reserves(t *tree.Tree, before, after *v1alpha1.Tenant) bool {
	tolerates := func(tenant *v1alpha1.Tenant) bool { return tenant != nil && tenant.Spec.Nodes.Tolerations != nil }
	return tolerates(before) || slices.ContainsFunc(t.Subtree(cmp.Or(after, before).Name), func(name string) bool { return tolerates(t.Tenant(name)) })
}
