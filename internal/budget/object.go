package budget

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"banyan.dev/banyan/internal/tree"
)

// CheckObject refuses a new object that is larger by itself than a budget on a path, and so never fits.
// It also returns the tenants whose budgets it is charged to.
func CheckObject(path tree.Path, kind schema.GroupResource, object any) (charged []string, refusal error) {
	var encoded []byte
	if kind.Group == "" {
		encoded, _ = json.Marshal(object) // It is an API object.
	}
	use, err := useOf(kind, encoded)
	if err != nil {
		return nil, err
	}
	for _, tenant := range slices.Backward(path) {
		limits := specified(tenant.Spec.Budget)
		for _, name := range slices.Sorted(maps.Keys(use)) {
			if !limits.has(name) || use[name] == 0 {
				continue
			}
			if charged = append(charged, tenant.Name); use[name] > limits[name] {
				refusal = cmp.Or(refusal, fmt.Errorf("it takes %s %s, and the whole budget of tenant %q is %s; ask for less, or %s",
					show(name, use[name]), name, tenant.Name, show(name, limits[name]), askForMore(tenant)))
			}
		}
	}
	return slices.Compact(charged), refusal
}
