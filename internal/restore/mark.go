// Package restore keeps a hub that has lost its memory from undoing what its members have: an empty or older hub
// would prune what it does not know of, and bring back access that has since been revoked.
//
// After writing to a member, the manager counts that on the hub and then leaves the count in the member.
// A member whose count the hub cannot account for is paused until an admin resumes it.
package restore

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

const markName = "banyan-revision"

// mark is what a member last heard from a hub.
type mark struct {
	// installation is the UID of the hub's Cluster CRD, which outlives neither the hub nor its objects.
	installation string
	// cluster is the UID of the member's Cluster.
	cluster  string
	revision int64
}

func (m mark) String() string { return fmt.Sprintf("%.8s-%d", m.installation, m.revision) }

func (m mark) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: markName},
		Data:       map[string]string{"installation": m.installation, "cluster": m.cluster, "revision": strconv.FormatInt(m.revision, 10)},
	}
}

func markOf(configMap *corev1.ConfigMap) mark {
	revision, _ := strconv.ParseInt(configMap.Data["revision"], 10, 64)
	return mark{configMap.Data["installation"], configMap.Data["cluster"], revision}
}

// doubt says why a hub may not take over a member that has this mark, or is empty.
// A Cluster that an admin has removed and made again on the same hub leaves no doubt.
func doubt(member, hub mark) string {
	switch {
	case member.installation != hub.installation:
		return "it was last managed by another hub, or by this one before it was restored or its CRDs were deleted"
	case member.cluster == hub.cluster && member.revision > hub.revision:
		return fmt.Sprintf("it has seen revision %d, and the hub is back at %d", member.revision, hub.revision)
	default:
		return ""
	}
}
