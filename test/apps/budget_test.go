package apps

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func budget(name corev1.ResourceName, amount string) func(*v1alpha1.TenantSpec) {
	return func(spec *v1alpha1.TenantSpec) {
		spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{name: resource.MustParse(amount)})
	}
}

func TestBudgetIsTheCauseOnTheClaim(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t), budget(corev1.ResourceRequestsCPU, "150m"))
	claim := newClaim(m.namespace)
	claim.Spec.Replicas = 2
	m.ship(t, claim, platformv1.ReasonOverBudget, "requests.cpu=100m", "requests.cpu=150m")
	h.Must(t, m.author.Cannot(m.East, m.right("list", "replicasets.apps")))

	edit(t, m.author.In(m.East), claim, func() { claim.Spec.Replicas = 1 })
	m.says(t, claim, v1alpha1.ReasonInForce)
}

func TestThirdClaimIsRefusedByABudget(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t), budget(claimCount, "2"))
	m.takesTwoClaims(t)
}
