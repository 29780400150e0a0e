// Package restore keeps a hub that has lost its memory from undoing what its members have: an empty or older hub
// would prune what it does not know of, and bring back access that has since been revoked.
//
// After writing to a member, the manager counts that on the hub and then leaves the count in the member.
// A member whose count the hub cannot account for is paused until an admin resumes it.
package restore

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
)

const markName = "banyan-revision"

// mark is what a member last heard from a hub.
type mark struct {
	// installation is the UID of the hub's Cluster CRD, which outlives neither the hub nor its objects.
	installation string
	// cluster is the UID of the member's Cluster.
	cluster  string
	revision int64
	crds     crds
}

// crds has the UID of each CRD of the tree, by its name. That of one which is gone is empty.
type crds map[string]string

// gone returns the first CRD that is, if any.
func (c crds) gone() string {
	names := slices.Sorted(maps.Keys(c))
	if i := slices.IndexFunc(names, func(name string) bool { return c[name] == "" }); i >= 0 {
		return names[i]
	}
	return ""
}

// replaced reports whether a CRD is known to have been another than the one of this UID.
func (c crds) replaced(name, uid string) bool { return uid == "" || (c[name] != "" && c[name] != uid) }

func (m mark) String() string { return fmt.Sprintf("%.8s-%d", m.installation, m.revision) }

func (m mark) configMap() *corev1.ConfigMap {
	data := map[string]string{"installation": m.installation, "cluster": m.cluster, "revision": strconv.FormatInt(m.revision, 10)}
	maps.Copy(data, m.crds)
	return &corev1.ConfigMap{Namespace: v1alpha1.SystemNamespace, Name: markName, Data: data}
}

func markOf(configMap *corev1.ConfigMap) mark {
	revision, _ := strconv.ParseInt(configMap.Data["revision"], 10, 64)
	named := maps.Clone(configMap.Data)
	maps.DeleteFunc(named, func(key, _ string) bool { return !strings.Contains(key, ".") })
	return mark{configMap.Data["installation"], configMap.Data["cluster"], revision, named}
}

// aheadOf reports whether a member with this mark has seen a later state of the very same hub.
// A Cluster that an admin has removed and made again there counts anew.
func (m mark) aheadOf(hub mark) bool {
	return m.installation == hub.installation && m.cluster == hub.cluster && m.revision > hub.revision
}

// doubt says why a hub may not take over a member that has this mark, or is empty.
func doubt(member, hub mark) string {
	var reinstalled []string
	for name, uid := range hub.crds {
		if member.crds.replaced(name, uid) {
			reinstalled = append(reinstalled, name)
		}
	}
	switch slices.Sort(reinstalled); {
	case member.installation != hub.installation:
		return "it was last managed by another hub, or by this one before it was restored or its CRDs were deleted"
	case member.aheadOf(hub):
		return fmt.Sprintf("it has seen revision %d, and the hub is back at %d", member.revision, hub.revision)
	case len(reinstalled) > 0:
		return "the hub lost the objects of " + prose.Named("CRD", reinstalled) + " in a reinstall"
	default:
		return ""
	}
}
