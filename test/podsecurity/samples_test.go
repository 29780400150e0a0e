//go:build samples

package podsecurity

import (
	"context"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

func samples(t *testing.T, pattern string, kinds ...string) []*unstructured.Unstructured {
	t.Helper()
	dir := h.Samples(t)
	objects, err := manifests.Read(os.DirFS(dir), pattern)
	h.Must(t, err)
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return !slices.Contains(kinds, o.GetKind()) || o.GetAPIVersion() == "v1"
	})
	if len(objects) == 0 {
		t.Fatalf("there is no %v in %s", kinds, pattern)
	}
	return objects
}

func TestSampleSCCsApplyUnchanged(t *testing.T) {
	m := newTeam(t)
	hub := m.fleet.Hub.Client
	for _, scc := range samples(t, "scc/*.yaml", "SecurityContextConstraints") {
		h.Must(t, client.IgnoreAlreadyExists(hub.Create(t.Context(), scc.DeepCopy(), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))))
		h.Must(t, manifests.Apply(t.Context(), hub, []*unstructured.Unstructured{scc}))
		t.Cleanup(func() { h.Must(t, client.IgnoreNotFound(hub.Delete(context.Background(), scc))) })
	}
	m.fleet.Settle(t)
	for _, scc := range samples(t, "scc/*.yaml", "SecurityContextConstraints") {
		m.admits(scc.GetName(), m.account(scc.GetName()), requiring(scc.GetName()), func(pod *corev1.Pod) { pod.Spec.AutomountServiceAccountToken = new(false) })
	}
}

// Each verdict is worked out from OpenShift's rules: the fields that the default SCCs refuse, and the first built-in SCC that fits.
func TestSampleWorkloadsWithTheManagerKilled(t *testing.T) {
	verdicts := map[string]struct {
		scc    string
		faults []string
	}{
		"fluent-bit":                     {"hostmount-anyuid", []string{".spec.volumes[0]: Invalid value: hostPath", ".spec.volumes[1]: Invalid value: hostPath"}},
		"ingress-nginx-admission-create": {"nonroot-v2", nil},
		"ingress-nginx-admission-patch":  {"nonroot-v2", nil},
		// hostnetwork-v2 refuses UID 101, and node-exporter refuses NET_BIND_SERVICE.
		"ingress-nginx-controller": {"privileged", []string{"hostPort: Invalid value: 80:", "hostPort: Invalid value: 443:"}},
		"nginx-ingress":            {"privileged", []string{"hostPort: Invalid value: 80:", "hostPort: Invalid value: 443:"}},
		"nfs-client-provisioner":   {"hostmount-anyuid", []string{"nfs volumes are not allowed"}},
		// The SCC of its name refuses SYS_TIME.
		"node-exporter":              {"privileged", []string{".spec.hostNetwork", ".spec.hostPID", "hostPath", "SYS_TIME", ".containers[1].ports[0].hostPort"}},
		"rook-direct-mount":          {"node-exporter", []string{".spec.hostNetwork", "hostPath", ".privileged", "running with the root UID is forbidden"}},
		"traefik-ingress-controller": {"hostnetwork-v2", []string{"hostPort: Invalid value: 80:", "hostPort: Invalid value: 8080:"}},
	}
	m := newTeam(t)
	var builtIn []string
	for _, scc := range podsecurity.BuiltIn() {
		builtIn = append(builtIn, scc.Name)
	}
	plain, trusted := m.account(), m.account(builtIn...)
	m.fleet.Settle(t)
	m.fleet.KillManager(t)

	workloads := samples(t, "workload/*.yaml", "DaemonSet", "Deployment", "Job")
	same(t, len(verdicts), len(workloads))
	for _, workload := range workloads {
		var template corev1.PodTemplateSpec
		fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "template")
		h.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template))
		pod := func(pod *corev1.Pod) {
			pod.Annotations, pod.Spec = template.DeepCopy().Annotations, *template.Spec.DeepCopy()
			// These are for other rules to judge.
			pod.Spec.Tolerations, pod.Spec.PriorityClassName = nil, ""
		}
		workload.SetNamespace(m.namespace.Name)
		if verdict := verdicts[workload.GetName()]; verdict.faults == nil {
			m.admits(verdict.scc, pod, plain)
			h.Must(t, m.warns(workload))
		} else {
			m.refuses(all(pod, plain), append(verdict.faults, "It would fit "+verdict.scc+",")...)
			m.admits(verdict.scc, pod, trusted)
			h.Must(t, m.warns(workload, verdict.faults...))
		}
	}
}
