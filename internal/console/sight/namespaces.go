package sight

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// Namespace is one of a tenant's names, in all the clusters that have it.
type Namespace struct {
	Name, Tenant string
	// Places is empty while a Space has no namespace yet.
	Places []Place
	Health Health
	// Expires is zero for a namespace that stays.
	Expires time.Time
	// Space is nil for a namespace that was made directly.
	Space *v1alpha1.Space
}

// Place is a namespace in one cluster.
type Place struct {
	Cluster string
	Health  Health
}

// In returns the namespace's place in a cluster, or nil.
func (n Namespace) In(cluster string) *Place {
	if i := slices.IndexFunc(n.Places, func(place Place) bool { return place.Cluster == cluster }); i >= 0 {
		return &n.Places[i]
	}
	return nil
}

// namespaces returns a tenant's own, and those that its Spaces ask for, by name.
func (s Sight) namespaces(tenant string) []Namespace {
	places := map[string][]Place{}
	for asked := range s.tree.InHome[*v1alpha1.Space](tenant) {
		places[asked.Name] = nil
	}
	for _, cluster := range s.clusters {
		for _, namespace := range s.fleet.Of(cluster.Name, tenant) {
			places[namespace.Name] = append(places[namespace.Name], Place{cluster.Name, namespaceHealth(namespace)})
		}
	}
	namespaces := make([]Namespace, 0, len(places))
	for _, name := range slices.Sorted(maps.Keys(places)) {
		n := Namespace{Name: name, Tenant: tenant, Places: places[name], Space: s.tree.Get[*v1alpha1.Space](v1alpha1.HomeOf(tenant), name)}
		n.Health = Health{Good, "Open", ""}
		if n.Space != nil {
			if n.Expires, _ = n.Space.Expiry(); HealthOf(n.Space).Tone != Good {
				n.Health = HealthOf(n.Space)
			}
		}
		for _, place := range n.Places {
			if place.Health.Tone != Good && !n.Health.Troubled() {
				n.Health = place.Health
			}
		}
		namespaces = append(namespaces, n)
	}
	return namespaces
}

// Namespace returns a tenant's namespace of this name, if the person sees one.
func (s Sight) Namespace(tenant, name string) (Namespace, bool) {
	if s.Sees(tenant) {
		for _, namespace := range s.namespaces(tenant) {
			if namespace.Name == name {
				return namespace, true
			}
		}
	}
	return Namespace{}, false
}

// NamespaceIn returns a cluster's namespace, if it is in the tree and the person sees its tenant.
func (s Sight) NamespaceIn(cluster, name string) (Namespace, bool) {
	namespace, ok := s.Namespace(s.fleet.Named(cluster, name).Tenant(), name)
	return namespace, ok && namespace.In(cluster) != nil
}

// Below yields the namespaces of a tenant's subtree, its own first, if the person sees it.
func (s Sight) Below(top string) iter.Seq[Namespace] {
	return func(yield func(Namespace) bool) {
		if !s.Sees(top) {
			return
		}
		for _, tenant := range s.tree.Subtree(top) {
			for _, namespace := range s.namespaces(tenant) {
				if !yield(namespace) {
					return
				}
			}
		}
	}
}

// MayDelete reports whether the person may delete a namespace: through its Space, or else in one cluster.
func (s Sight) MayDelete(namespace Namespace, cluster string) bool {
	// An owner who may ask for a namespace in a cluster may delete it there, and a provisioner only what it made.
	asked := cmp.Or(namespace.Space, &v1alpha1.Space{
		Name: namespace.Name,
		Spec: v1alpha1.SpaceSpec{Clusters: &metav1.LabelSelector{MatchLabels: s.labelsOf(cluster)}},
	})
	return s.person.Admin || s.person.MayWriteSpace(s.tree, namespace.Tenant, asked) == nil
}

func (s Sight) labelsOf(cluster string) map[string]string {
	if stored := s.tree.Cluster(cluster); stored != nil {
		return stored.Labels
	}
	return nil
}

// Reach counts the namespaces of a subtree, in the clusters that a selector picks and of these names if there are any.
func (s Sight) Reach(top string, clusters *metav1.LabelSelector, names []string) (count int) {
	subtree := s.tree.Subtree(top)
	for _, cluster := range s.clusters {
		if !tree.Selects(clusters, cluster) {
			continue
		}
		for _, tenant := range subtree {
			for _, namespace := range s.fleet.Of(cluster.Name, tenant) {
				if len(names) == 0 || slices.Contains(names, namespace.Name) {
					count++
				}
			}
		}
	}
	return count
}

// ReachOfSpace counts the clusters in which a Space has its namespace, or asks for it.
func (s Sight) ReachOfSpace(asked *v1alpha1.Space) (count int) {
	for _, cluster := range s.clusters {
		if space.Wants(s.tree, asked, cluster) || s.fleet.Named(cluster.Name, asked.Name).Tenant() == v1alpha1.TenantOf(asked) {
			count++
		}
	}
	return count
}
