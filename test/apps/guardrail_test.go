package apps

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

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
