package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"banyan.dev/banyan/internal/tree"
)

// CheckObject refuses copies of a new object that by themselves are more than a budget on a path, and so never fit.
// It also returns the tenants whose budgets it is charged to.
func CheckObject(path tree.Path, kind schema.GroupResource, object any, copies int64) (charged []string, refusal error) {
	use := useOf(kind, object)
	for _, tenant := range slices.Backward(path) {
		limits := specified(tenant.Spec.Budget)
		for _, name := range slices.Sorted(maps.Keys(use)) {
			if !limits.has(name) || use[name] == 0 {
				continue
			}
			if charged = append(charged, tenant.Name); use[name] > limits[name]/copies {
				refusal = cmp.Or(refusal, fmt.Errorf("it takes %s %s, and the whole budget of tenant %q is %s; ask for less, or %s",
					show(name, min(use[name], maxUnits/copies)*copies), name, tenant.Name, show(name, limits[name]), askForMore(tenant)))
			}
		}
	}
	return slices.Compact(charged), refusal
}
