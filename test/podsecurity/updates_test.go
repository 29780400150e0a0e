package podsecurity

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"banyan.dev/banyan/internal/policy"
	h "banyan.dev/banyan/test/harness"
)

func (m *team) edit(c client.Client, pod *corev1.Pod, apply change) error {
	return h.Edit(m.Context(), c, pod, func() { apply(pod) })
}

func newImage(pod *corev1.Pod) { pod.Spec.Containers[0].Image += "1" }

func labelled(pod *corev1.Pod) { metav1.SetMetaDataLabel(&pod.ObjectMeta, "seen", "true") }

// debug adds an ephemeral container, and returns it as it was stored.
func (m *team) debug(c client.Client, pod *corev1.Pod, sc *corev1.SecurityContext) (*corev1.EphemeralContainer, error) {
	h.Must(m, h.Read(m.Context(), c, pod))
	debugged := pod.DeepCopy()
	debugged.Spec.EphemeralContainers = append(debugged.Spec.EphemeralContainers, corev1.EphemeralContainer{
		Name: h.Name("debug"), Image: "shell", SecurityContext: sc,
	})
	err := c.SubResource("ephemeralcontainers").Patch(m.Context(), debugged, client.StrategicMergeFrom(pod))
	return &debugged.Spec.EphemeralContainers[len(debugged.Spec.EphemeralContainers)-1], err
}

// letDebug gives the developer the right to add ephemeral containers, which Kubernetes' admin role lacks.
func (m *team) letDebug() {
	m.Helper()
	role := &rbacv1.ClusterRole{
		Name:  h.Name("debugger"),
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods/ephemeralcontainers"}, Verbs: []string{"patch"}}},
	}
	m.fleet.Setup(m, role, h.Grant(m.tenant, role.Name, m.developer.Subject()))
	h.Eventually(m, func() error {
		return m.developer.Can(m.cluster, h.Right{Verb: "patch", Resource: "pods/ephemeralcontainers", Namespace: m.namespace.Name})
	})
}

func TestUpdateIsCheckedAgainAndChangesNoSpec(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	own, admins := m.pod(), m.pod(privileged)
	h.Create(t, m.client, own)
	h.Create(t, m.cluster.Client, admins)

	before := own.DeepCopy()
	h.Must(t, m.edit(m.client, own, newImage))
	same(t, before.Spec.SecurityContext, own.Spec.SecurityContext)
	same(t, before.Spec.Containers[0].SecurityContext, own.Spec.Containers[0].SecurityContext)

	h.Refused(t, m.edit(m.client, admins, newImage), refusal, "may not use")
	h.Must(t, m.edit(m.client, admins, labelled))
	h.Must(t, m.edit(m.cluster.Client, admins, newImage))
	h.Refused(t, m.edit(m.client, admins, annotated(securityv1.ValidatedSCCAnnotation, "restricted-v2")), "cannot be changed")
	h.Refused(t, m.edit(m.client, own, requiring("nonroot-v2")), "cannot be changed")
}

func TestEphemeralContainersGetDefaultsAndAreChecked(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.letDebug()
	pod := m.pod()
	h.Create(t, m.client, pod)

	added, err := m.debug(m.client, pod, nil)
	h.Must(t, err)
	same(t, pod.Spec.Containers[0].SecurityContext, added.SecurityContext)
	_, err = m.debug(m.client, pod, &corev1.SecurityContext{RunAsUser: ptr.To[int64](101)})
	h.Must(t, err)
	_, err = m.debug(m.client, pod, &corev1.SecurityContext{Privileged: new(true)})
	h.Refused(t, err, refusal, ".ephemeralContainers[2].privileged")
	_, err = m.debug(m.cluster.Client, pod, &corev1.SecurityContext{Privileged: new(true)})
	h.Must(t, err)
}

func TestPodFromBeforeAdoptionKeepsRunningButRunsNothingNew(t *testing.T) {
	t.Parallel()
	east, namespace := h.Shared(t).East, h.Namespace(nil, "legacy")
	h.Create(t, east.Client, namespace)
	pod := h.Pod(namespace.Name)
	pod.Finalizers = []string{"example.com/hold"}
	h.Eventually(t, func() error { return east.Client.Create(t.Context(), pod) })
	m := newTeamIn(t, east, namespace)
	m.letDebug()

	h.Must(t, m.edit(m.client, pod, labelled))
	h.Refused(t, m.edit(m.client, pod, newImage), refusal, "runAsUser: Required value: only a new pod gets the default")
	_, err := m.debug(m.client, pod, nil)
	h.Refused(t, err, refusal)
	_, err = m.debug(east.Client, pod, nil)
	h.Must(t, err)
	h.Must(t, m.client.Delete(t.Context(), pod))
	h.Must(t, m.edit(m.client, pod, func(pod *corev1.Pod) { pod.Finalizers = nil }))
	h.Gone(t, m.client, pod)
}

// inject has a webhook make, to each new pod of the team, the change that the pod's label "inject" names.
func (m *team) inject(changes map[string]change) {
	m.Helper()
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		var pod corev1.Pod
		if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
			return admission.Denied(err.Error())
		}
		changes[pod.Labels["inject"]](&pod)
		changed, _ := json.Marshal(pod)
		return admission.PatchResponseFromRaw(request.Object.Raw, changed)
	})})
	m.Cleanup(server.Close)
	h.Create(m, m.cluster.Client, &admissionv1.MutatingWebhookConfiguration{
		Name: h.Name("injector"),
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "inject.example.com", SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules:             []admissionv1.RuleWithOperations{policy.Namespaced("", []string{"pods"}, policy.Create).RuleWithOperations},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: m.namespace.Name}},
			ObjectSelector:    &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{policy.Has("inject")}},
		}},
	})
}

func TestInjectedSidecarGetsDefaultsAndIsValidatedLast(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.inject(map[string]change{
		"plain":      manyContainers(1, nil),
		"fixed-uid":  manyContainers(1, &corev1.SecurityContext{RunAsUser: ptr.To[int64](1337)}),
		"privileged": manyContainers(1, &corev1.SecurityContext{Privileged: new(true)}),
		"group":      func(pod *corev1.Pod) { pod.Spec.SecurityContext.FSGroup = ptr.To[int64](1337) },
		"root":       func(pod *corev1.Pod) { pod.Spec.Containers[0].SecurityContext.RunAsUser = ptr.To[int64](0) },
	})
	injected := func(name string) change {
		return func(pod *corev1.Pod) { pod.Labels = map[string]string{"inject": name} }
	}

	m.admits("nonroot-v2", injected("fixed-uid"))
	pod := m.admits("restricted-v2", injected("plain"))
	same(t, pod.Spec.Containers[0].SecurityContext, pod.Spec.Containers[1].SecurityContext)
	m.refuses(injected("privileged"), ".containers[1].privileged")
	m.admits("privileged", injected("privileged"), m.account("privileged"))

	m.refuses(injected("root"), ".containers[0].runAsUser", "until a mutating webhook or policy changed it")
	pod, err := m.try(injected("group"))
	h.Must(t, err)
	same(t, 1337, *pod.Spec.SecurityContext.FSGroup)
}
