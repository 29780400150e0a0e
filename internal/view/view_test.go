package view

import (
	"slices"
	"strings"
	"testing"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
)

func tenant(name, parent, path string) v1alpha1.Tenant {
	return v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: parent}, Status: v1alpha1.TenantStatus{Path: path}}
}

func TestTopsAndPaths(t *testing.T) {
	for name, test := range map[string]struct {
		admin              bool
		tenants            []v1alpha1.Tenant
		tops, path, hidden string // The path, and what is hidden on it, are those of tenant c.
	}{
		"a whole tree":        {true, []v1alpha1.Tenant{tenant("a", "", "a"), tenant("c", "a", "a/c")}, "a", "a/c", ""},
		"a missing parent":    {true, []v1alpha1.Tenant{tenant("c", "b", "")}, "c", "", ""},
		"a cycle":             {true, []v1alpha1.Tenant{tenant("a", "c", ""), tenant("b", "c", ""), tenant("c", "b", "")}, "b", "", ""},
		"hidden ancestors":    {false, []v1alpha1.Tenant{tenant("c", "b", "a/b/c"), tenant("d", "c", "a/b/c/d")}, "c", "a/b/c", "a b"},
		"a path that is old":  {false, []v1alpha1.Tenant{tenant("c", "x", "a/b/c")}, "c", "x/c", "x"},
		"a hidden root":       {false, []v1alpha1.Tenant{tenant("c", "a", "a/c")}, "c", "a/c", "a"},
		"a sibling just made": {false, []v1alpha1.Tenant{tenant("c", "b", "a/b/c"), tenant("d", "b", "")}, "c d", "a/b/c", "a b"},
	} {
		v := newView(time.Time{}, test.admin, test.tenants)
		got := []string{strings.Join(v.Tops(), " "), v.Path("c").String(), strings.Join(v.Hidden("c"), " ")}
		if want := []string{test.tops, test.path, test.hidden}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if len(v.Tenants()) != len(test.tenants) {
			t.Errorf("%s: the caller sees %q", name, v.Tenants())
		}
	}
}
