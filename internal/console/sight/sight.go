// Package sight draws the manager's tree as one person may see it. It does no I/O.
//
// The rule is the one that the manager compiles into the hub's RBAC: a live Grant shows its tenant's subtree, and
// what is in those tenants' homes. Above that, only the names show, as they do in a Tenant's status.
// Everything here is called with the tree locked, and returns values that can be used after.
package sight

import (
	"cmp"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/tree"
)

// Sight is the tree through one person's eyes.
type Sight struct {
	tree     *tree.Tree
	fleet    budget.Census
	census   *Census
	person   signin.Rights
	clusters []*v1alpha1.Cluster
}

// New returns a person's sight of a tree. The census may be a moment old: it decides nothing that they may see.
func New(t *tree.Tree, fleet budget.Census, census *Census, person signin.Rights) Sight {
	return Sight{t, fleet, census, person, t.Clusters()}
}

func (s Sight) stored(name string) *v1alpha1.Tenant {
	return s.tree.Get[*v1alpha1.Tenant]("", name)
}

// holds reports whether the person has a live Grant for a tenant, of one of these roles or, with none, of any.
func (s Sight) holds(tenant string, roles ...string) bool {
	for grant := range access.Along(s.tree, s.tree.Path(tenant)) {
		if (len(roles) == 0 || slices.Contains(roles, grant.Spec.Role)) && s.person.In(grant) {
			return true
		}
	}
	return false
}

// Sees reports whether a tenant exists and the person may read it.
func (s Sight) Sees(tenant string) bool {
	return s.stored(tenant) != nil && (s.person.SeesAll || s.holds(tenant))
}

// Tops returns the tenants whose subtrees make up all that the person sees, sorted.
func (s Sight) Tops() []string {
	if s.person.SeesAll {
		stranded := slices.DeleteFunc(slices.Clone(s.census.stranded), func(name string) bool { return s.stored(name) == nil || s.tree.Path(name) != nil })
		return append(s.tree.Children(""), stranded...)
	}
	return slices.DeleteFunc(s.census.grantedTo(s.person.Caller), func(name string) bool {
		return !s.Sees(name) || s.Sees(s.stored(name).Spec.Parent)
	})
}

// Tenants returns all that the person sees, parents before their children.
func (s Sight) Tenants() (names []string) {
	for _, top := range s.Tops() {
		names = append(names, s.tree.Subtree(top)...)
	}
	return names
}

// Can is what a person may do to a tenant. It only decides what is offered: the API server decides what is done.
type Can struct {
	// Own is for child tenants and Guardrails, and Change for the Tenant itself.
	Own, Change      bool
	Grant, Provision bool
}

// Can returns what the person may do to a tenant.
func (s Sight) Can(tenant string) Can {
	if s.person.Admin {
		return Can{true, true, true, true}
	}
	stored := s.stored(tenant)
	return Can{
		Own:       s.person.Owns(s.tree, tenant),
		Change:    stored != nil && s.person.Owns(s.tree, stored.Spec.Parent),
		Grant:     s.holds(tenant, v1alpha1.RoleOwner),
		Provision: s.holds(tenant, v1alpha1.RoleOwner, v1alpha1.RoleProvisioner),
	}
}

// MayRevoke reports whether the person may take people out of a Grant.
func (s Sight) MayRevoke(grant *v1alpha1.Grant) bool {
	tenant := v1alpha1.TenantOf(grant)
	return s.person.Admin || (s.holds(tenant, v1alpha1.RoleOwner) && s.person.MayWriteGrant(s.tree, tenant, grant, nil) == nil)
}

// Crumb is one step of a tenant's path.
type Crumb struct {
	Name string
	// Seen is false for an ancestor of which the person knows only the name.
	Seen bool
}

// Path returns a tenant's ancestry, root first, as far as it can be followed.
func (s Sight) Path(tenant string) []Crumb {
	var path []Crumb
	seen := false
	for _, name := range slices.Backward(s.tree.Lineage(tenant)) {
		seen = seen || s.Sees(name)
		path = append(path, Crumb{name, seen})
	}
	return path
}

// Title is the name of a tenant that people read.
func Title(tenant *v1alpha1.Tenant) string { return cmp.Or(tenant.Spec.DisplayName, tenant.Name) }

// Some is the start of a list that may be long.
type Some[T any] struct {
	Items []T
	// More counts the rest.
	More int
}

// First returns no more than most items.
func First[T any](items []T, most int) Some[T] {
	return Some[T]{items[:min(len(items), most)], max(0, len(items)-most)}
}

// firstAs is First for items that are dear to draw.
func firstAs[S, T any](items []S, most int, draw func(S) T) Some[T] {
	first := First(items, most)
	drawn := make([]T, len(first.Items))
	for i, item := range first.Items {
		drawn[i] = draw(item)
	}
	return Some[T]{drawn, first.More}
}

func byName[T metav1.Object](objects iter.Seq[T]) []T {
	return slices.SortedFunc(objects, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
}

// Totals counts a tenant's subtree or, for no tenant, all that the person sees. It is zero for one that they do not see.
func (s Sight) Totals(tenant string) (totals Totals) {
	for _, top := range s.topsOf(tenant) {
		counted := s.census.totals[top]
		// It may be newer than the census.
		counted.Tenants = max(1, counted.Tenants)
		totals = totals.plus(counted)
	}
	return totals
}

func (s Sight) topsOf(tenant string) []string {
	if tenant == "" {
		return s.Tops()
	} else if s.Sees(tenant) {
		return []string{tenant}
	}
	return nil
}

// Get returns a tenant that the person sees, or nil. It is the tree's own, and must not be changed.
func (s Sight) Get(tenant string) *v1alpha1.Tenant {
	if !s.Sees(tenant) {
		return nil
	}
	return s.stored(tenant)
}
