package podsecurity

import (
	"fmt"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/podsecurity"
	h "banyan.dev/banyan/test/harness"
)

// Every custom SCC here comes before the default and fits a plain pod, which takes the most questions to the authorizer.
func TestTheMostCustomSCCsHoldWithTheManagerKilled(t *testing.T) {
	m := newTeam(t)
	m.letDebug()
	var sccs []*podsecurity.SCC
	for i := range podsecurity.MaxCustom {
		scc := custom("many")
		scc.Priority, scc.AllowHostIPC = new(int32(200-i)), true
		sccs = append(sccs, scc)
	}
	store(t, sccs...)
	h.Refused(t, m.fleet.Hub.Client.Create(t.Context(), custom("one-more")), "at most 64")
	hostIPC := func(pod *corev1.Pod) { pod.Spec.HostIPC = true }
	middle, last := m.account(sccs[20].Name, sccs[63].Name), m.account(sccs[63].Name)
	m.admits(sccs[63].Name, last)

	m.fleet.KillManager(t)
	m.admits(sccs[20].Name, middle)
	m.admits("restricted-v2", annotated(securityv1.ValidatedSCCAnnotation, sccs[0].Name))
	m.admits("nonroot-v2", manyContainers(100, &corev1.SecurityContext{RunAsUser: ptr.To[int64](101)}))
	m.refuses(hostIPC, "Host IPC is not allowed", "It would fit "+sccs[0].Name)
	m.refuses(traefik, ".spec.hostNetwork")
	h.Must(t, m.warns(m.deployment(traefik), ".spec.hostNetwork"))

	deployment := m.deployment(last, hostIPC)
	h.Create(t, m.client, deployment)
	h.Must(t, m.warnings.say())
	pod := m.podOf(deployment)
	same(t, sccs[63].Name, sccOf(pod))
	h.Must(t, m.edit(m.client, pod, newImage))
	_, err := m.debug(m.client, pod, nil)
	h.Must(t, err)
	_, err = m.debug(m.client, pod, &corev1.SecurityContext{Privileged: new(true)})
	h.Refused(t, err, refusal, "Privileged containers are not allowed")
}

func TestRestartKeepsRangesApartAndSurvivesABadSCC(t *testing.T) {
	m := newTeam(t)
	restart := m.fleet.KillManager(t)
	bad := custom("bad")
	bad.RunAsUser.Type, bad.Priority, bad.Groups = "MustRunAs", ptr.To[int32](99), []string{"system:authenticated"}
	bad.Annotations = map[string]string{v1alpha1.ForceAnnotation: "true"}
	store(t, bad)
	copied, brought, fresh := h.Namespace(m.tenant, "copied"), h.Namespace(m.tenant, "brought"), h.Namespace(m.tenant, "fresh")
	copied.Annotations = m.namespace.DeepCopy().Annotations
	brought.Annotations = map[string]string{securityv1.UIDRangeAnnotation: "5000-5999", securityv1.SupplementalGroupsAnnotation: "7000/10,8000/10"}
	h.Create(t, m.cluster.Client, copied, brought, fresh)
	writes := m.fleet.RecordWrites(t)
	restart()

	before, seen := m.namespace.DeepCopy(), sets.New[string]()
	for _, namespace := range []*corev1.Namespace{m.namespace, copied, brought, fresh} {
		pod := h.Pod(namespace.Name)
		h.Eventually(t, func() error { return m.client.Create(t.Context(), pod) })
		same(t, "restricted-v2", sccOf(pod))
		uid, context := *pod.Spec.Containers[0].SecurityContext.RunAsUser, pod.Spec.SecurityContext
		seen.Insert(fmt.Sprint("uid ", uid), fmt.Sprint("group ", *context.FSGroup), context.SELinuxOptions.Level)
	}
	if len(seen) != 12 || !seen.HasAll("uid 5000", "group 7000") {
		t.Errorf("want four of each, and those that were brought: %v", sets.List(seen))
	}
	h.Must(t, h.Read(t.Context(), m.cluster.Client, m.namespace))
	same(t, before.Annotations, m.namespace.Annotations)
	m.fleet.Setup(t, h.Grant(m.tenant, "view", m.developer.Subject()))
	for _, write := range writes() {
		if write.Resource == podsecurity.Resource.Resource || write.Name == "banyan-scc" || write.Name == "banyan-runtime-sockets" {
			t.Errorf("the restart wrote: %s", write)
		}
	}
}

func TestInvalidSCCIsRefused(t *testing.T) {
	t.Parallel()
	scc := custom("invalid")
	scc.RunAsUser.Type = "MustRunAsNonroot"
	h.Refused(t, h.Shared(t).Hub.Client.Create(t.Context(), scc), "runAsUser.type", "MustRunAsNonRoot")
}

func TestBuiltInSCCCanBeEditedAndComesBackWhenDeleted(t *testing.T) {
	m := newTeam(t)
	hub, scc := m.fleet.Hub.Client, &podsecurity.SCC{Name: "nonroot-v2"}
	h.Must(t, h.Edit(t.Context(), hub, scc, func() { scc.Groups = nil }))
	h.Eventually(t, func() error { _, err := m.try(uid(101)); return h.IsRefusal(err, refusal, "must be in the ranges") })

	h.Must(t, hub.Delete(t.Context(), scc))
	m.admits("nonroot-v2", uid(101))
	h.Eventually(t, func() error { return hub.Get(t.Context(), client.ObjectKeyFromObject(scc), scc) })
}
