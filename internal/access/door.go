package access

import (
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Unchanged reports whether a write leaves what a Grant gives as it is, so that it needs no review. Either may be nil.
// The ownerReferences count, because with a dangling one the garbage collector would revoke the Grant.
func Unchanged(before, after *v1alpha1.Grant) bool {
	return before != nil && after != nil && apiequality.Semantic.DeepEqual(before.Spec, after.Spec) &&
		apiequality.Semantic.DeepEqual(before.OwnerReferences, after.OwnerReferences)
}

// CheckClusters refuses a Grant's new choice of clusters that its tenant may not use. Before is nil for a new one.
func CheckClusters(t *tree.Tree, tenant string, before, after *v1alpha1.Grant) error {
	switch {
	case before != nil && apiequality.Semantic.DeepEqual(before.Spec.Clusters, after.Spec.Clusters):
		return nil
	case after.Spec.Scope == v1alpha1.ScopeFleet:
		return t.CheckClusters(nil, after.Spec.Clusters)
	default:
		return t.CheckClusters(t.Path(tenant), after.Spec.Clusters)
	}
}
