package apps

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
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

func TestLosingAClusterByMistakeLosesNothingThatCannotBeCopiedAgain(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	added := &v1alpha1.SharedKind{ObjectMeta: in("", "poddisruptionbudgets.policy")}
	m.Setup(t, added)
	h.Create(t, m.lead.In(m.Hub), secret(shared(m.tenant, "licence"), "1"),
		&corev1.ServiceAccount{ObjectMeta: shared(m.tenant, "deployer")}, &policyv1.PodDisruptionBudget{ObjectMeta: shared(m.tenant, "added")})
	m.sharing(t, v1alpha1.ReasonInForce, "shared objects: 3")

	// Kubernetes deletes such a token with its ServiceAccount.
	token := &corev1.Secret{ObjectMeta: m.named("deployer-token"), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: "deployer"}
	h.Create(t, m.developer.In(m.East), token)
	kept := []client.Object{token, &corev1.ServiceAccount{ObjectMeta: m.named("deployer")}, &policyv1.PodDisruptionBudget{ObjectMeta: m.named("added")}}
	for _, object := range kept {
		h.Must(t, h.Read(t.Context(), m.East.Client, object))
	}

	edit(t, m.boss.In(m.Hub), m.tenant, func() { m.tenant.Spec.Clusters = h.Env("mistyped") })
	h.Gone(t, m.East.Client, secret(m.named("licence"), ""))
	edit(t, m.boss.In(m.Hub), m.tenant, func() { m.tenant.Spec.Clusters = nil })
	holds(t, m.East, m.named("licence"), "1")

	for _, object := range kept {
		before := object.GetUID()
		h.Must(t, h.Read(t.Context(), m.East.Client, object))
		h.Must(t, equal("the UID of "+object.GetName(), object.GetUID(), before))
	}
	h.Must(t, m.Hub.Client.Delete(t.Context(), added))
}
