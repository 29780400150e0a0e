package access

import (
	"cmp"
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// usurped reports whether a Grant's subject is a ServiceAccount in a namespace that an unrelated tenant has made
// since the Grant. Any owner can take a free name, and must not get what was given to its earlier holder.
func usurped(t *tree.Tree, grant *v1alpha1.Grant, subject v1alpha1.Subject) bool {
	if subject.Kind != v1alpha1.ServiceAccountKind {
		return false
	}
	namespace := t.Namespace(cmp.Or(subject.Cluster, v1alpha1.HubCluster), subject.Namespace)
	holder := holderOf(namespace)
	granter := v1alpha1.TenantOf(grant)
	if holder == "" || slices.Contains(t.Lineage(holder), granter) || slices.Contains(t.Lineage(granter), holder) {
		return false
	}
	// A Space outlives its namespace when a cluster is re-created, and the namespace its Space when the hub is.
	since := namespace.Created
	if space := t.Get[*v1alpha1.Space](v1alpha1.HomeOf(holder), namespace.Name); space != nil && namespace.Annotations[v1alpha1.SpaceAnnotation] == holder &&
		space.CreationTimestamp.Time.Before(since) {
		since = space.CreationTimestamp.Time
	}
	return since.After(grant.CreationTimestamp.Time)
}

// holderOf returns the tenant whose people control a namespace or a home, or "".
func holderOf(namespace *tree.Namespace) string {
	if namespace == nil {
		return ""
	}
	return cmp.Or(namespace.Labels[v1alpha1.HomeLabel], namespace.Tenant())
}

// withoutUsurpers returns a Grant, or a copy of it that lacks its usurped subjects.
func withoutUsurpers(t *tree.Tree, grant *v1alpha1.Grant) *v1alpha1.Grant {
	isUsurped := func(subject v1alpha1.Subject) bool { return usurped(t, grant, subject) }
	if !slices.ContainsFunc(grant.Spec.Subjects, isUsurped) {
		return grant
	}
	trimmed := grant.DeepCopy()
	trimmed.Spec.Subjects = slices.DeleteFunc(trimmed.Spec.Subjects, isUsurped)
	return trimmed
}
