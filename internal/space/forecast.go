package space

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// TakesAlong reports whether a Space, if it were deleted on purpose now, would delete its namespace in a cluster.
func TakesAlong(t *tree.Tree, space *v1alpha1.Space, cluster *v1alpha1.Cluster) bool {
	deleted := space.DeepCopy()
	deleted.DeletionTimestamp = &metav1.Time{Time: t.Now()}
	meta.SetStatusCondition(&deleted.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionReady, Reason: v1alpha1.ReasonDeleting, ObservedGeneration: deleted.Generation,
	})
	return Deletes(t, deleted, cluster)
}

// CheckName refuses a name that no tenant's namespace may have.
func CheckName(name string) error { return checkName(name) }
