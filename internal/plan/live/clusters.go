package live

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// An inference is what someone who may not read Clusters can tell of them. The status of each Tenant and Space says
// which clusters its selector picks, and so which values a label may have.
type inference struct {
	// possible holds, by cluster and then key, the sets of that one label, or of none, that agree with every status.
	possible  map[string]map[string][]labels.Set
	dedicated map[string]string
	// under holds, for each hidden parent, the clusters that the tenants below it use.
	under map[string]sets.Set[string]
}

// selectorOf returns the selector of clusters of an object that has one, as its requirements on each label.
func selectorOf(object metav1.Object) map[string]labels.Selector {
	written := plan.ClustersOf(object)
	parsed, err := metav1.LabelSelectorAsSelector(written)
	if written == nil || err != nil {
		return nil
	}
	requirements, _ := parsed.Requirements()
	byKey := map[string]labels.Selector{}
	for _, requirement := range requirements {
		if byKey[requirement.Key()] == nil {
			byKey[requirement.Key()] = labels.NewSelector()
		}
		byKey[requirement.Key()] = byKey[requirement.Key()].Add(requirement)
	}
	return byKey
}

func (h *Hub) inferClusters(change plan.Change) inference {
	in := inference{map[string]map[string][]labels.Set{}, map[string]string{}, map[string]sets.Set[string]{}}
	objects, names := slices.Collect(h.view.All()), sets.New(v1alpha1.HubCluster)
	for _, top := range h.view.Tops() {
		used := sets.New[string]()
		for _, name := range h.view.Subtree(top) {
			if tenant := h.view.Get(name); tenant != nil {
				used.Insert(tenant.Status.Clusters...)
			}
		}
		parent := h.view.Get(top).Spec.Parent
		in.under[parent], names = used.Union(in.under[parent]), names.Union(used)
	}
	mentioned := slices.Clone(objects)
	for _, object := range change.Put {
		mentioned = append(mentioned, object)
	}
	for name := range names {
		in.possible[name] = candidates(mentioned)
		in.possible[name][v1alpha1.ClusterLabel] = []labels.Set{{v1alpha1.ClusterLabel: name}}
	}

	for _, object := range objects {
		var picked []string
		var above *v1alpha1.Tenant
		switch object := object.(type) {
		case *v1alpha1.Tenant:
			picked, above = object.Status.Clusters, h.view.Get(object.Spec.Parent)
			for _, cluster := range picked {
				if above != nil && !slices.Contains(above.Status.Clusters, cluster) {
					in.dedicated[cluster] = object.Name
				}
			}
			if object.Spec.Parent == "" {
				above = &v1alpha1.Tenant{Status: v1alpha1.TenantStatus{Clusters: []string{v1alpha1.HubCluster}}}
			}
		case *v1alpha1.Space:
			picked, above = object.Status.Clusters, h.view.Get(v1alpha1.TenantOf(object))
		default:
			continue
		}
		if v1alpha1.Ready(object.(v1alpha1.Reporter)) != nil {
			in.learn(selectorOf(object), picked, above)
		}
	}
	return in
}

// candidates returns, for each key that some selector mentions, no label, a value that none names, and each that one does.
func candidates(objects []metav1.Object) map[string][]labels.Set {
	values := map[string]sets.Set[string]{}
	for _, object := range objects {
		for key, selector := range selectorOf(object) {
			requirements, _ := selector.Requirements()
			for _, requirement := range requirements {
				values[key] = sets.New(requirement.ValuesUnsorted()...).Union(values[key])
			}
		}
	}
	all := map[string][]labels.Set{}
	for key := range values {
		all[key] = []labels.Set{{}, {key: "(another)"}}
		for _, value := range sets.List(values[key]) {
			all[key] = append(all[key], labels.Set{key: value})
		}
	}
	return all
}

