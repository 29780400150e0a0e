// Package space decides which namespaces Spaces ask for, own and take with them.
package space

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// ReservedPrefixes begin the names that no tenant's namespace may have. "default" is reserved too.
var ReservedPrefixes = []string{v1alpha1.HomePrefix, "kube-", "openshift-"}

// Wants reports whether a Space asks for a namespace in a cluster that its tenant may use.
func Wants(t *tree.Tree, space *v1alpha1.Space, cluster *v1alpha1.Cluster) bool {
	return space.DeletionTimestamp == nil && !Expired(t, space) && selects(t, space, cluster)
}

func selects(t *tree.Tree, space *v1alpha1.Space, cluster *v1alpha1.Cluster) bool {
	return tree.Selects(space.Spec.Clusters, cluster) && t.Path(v1alpha1.TenantOf(space)).MayUse(cluster)
}

// Expired reports whether a Space's TTL has run out.
func Expired(t *tree.Tree, space *v1alpha1.Space) bool {
	expiry, ok := space.Expiry()
	return ok && !expiry.After(t.Now())
}

// Owns reports whether a namespace was made by this Space, or by an earlier one that stood in its place.
// It goes by names and not UIDs, so that a restore changes nothing. A provisioner inherits only from itself.
func Owns(space *v1alpha1.Space, namespace *tree.Namespace) bool {
	if namespace == nil || v1alpha1.TenantOf(space) == "" || namespace.Annotations[v1alpha1.SpaceAnnotation] != v1alpha1.TenantOf(space) {
		return false
	}
	creator := space.Annotations[v1alpha1.CreatorAnnotation]
	return creator == "" || creator == namespace.Annotations[v1alpha1.CreatorAnnotation]
}

// Of returns the Space that owns a namespace or, if there is no namespace, the oldest that asks for one.
func Of(t *tree.Tree, cluster *v1alpha1.Cluster, name string, existing *tree.Namespace) *v1alpha1.Space {
	spaces := slices.SortedFunc(t.SpacesNamed(name), func(a, b *v1alpha1.Space) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace))
	})
	for _, space := range spaces {
		if Owns(space, existing) || (existing == nil && Wants(t, space, cluster) && !cluster.Spec.Cordoned && CheckName(name) == nil) {
			return space
		}
	}
	return nil
}

// deletesNamespaces reports whether a deleted Space asks for its namespaces to go with it.
func deletesNamespaces(space *v1alpha1.Space) bool {
	return space.DeletionTimestamp != nil && deletesNamespacesAt(space, space.DeletionTimestamp.Time)
}

func deletesNamespacesAt(space *v1alpha1.Space, deletion time.Time) bool {
	expiry, hasTTL := space.Expiry()
	return space.Spec.DeletionPolicy == v1alpha1.DeletionDelete || (hasTTL && !expiry.After(deletion))
}

// Deletes reports whether a Space's namespace in a cluster is to be deleted now. One in a cluster that the Space
// does not select stays, since whoever wrote the Space may have no rights there.
func Deletes(t *tree.Tree, space *v1alpha1.Space, cluster *v1alpha1.Cluster) bool {
	return condemned(space) && selects(t, space, cluster)
}

// TakesAlong reports whether a Space, if it were deleted on purpose now, would delete its namespace in a cluster.
func TakesAlong(t *tree.Tree, space *v1alpha1.Space, cluster *v1alpha1.Cluster) bool {
	return deletesNamespacesAt(space, t.Now()) && selects(t, space, cluster)
}

// condemned is true once the manager has found the deletion of a Space that takes its namespaces along to be deliberate.
func condemned(space *v1alpha1.Space) bool {
	ready := v1alpha1.Ready(space)
	return deletesNamespaces(space) && ready != nil && ready.Reason == v1alpha1.ReasonDeleting
}

// CheckName refuses a name that no tenant's namespace may have.
func CheckName(name string) error {
	if name == "default" || slices.ContainsFunc(ReservedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return fmt.Errorf("the name %q is reserved, as are default and all that begin with %s", name, strings.Join(ReservedPrefixes, ", "))
	}
	return nil
}

// Lookup returns the namespace of the name in question in one cluster, or nil.
type Lookup func(cluster string) *tree.Namespace

// Check refuses a new or changed Space that could not be what it asks for. Before is nil for a new one.
func Check(t *tree.Tree, before, after *v1alpha1.Space, existing Lookup) error {
	if before == nil {
		if err := CheckName(after.Name); err != nil {
			return err
		}
		for other := range t.SpacesNamed(after.Name) {
			if other.Namespace != after.Namespace {
				return fmt.Errorf("the name %q is taken by another tenant's Space; choose another", after.Name)
			}
		}
	} else if !apiequality.Semantic.DeepEqual(before.Spec.TTL, after.Spec.TTL) && Expired(t, after) {
		return fmt.Errorf("ttl counts from the Space's creation %s ago, so %s would delete its namespaces at once; set a longer one",
			t.Now().Sub(after.CreationTimestamp.Time).Round(time.Second), after.Spec.TTL.Duration)
	}

	if before != nil && apiequality.Semantic.DeepEqual(before.Spec.Clusters, after.Spec.Clusters) {
		return nil
	}
	if err := t.CheckClusters(t.Path(v1alpha1.TenantOf(after)), after.Spec.Clusters); err != nil {
		return err
	}
	for _, cluster := range t.Clusters() {
		if !selects(t, after, cluster) || (before != nil && selects(t, before, cluster)) {
			continue
		}
		switch namespace := existing(cluster.Name); {
		case namespace == nil:
		case !Owns(after, namespace):
			return fmt.Errorf("namespace %q already exists in cluster %s, and a Space never takes one over; choose another name, or leave that cluster out",
				after.Name, cluster.Name)
		case before == nil && after.Spec.TTL != nil && !namespace.Terminating:
			return fmt.Errorf("namespace %q already exists in cluster %s, and would be deleted when the time is up; "+
				"choose another name, or create the Space as a lasting one and then edit it", after.Name, cluster.Name)
		}
	}
	return nil
}
