package tree

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"banyan.dev/banyan/api/v1alpha1"
)

// Cluster returns the named cluster, or nil.
func (t *Tree) Cluster(name string) *v1alpha1.Cluster { return t.Get[*v1alpha1.Cluster]("", name) }

// Clusters returns the fleet, sorted by name, without the clusters that are leaving.
func (t *Tree) Clusters() []*v1alpha1.Cluster {
	clusters := slices.SortedFunc(t.In[*v1alpha1.Cluster](""), func(a, b *v1alpha1.Cluster) int {
		return cmp.Compare(a.Name, b.Name)
	})
	return slices.DeleteFunc(clusters, func(cluster *v1alpha1.Cluster) bool { return cluster.DeletionTimestamp != nil })
}

// ClusterNames returns the names of the clusters that pass a test, sorted.
func (t *Tree) ClusterNames(pass func(*v1alpha1.Cluster) bool) []string {
	var names []string
	for _, cluster := range t.Clusters() {
		if pass(cluster) {
			names = append(names, cluster.Name)
		}
	}
	return names
}

// Selects reports whether a selector picks a cluster. A nil selector picks all, and a malformed one none.
func Selects(selector *metav1.LabelSelector, cluster *v1alpha1.Cluster) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false
	}
	set := labels.Set{}
	maps.Copy(set, cluster.Labels)
	set[v1alpha1.ClusterLabel] = cluster.Name
	return parsed.Matches(set)
}

// Selects reports whether every tenant on the path selects the cluster.
func (p Path) Selects(cluster *v1alpha1.Cluster) bool {
	return !slices.ContainsFunc(p, func(tenant *v1alpha1.Tenant) bool { return !Selects(tenant.Spec.Clusters, cluster) })
}

// MayUse reports whether the path's tenant may have namespaces in the cluster.
func (p Path) MayUse(cluster *v1alpha1.Cluster) bool {
	return len(p) > 0 && (cluster.Spec.Tenant == "" || p.Contains(cluster.Spec.Tenant)) && p.Selects(cluster)
}

// Selectors returns the cluster selectors on the path.
func (p Path) Selectors() []*metav1.LabelSelector {
	selectors := make([]*metav1.LabelSelector, len(p))
	for i, tenant := range p {
		selectors[i] = tenant.Spec.Clusters
	}
	return selectors
}

// Entry returns the highest tenant of a subtree that may use the cluster: the subtree's own top,
// or the descendant to which the cluster is dedicated.
func (t *Tree) Entry(top string, cluster *v1alpha1.Cluster) (tenant string, ok bool) {
	if t.Path(top).MayUse(cluster) {
		return top, true
	}
	if dedicated := t.Path(cluster.Spec.Tenant); dedicated.Contains(top) && dedicated.MayUse(cluster) {
		return cluster.Spec.Tenant, true
	}
	return "", false
}

// Reaches reports whether any tenant of a subtree may use the cluster.
func (t *Tree) Reaches(top string, cluster *v1alpha1.Cluster) bool {
	_, ok := t.Entry(top, cluster)
	return ok
}
