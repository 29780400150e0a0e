package apps

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	h "banyan.dev/banyan/test/harness"
)

func TestCopiesLeaveAClusterThatTheTenantMayNoLongerUse(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	noEgress := &networkingv1.NetworkPolicy{ObjectMeta: shared(m.company, "no-egress")}
	noEgress.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeEgress}
	h.Create(t, m.boss.In(m.Hub), noEgress, &corev1.ConfigMap{ObjectMeta: shared(m.company, "settings")}, secret(shared(m.tenant, "token"), "1"))
	h.Create(t, m.developer.In(m.East), secret(m.named("own"), "mine"))
	copied, settings, bound := holds(t, m.East, m.named("token"), "1"), &corev1.ConfigMap{ObjectMeta: m.named("settings")}, &networkingv1.NetworkPolicy{ObjectMeta: m.named(noEgress.Name)}
	until(t, m.East.Client, settings, func() error { return h.Read(t.Context(), m.East.Client, bound) })

	edit(t, m.boss.In(m.Hub), m.tenant, func() { m.tenant.Spec.Clusters = h.Only(m.Hub.Name) })
	h.Gone(t, m.East.Client, copied)
	h.Gone(t, m.East.Client, settings)
	h.Must(t, h.Read(t.Context(), m.East.Client, bound))
	holds(t, m.East, m.named("own"), "mine")

	edit(t, m.boss.In(m.Hub), m.tenant, func() { m.tenant.Spec.Clusters = nil })
	holds(t, m.East, m.named("token"), "1")
}
