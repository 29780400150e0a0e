package apps

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	h "banyan.dev/banyan/test/harness"
)

func TestDescribeReadsClaimsFromTheCluster(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	m.Listed(t, m.tenant, m.namespace)
	for range 2 {
		claim := newClaim(m.namespace)
		claim.Spec.Image = ""
		m.ship(t, claim, platformv1.ReasonWaitingForImage)
	}
	h.Says(t, m.CLI(t, m.developer).OK("describe", "namespace", m.namespace), "east v1 2 none get, list, watch, create, update, patch, delete -")

	quota := &corev1.ResourceQuota{ObjectMeta: m.named("claims"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{claimCount: resource.MustParse("7")}}}
	h.Create(t, m.East.Client, quota)
	until(t, m.East.Client, quota, func() error { return equal("the count of limits in force", len(quota.Status.Hard), 1) })
	h.Says(t, m.CLI(t, m.developer).OK("describe", m.namespace), "east v1 2 7 (quota claims)")
	h.Says(t, m.CLI(t, m.author).OK("describe", m.namespace), "east v1 2 hidden get, list, watch, create, update, patch delete")
	h.Says(t, m.CLI(t, m.developer).OK("describe", m.namespace, "-o", "json"), `"storedVersion": "v1"`, `"count": 2`, `"limit": 7`)
}
