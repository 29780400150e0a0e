package tree

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
)

// Implies reports whether every cluster, present or future, that all the given selectors pick is picked by bound too.
func Implies(given []*metav1.LabelSelector, bound *metav1.LabelSelector) bool {
	have := admitted(given...)
	for key, want := range admitted(bound) {
		if !have.of(key).within(want) {
			return false
		}
	}
	return true
}

// CheckClusters refuses a selector that is malformed or asks for clusters that the path does not allow.
// One that is merely silent on a label is fine, because the path's selectors hold beside it.
func (t *Tree) CheckClusters(path Path, selector *metav1.LabelSelector) error {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return fmt.Errorf("spec.clusters: %w", err)
	}
	asked := admitted(selector)
	for _, tenant := range path {
		allowed := admitted(tenant.Spec.Clusters)
		for _, key := range slices.Sorted(maps.Keys(asked)) {
			if asked[key].exceeds(allowed.of(key)) {
				return fmt.Errorf("spec.clusters asks for %s, but tenant %q allows only clusters with %s; select among those, or ask an owner of its parent for more",
					metav1.FormatLabelSelector(selector), tenant.Name, metav1.FormatLabelSelector(tenant.Spec.Clusters))
			}
		}
	}
	for _, name := range sets.List(asked.of(v1alpha1.ClusterLabel).listed()) {
		if cluster := t.Cluster(name); cluster != nil && !path.Selects(cluster) {
			return fmt.Errorf("spec.clusters names cluster %q, which tenant %q may not use", name, path.Tenant().Name)
		}
	}
	return nil
}

// labelValues is the set of values that a label may have.
type labelValues struct {
	values sets.Set[string]
	// allBut turns values into the only ones that the label may not have.
	allBut bool
	absent bool
}

// constraints holds what selectors admit for each label that they mention.
type constraints map[string]labelValues

func admitted(selectors ...*metav1.LabelSelector) constraints {
	all := constraints{}
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		for key, value := range selector.MatchLabels {
			all[key] = all.of(key).intersect(labelValues{values: sets.New(value)})
		}
		for _, requirement := range selector.MatchExpressions {
			operator := requirement.Operator
			all[requirement.Key] = all.of(requirement.Key).intersect(labelValues{
				values: sets.New(requirement.Values...),
				allBut: operator == metav1.LabelSelectorOpNotIn || operator == metav1.LabelSelectorOpExists,
				absent: operator == metav1.LabelSelectorOpNotIn || operator == metav1.LabelSelectorOpDoesNotExist,
			})
		}
	}
	return all
}

func (c constraints) of(key string) labelValues {
	if values, ok := c[key]; ok {
		return values
	}
	return labelValues{allBut: true, absent: true}
}

func (a labelValues) intersect(b labelValues) labelValues {
	both := labelValues{allBut: a.allBut && b.allBut, absent: a.absent && b.absent}
	switch {
	case both.allBut:
		both.values = a.values.Union(b.values)
	case a.allBut:
		both.values = b.values.Difference(a.values)
	case b.allBut:
		both.values = a.values.Difference(b.values)
	default:
		both.values = a.values.Intersection(b.values)
	}
	return both
}

func (a labelValues) empty() bool { return !a.allBut && !a.absent && len(a.values) == 0 }

func (a labelValues) within(b labelValues) bool {
	return a.intersect(labelValues{values: b.values, allBut: !b.allBut, absent: !b.absent}).empty()
}

// exceeds reports whether a names a value that b does not admit, or has none in common with it.
func (a labelValues) exceeds(b labelValues) bool {
	return !(labelValues{values: a.listed()}).within(b) || (a.intersect(b).empty() && !a.empty())
}

// listed returns the values that were asked for by name.
func (a labelValues) listed() sets.Set[string] {
	if a.allBut {
		return nil
	}
	return a.values
}
