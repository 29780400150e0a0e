package apps

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	h "banyan.dev/banyan/test/harness"
)

// labelled waits until the team's namespace has a label, or lacks it if the value is empty.
func (m *team) labelled(t *testing.T, key, value string) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: in("", m.namespace)}
	until(t, m.East.Client, namespace, func() error { return equal("the label "+key, namespace.Labels[key], value) })
}

// setLabels has the company's owner set the team's namespaceLabels.
func (m *team) setLabels(t *testing.T, labels map[string]string) error {
	t.Helper()
	return h.Edit(t.Context(), m.boss.In(m.Hub), m.tenant, func() { m.tenant.Spec.NamespaceLabels = labels })
}

func TestLabelsAreInheritedAndHeld(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	edit(t, m.Hub.Client, m.company, func() { m.company.Spec.NamespaceLabels = map[string]string{"example.com/cost-centre": "4711"} })
	h.Must(t, m.setLabels(t, map[string]string{"team": "shop"}))
	m.labelled(t, "example.com/cost-centre", "4711")
	m.labelled(t, "team", "shop")

	lead, namespace := m.lead.In(m.East), &corev1.Namespace{ObjectMeta: in("", m.namespace)}
	h.Refused(t, h.Edit(t.Context(), lead, namespace, func() { namespace.Labels["example.com/cost-centre"] = "0" }), "example.com/cost-centre", "namespaceLabels")
	h.Refused(t, h.Edit(t.Context(), lead, namespace, func() { delete(namespace.Labels, "team") }), "the label team")
	edit(t, lead, namespace, func() { namespace.Labels["own"] = "kept" })
	h.Refused(t, m.setLabels(t, map[string]string{"example.com/cost-centre": "0"}), m.company.Name, "4711")

	h.Must(t, m.setLabels(t, nil))
	m.labelled(t, "team", "")
	m.labelled(t, "own", "kept")
}

func TestInheritedLabelsLiftNoRule(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	for _, key := range []string{v1alpha1.EnforceLabel, v1alpha1.GlobalLabel, "pod-security.kubernetes.io/enforce", "openshift.io/run-level", corev1.LabelMetadataName} {
		h.Refused(t, m.setLabels(t, map[string]string{key: "warn"}), key, "rules depend on")
	}

	guardrail := func(selector metav1.LabelSelectorRequirement) *v1alpha1.Guardrail {
		return &v1alpha1.Guardrail{ObjectMeta: h.InHome(m.company, "replicas"), Spec: v1alpha1.GuardrailSpec{
			Policy: "max-replicas", Params: &runtime.RawExtension{Raw: []byte(`{"maxReplicas": 5}`)},
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{selector}},
		}}
	}
	unlessExempt := guardrail(policy.Lacks("exempt"))
	m.Setup(t, unlessExempt, guardrail(policy.Is("stage", "live")))
	h.Refused(t, m.setLabels(t, map[string]string{"exempt": "true"}), "would lift Guardrail", unlessExempt.Name)

	h.Must(t, m.setLabels(t, map[string]string{"stage": "live"}))
	m.labelled(t, "stage", "live")
	h.Must(t, m.setLabels(t, map[string]string{"stage": "test", "seen": "yes"}))
	m.labelled(t, "seen", "yes")
	m.labelled(t, "stage", "live")
}
