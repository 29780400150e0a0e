package check

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// place returns the clusters that have a namespace, or that a Space would make it in. Only keeps one, unless it is empty.
func (m *Model) place(namespace, only string) []string {
	return m.Tree.ClusterNames(func(cluster *v1alpha1.Cluster) bool {
		return (only == "" || only == cluster.Name) && (m.Named(cluster.Name, namespace) != nil || space.Of(m.Tree, cluster, namespace, nil) != nil)
	})
}

// placeNew chooses a cluster for a tenant's namespace that is in none: the hub, or else the first that it may use.
func (m *Model) placeNew(tenant string) string {
	usable := m.Tree.ClusterNames(m.Tree.Path(tenant).MayUse)
	if len(usable) == 0 || slices.Contains(usable, v1alpha1.HubCluster) {
		return v1alpha1.HubCluster
	}
	return usable[0]
}

// clustersFor returns the clusters that a document is for.
func (r *run) clustersFor(e *entry) (clusters []*Cluster) {
	if e.kind == nil {
		return nil
	}
	name, tenant := e.fields.GetNamespace(), r.Tenant
	if e.kind.GroupKind() == namespaceKind {
		name, tenant = e.fields.GetName(), e.fields.GetLabels()[v1alpha1.TenantLabel]
	} else if name == "" || (space.CheckName(name) != nil && !e.guessed) {
		tenant = ""
	}
	if _, isHome := v1alpha1.TenantOfHome(name); ofHub(e.kind.GroupKind()) || isHome {
		return []*Cluster{r.clusters[v1alpha1.HubCluster]}
	}
	if only := r.clusters[r.Options.Cluster]; only != nil {
		return []*Cluster{only}
	}
	if assumed := r.assumeCluster(name, tenant); assumed != nil {
		return []*Cluster{assumed}
	}
	names := r.place(name, "")
	if len(names) == 0 {
		names = []string{r.placeNew(tenant)}
	}
	for _, name := range names {
		clusters = append(clusters, r.clusters[name])
	}
	return clusters
}

// assumeCluster is for files that have no members, and a namespace that could only be in one. Otherwise it returns nil.
func (r *run) assumeCluster(namespace, tenant string) *Cluster {
	hub, stored := r.Tree.Cluster(v1alpha1.HubCluster), r.Named(v1alpha1.HubCluster, namespace)
	if len(r.clusters) > 1 || (stored != nil && stored.UID != "" && stored.Labels[v1alpha1.StateLabel] != "") {
		return nil
	}
	var selectors []*metav1.LabelSelector
	if stored != nil {
		tenant = stored.Tenant()
	}
	for s := range r.Tree.SpacesNamed(namespace) {
		tenant, selectors = cmp.Or(stored.Tenant(), v1alpha1.TenantOf(s)), []*metav1.LabelSelector{s.Spec.Clusters}
	}
	selectors = append(selectors, r.Tree.Path(tenant).Selectors()...)
	if !slices.ContainsFunc(selectors, func(selector *metav1.LabelSelector) bool { return !tree.Selects(selector, hub) }) {
		return nil
	}
	set := satisfying(selectors)
	return r.cluster("assumed "+set.String(), standIn(cmp.Or(set[v1alpha1.ClusterLabel], "unknown"), set), true)
}

// standIn is a cluster whose spec is not known. It is taken to serve Routes, so that they get their defaults.
func standIn(name string, set labels.Set) *v1alpha1.Cluster {
	cluster := &v1alpha1.Cluster{Name: name, Labels: set}
	cluster.Spec.Routing = &v1alpha1.Routing{Domain: "routing-domain.invalid", GatewayClassName: "unknown"}
	return cluster
}

// satisfying returns labels that all the selectors pick, if there are such.
func satisfying(selectors []*metav1.LabelSelector) labels.Set {
	byKey := map[string][]labels.Requirement{}
	for _, selector := range selectors {
		if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
			requirements, _ := parsed.Requirements()
			for _, requirement := range requirements {
				byKey[requirement.Key()] = append(byKey[requirement.Key()], requirement)
			}
		}
	}
	set := labels.Set{}
	for key, requirements := range byKey {
		all, values := labels.NewSelector().Add(requirements...), []string{"unknown"}
		for _, requirement := range requirements {
			values = append(values, requirement.ValuesUnsorted()...)
		}
		if at := slices.IndexFunc(values, func(value string) bool { return all.Matches(labels.Set{key: value}) }); at >= 0 && !all.Matches(labels.Set{}) {
			set[key] = values[at]
		}
	}
	return set
}
