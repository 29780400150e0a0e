package tree

import (
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
)

// PathsAfter returns the path of each tenant of a subtree as it will be once its top is stored, the top's first.
func (t *Tree) PathsAfter(top *v1alpha1.Tenant) []Path {
	paths := []Path{append(t.Path(top.Spec.Parent), top)}
	for i := 0; i < len(paths); i++ {
		for _, name := range t.Children(paths[i].Tenant().Name) {
			if child := t.Tenant(name); child != nil && name != top.Name {
				paths = append(paths, append(slices.Clip(paths[i]), child))
			}
		}
	}
	return paths
}
