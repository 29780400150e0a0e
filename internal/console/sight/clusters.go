package sight

import (
	"cmp"
	"maps"
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Cluster is one cluster of the fleet. Someone who may not read Clusters gets what they could find out by using it.
type Cluster struct {
	Name, Version string
	Health        Health
	Cordoned      bool
	// DedicatedTo is empty for a shared cluster.
	DedicatedTo string
	// Labels and Server are only for those who may read Clusters.
	Labels []string
	Server string
}

func (s Sight) cluster(stored *v1alpha1.Cluster) Cluster {
	cluster := Cluster{Name: stored.Name, Version: stored.Status.Version, Health: HealthOf(stored), Cordoned: stored.Spec.Cordoned, DedicatedTo: stored.Spec.Tenant}
	if !s.person.SeesClusters {
		cluster.Health.Detail = ""
		return cluster
	}
	cluster.Server = stored.Status.Server
	for _, key := range slices.Sorted(maps.Keys(stored.Labels)) {
		if key != v1alpha1.ClusterLabel {
			cluster.Labels = append(cluster.Labels, key+"="+stored.Labels[key])
		}
	}
	return cluster
}

// Clusters returns those that some tenant of the person's may use, or all if they may read Clusters.
func (s Sight) Clusters() (clusters []Cluster) {
	tops := s.Tops()
	for _, stored := range s.clusters {
		if s.person.SeesClusters || slices.ContainsFunc(tops, func(top string) bool { return s.tree.Reaches(top, stored) }) {
			clusters = append(clusters, s.cluster(stored))
		}
	}
	return clusters
}

// Outranked returns the dedicated clusters whose teams would gain rights outside their subtree by the person's token.
func (s Sight) Outranked() (names []string) {
	tops := s.Tops()
	for _, cluster := range s.clusters {
		outside := func(top string) bool { return !slices.Contains(s.tree.Lineage(top), cluster.Spec.Tenant) }
		if cluster.Spec.Tenant != "" && cluster.Name != v1alpha1.HubCluster && (s.person.Admin || s.person.SeesAll || slices.ContainsFunc(tops, outside)) {
			names = append(names, cluster.Name)
		}
	}
	return names
}

// Occupancy is what the tenants that the person sees hold in one cluster.
type Occupancy struct {
	Cluster

	Tenants, Namespaces int
	// Holders has those with the most namespaces first.
	Holders Some[Holder]
}

// Holder is a tenant with namespaces in a cluster.
type Holder struct {
	Name, Title string
	Namespaces  Some[string]
	// Uses are its subtree's there, of the resources that a budget counts.
	Uses []Gauge
}

// Occupancy counts a cluster's tenants, and lists the most that are asked for.
func (s Sight) Occupancy(cluster Cluster, most int) Occupancy {
	const namesShown = 4
	occupancy, held := Occupancy{Cluster: cluster}, map[string][]*tree.Namespace{}
	for _, tenant := range s.Tenants() {
		if namespaces := s.fleet.Of(cluster.Name, tenant); len(namespaces) > 0 {
			held[tenant] = namespaces
			occupancy.Tenants, occupancy.Namespaces = occupancy.Tenants+1, occupancy.Namespaces+len(namespaces)
		}
	}
	largest := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(len(held[b])-len(held[a]), cmp.Compare(a, b)) })
	occupancy.Holders = firstAs(largest, most, func(name string) Holder {
		tenant := s.stored(name)
		slices.SortFunc(held[name], func(a, b *tree.Namespace) int { return cmp.Compare(a.Name, b.Name) })
		holder := Holder{Name: name, Title: Title(tenant), Namespaces: firstAs(held[name], namesShown, func(n *tree.Namespace) string { return n.Name })}
		for _, use := range inReadingOrder(tenant.Status.Budget) {
			if i := slices.IndexFunc(use.Clusters, func(in v1alpha1.ClusterUse) bool { return in.Name == cluster.Name }); i >= 0 {
				use.Used = use.Clusters[i].Used
				holder.Uses = append(holder.Uses, gaugeOf(use))
			}
		}
		return holder
	})
	return occupancy
}
