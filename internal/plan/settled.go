package plan

import (
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

// Settled returns the namespaces that new clusters would have once the manager had followed a tree: those of its
// Spaces, and some that are given. It compiles each only when it is asked for, and is for one goroutine.
func Settled(t *tree.Tree, given map[Place]*tree.Namespace) budget.Census {
	s := &settled{tree: t, given: given, labelled: map[Place][]string{}, known: map[Place]*tree.Namespace{}}
	for place, namespace := range given {
		of := Place{place.Cluster, v1alpha1.HomeOf(namespace.Tenant())}
		s.labelled[of] = append(s.labelled[of], place.Namespace)
	}
	return s
}

type settled struct {
	tree         *tree.Tree
	given, known map[Place]*tree.Namespace
	// labelled has the names of the given namespaces, by their cluster and their tenant's home.
	labelled map[Place][]string
}

func (s *settled) Named(cluster, name string) *tree.Namespace {
	place := Place{cluster, name}
	namespace, known := s.known[place]
	if in := s.tree.Cluster(cluster); !known && in != nil {
		namespace = s.given[place]
		if want := compile.Namespace(s.tree, in, name, namespace, noLocalRoles); want.Fate == desired.Governed {
			want.Labels[v1alpha1.StateLabel] = v1alpha1.StateOpen
			namespace = &tree.Namespace{Name: name, Labels: want.Labels, Annotations: want.Annotations}
		}
		s.known[place] = namespace
	}
	return namespace
}

func (s *settled) Of(cluster, tenant string) (namespaces []*tree.Namespace) {
	names := slices.Clone(s.labelled[Place{cluster, v1alpha1.HomeOf(tenant)}])
	for space := range s.tree.InHome[*v1alpha1.Space](tenant) {
		names = append(names, space.Name)
	}
	for _, name := range distinct(names) {
		if namespace := s.Named(cluster, name); namespace.Tenant() == tenant {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}
