package apps

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	h "banyan.dev/banyan/test/harness"
)

func TestGuardrailsHoldForCopies(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	stored := policy.Validating{
		Name:        h.Name("no-passwords"),
		Match:       policy.Match{Rules: []admissionv1.NamedRuleWithOperations{policy.Namespaced("", []string{"configmaps"}, policy.Create, policy.Update)}},
		Validations: []admissionv1.Validation{policy.Require(`!has(object.data) || !("password" in object.data)`, `"a password belongs in a Secret"`)},
	}.Deny()[0]
	m.Setup(t, stored, &v1alpha1.Guardrail{ObjectMeta: h.InHome(m.company, "passwords"), Spec: v1alpha1.GuardrailSpec{Policy: stored.GetName()}})

	original := &corev1.ConfigMap{ObjectMeta: shared(m.tenant, "settings"), Data: map[string]string{"password": "1"}}
	h.Create(t, m.lead.In(m.Hub), original)
	m.sharing(t, v1alpha1.ReasonApplyFailed, "ConfigMap settings", "a password belongs in a Secret")
	lacks(t, m.East, &corev1.ConfigMap{ObjectMeta: m.named("settings")})

	edit(t, m.lead.In(m.Hub), original, func() { original.Data = nil })
	m.sharing(t, v1alpha1.ReasonInForce)
}

func TestMaxReplicasRefusesAClaimAtTheDoor(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	author, older := m.author.In(m.East), m.ship(t, newClaim(m.namespace), v1alpha1.ReasonInForce)
	m.Setup(t, &v1alpha1.Guardrail{ObjectMeta: h.InHome(m.company, "replicas"), Spec: v1alpha1.GuardrailSpec{
		Policy: "max-replicas", Params: &runtime.RawExtension{Raw: []byte(`{"maxReplicas": 2}`)},
	}})

	// A claim from before the Guardrail may keep its maxReplicas, but the Deployment that it makes is held to the limit.
	edit(t, author, older, func() { older.Spec.Replicas = 3 })
	m.says(t, older, platformv1.ReasonRefused, "the Deployment was refused", "3 replicas, and the limit is 2")
	h.Refused(t, scale(t, author, older, 4), "4 replicas, and the limit is 2")
	h.Must(t, scale(t, author, older, 2))
	m.says(t, older, v1alpha1.ReasonInForce)

	claim := newClaim(m.namespace)
	h.Refused(t, author.Create(t.Context(), claim), m.company.Name, "5 replicas, and the limit is 2")
	claim.Spec.MaxReplicas = 2
	m.ship(t, claim, v1alpha1.ReasonInForce)
	h.Refused(t, h.Edit(t.Context(), author, claim, func() { claim.Spec.MaxReplicas = 3 }), "3 replicas, and the limit is 2")
}
