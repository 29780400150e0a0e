package tree

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// StampOrigin marks a root that has no origin of its own yet. No Grant is in force without its root, so the mark
// comes back in time from any backup, in any order.
func StampOrigin(tenant *v1alpha1.Tenant) {
	if _, stamped := originOf(tenant); tenant.Spec.Parent == "" && !stamped {
		metav1.SetMetaDataAnnotation(&tenant.ObjectMeta, v1alpha1.OriginAnnotation, tenant.Name+"/"+string(tenant.UID))
	}
}

// originOf disregards the mark of another tenant, whose manifest has served as a template.
func originOf(tenant *v1alpha1.Tenant) (uid string, stamped bool) {
	return strings.CutPrefix(tenant.Annotations[v1alpha1.OriginAnnotation], tenant.Name+"/")
}

// AwaitsResume reports whether a stored root has come back from a backup, and no admin has resumed it since.
func AwaitsResume(tenant *v1alpha1.Tenant) bool {
	origin, stamped := originOf(tenant)
	uid := string(tenant.UID)
	return tenant.Spec.Parent == "" && stamped && uid != "" && uid != origin && uid != tenant.Annotations[v1alpha1.ResumeAnnotation]
}

// Resumed returns a copy of a root that no longer awaits that.
func Resumed(root *v1alpha1.Tenant) *v1alpha1.Tenant {
	resumed := root.DeepCopy()
	metav1.SetMetaDataAnnotation(&resumed.ObjectMeta, v1alpha1.ResumeAnnotation, string(root.UID))
	return resumed
}

// WithheldIn reports whether the path's Grants give nothing in a cluster for now, because some may have been revoked
// since the backup. That is so only on the hub, which cannot be paused as a member is: it has to make the homes.
func (p Path) WithheldIn(cluster string) bool {
	return cluster == v1alpha1.HubCluster && len(p) > 0 && AwaitsResume(p[0])
}