// learn takes in that a selector picked some clusters, out of those of the tenant above, which may be nil.
func (in inference) learn(selector map[string]labels.Selector, picked []string, above *v1alpha1.Tenant) {
	for cluster, possible := range in.possible {
		matched := slices.Contains(picked, cluster)
		// Of a selector on several labels, it is not known which one failed.
		if !matched && (above == nil || len(selector) > 1 || !slices.Contains(above.Status.Clusters, cluster)) {
			continue
		}
		for key, requirements := range selector {
			if left := slices.DeleteFunc(slices.Clone(possible[key]), func(set labels.Set) bool { return requirements.Matches(set) != matched }); len(left) > 0 {
				possible[key] = left
			}
		}
	}
}

// outline adds Clusters with labels that agree with all that is known, and keeps each top to the clusters that it has.
func (in inference) outline(t *tree.Tree) {
	for name, possible := range in.possible {
		cluster := &v1alpha1.Cluster{Name: name, Spec: v1alpha1.ClusterSpec{Tenant: in.dedicated[name]}}
		for _, sets := range possible {
			cluster.Labels = labels.Merge(cluster.Labels, sets[0])
		}
		t.Put(cluster)
	}
	for name, clusters := range in.under {
		if parent := t.Tenant(name).DeepCopy(); parent != nil {
			// A selector needs a value, and no cluster has this one.
			parent.Spec.Clusters = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: v1alpha1.ClusterLabel, Operator: metav1.LabelSelectorOpIn, Values: append(sets.List(clusters), "")},
			}}
			t.Put(parent)
		}
	}
}

// decides reports whether it is known if an object's selector picks a cluster.
func (in inference) decides(object metav1.Object, cluster string) bool {
	decided := true
	for key, requirements := range selectorOf(object) {
		possible := in.possible[cluster][key]
		matches := func(set labels.Set) bool { return requirements.Matches(set) }
		if !slices.ContainsFunc(possible, matches) {
			return true
		}
		decided = decided && len(slices.DeleteFunc(slices.Clone(possible), matches)) == 0
	}
	return decided
}

// doubtsAboutClusters names the selectors that had to be guessed at: those of the change, and others beside it.
func (h *Hub) doubtsAboutClusters(t *tree.Tree, change plan.Change, reach []string) (unchecked, notes []string) {
	if !h.closed.Has("Cluster") {
		return nil, nil
	}
	in, above := h.inferClusters(change), sets.New[string]()
	doubtful := func(object metav1.Object) bool {
		tenant := v1alpha1.TenantOf(object)
		if own, ok := object.(*v1alpha1.Tenant); ok {
			tenant = own.Spec.Parent
		}
		return slices.ContainsFunc(t.Clusters(), func(cluster *v1alpha1.Cluster) bool {
			return (t.Path(tenant) == nil || t.Reaches(tenant, cluster)) && !in.decides(object, cluster.Name)
		})
	}
	changed, beside := sets.New[string](), sets.New[string]()
	for _, object := range plan.Differing(t, change) {
		if doubtful(object) {
			changed.Insert(plan.NameOf(object).String())
		}
	}
	for _, tenant := range reach {
		above.Insert(t.Lineage(tenant)...)
		if stored := h.view.Get(tenant); stored != nil && v1alpha1.Ready(stored) != nil && !slices.Equal(stored.Status.Clusters, t.ClusterNames(t.Path(tenant).MayUse)) {
			changed.Insert(plan.NameOf(stored).String())
		}
	}
	for tenant := range above {
		for grant := range t.InHome[*v1alpha1.Grant](tenant) {
			if name := plan.NameOf(grant).String(); doubtful(grant) && !changed.Has(name) {
				beside.Insert(name)
			}
		}
	}
	const because = "since you may not read their labels"
	if len(changed) > 0 {
		unchecked = append(unchecked, fmt.Sprintf("which clusters are selected by %s, %s", prose.List(sets.List(changed)), because))
	}
	if len(beside) > 0 {
		notes = append(notes, fmt.Sprintf("it is not known which clusters are selected by %s, %s", prose.List(sets.List(beside)), because))
	}
	return unchecked, notes
}
