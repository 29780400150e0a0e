package tree

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
)

// MaxDepth is the most tenants on a path from a root to a leaf.
const MaxDepth = 32

const usualDepth = 8

// Path is a tenant's ancestry: the root first, the tenant itself last.
type Path []*v1alpha1.Tenant

// Tenant returns the tenant that the path leads to.
func (p Path) Tenant() *v1alpha1.Tenant { return p[len(p)-1] }

// Contains reports whether the named tenant is on the path.
func (p Path) Contains(name string) bool {
	return slices.ContainsFunc(p, func(tenant *v1alpha1.Tenant) bool { return tenant.Name == name })
}

// Names returns the names of the tenants on the path.
func (p Path) Names() []string {
	names := make([]string, len(p))
	for i, tenant := range p {
		names[i] = tenant.Name
	}
	return names
}

func (p Path) String() string { return strings.Join(p.Names(), "/") }

// Detached says why a tenant does not hang from a root.
type Detached struct {
	// Reason suits a Ready condition.
	Reason  string
	Message string
}

// Tenant returns the named tenant, or nil if there is none or it is being deleted.
func (t *Tree) Tenant(name string) *v1alpha1.Tenant {
	if tenant := t.tenants[name]; tenant != nil && tenant.DeletionTimestamp == nil {
		return tenant
	}
	return nil
}

// Path returns a tenant's ancestry. For a detached tenant it is empty, so that nothing is inherited.
func (t *Tree) Path(name string) Path {
	path, _ := t.Trace(name)
	return path
}

// Trace returns a tenant's ancestry, or why it has none.
func (t *Tree) Trace(name string) (Path, *Detached) {
	path := make(Path, 0, usualDepth)
	for at := name; ; at = path.Tenant().Spec.Parent {
		tenant := t.Tenant(at)
		switch {
		case tenant == nil && at == name:
			return nil, &Detached{v1alpha1.ReasonTenantMissing, fmt.Sprintf("tenant %q does not exist", name)}
		case tenant == nil:
			return nil, &Detached{v1alpha1.ReasonParentMissing, fmt.Sprintf("tenant %q waits for its ancestor %q, which does not exist", name, at)}
		case path.Contains(at):
			return nil, &Detached{v1alpha1.ReasonInvalid, fmt.Sprintf("the ancestors of tenant %q form a cycle at %q; change one spec.parent", name, at)}
		case len(path) == MaxDepth:
			return nil, &Detached{v1alpha1.ReasonInvalid, fmt.Sprintf("tenant %q is more than %d levels deep", name, MaxDepth)}
		}
		path = append(path, tenant)
		if tenant.Spec.Parent == "" {
			slices.Reverse(path)
			return slices.Clip(path), nil
		}
	}
}

// Lineage returns a name and the names above it, nearest first, as far as they can be followed.
// Unlike Path it serves for detached tenants, and ends with the missing parent.
func (t *Tree) Lineage(name string) []string {
	var names []string
	for name != "" && !slices.Contains(names, name) {
		names = append(names, name)
		tenant := t.Tenant(name)
		if tenant == nil {
			break
		}
		name = tenant.Spec.Parent
	}
	return names
}

// Children returns the tenants that name this parent, sorted. The roots are the children of "".
func (t *Tree) Children(parent string) []string { return sets.List(t.children[parent]) }

// Subtree returns a name and every tenant below it, parents before their children. The name need not exist.
func (t *Tree) Subtree(name string) []string {
	names := []string{name}
	for i := 0; i < len(names); i++ {
		for _, child := range t.Children(names[i]) {
			// Each tenant has one parent, so a cycle can only come back to where the walk began.
			if child != name {
				names = append(names, child)
			}
		}
	}
	return names
}

// Height is the most tenants on a path from this one down to a leaf.
func (t *Tree) Height(name string) int {
	depth, height := map[string]int{name: 1}, 1
	for _, below := range t.Subtree(name)[1:] {
		depth[below] = depth[t.tenants[below].Spec.Parent] + 1
		height = max(height, depth[below])
	}
	return height
}
