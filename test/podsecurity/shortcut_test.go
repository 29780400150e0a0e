package podsecurity

import (
	"fmt"
	"math/rand/v2"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/internal/podsecurity"
	h "banyan.dev/banyan/test/harness"
)

// A pod that requires an SCC takes no shortcut, so it shows what the rules themselves say.

func podUID(id int64) change { return podContext(corev1.PodSecurityContext{RunAsUser: &id}) }

func withInit(pod *corev1.Pod) {
	pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "init"}}
}

func TestShortcutGivesTheDefaultsOfTheRules(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	anyUID := m.account("anyuid")
	for _, c := range []struct {
		scc string
		pod change
	}{
		{"restricted-v2", all()},
		{"restricted-v2", podUID(m.firstUID())},
		{"restricted-v2", podContext(corev1.PodSecurityContext{RunAsGroup: ptr.To[int64](7)})},
		{"nonroot-v2", podUID(101)},
		{"nonroot-v2", podUID(m.firstUID() - 1)},
		{"nonroot-v2", podContext(corev1.PodSecurityContext{RunAsUser: ptr.To[int64](101), FSGroup: ptr.To[int64](7)})},
		{"anyuid", anyUID},
		{"anyuid", all(anyUID, podUID(101))},
	} {
		for _, shape := range []change{all(), withInit, annotated("note", "kept"), manyContainers(2, &corev1.SecurityContext{})} {
			got, want := m.admits(c.scc, c.pod, shape), m.admits(c.scc, c.pod, shape, requiring(c.scc))
			delete(want.Annotations, securityv1.RequiredSCCAnnotation)
			same(t, want.Annotations, got.Annotations)
			same(t, contextsOf(want), contextsOf(got))
		}
	}
}

// A volume that is not an ordinary one keeps a pod from the shortcuts too, and leaves the choice of an SCC to the rules.
func TestShortcutAgreesWithTheRulesOnGeneratedPods(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.admits("restricted-v2")
	random, first := rand.New(rand.NewPCG(4, 4)), m.firstUID()
	unusual := volume(corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "data"}})
	outcomes := sets.New[string]()
	for range 400 {
		shape := randomContexts(random, first)
		got, refused := m.try(shape)
		want, refusedByRules := m.try(shape, unusual)
		if refused != nil || refusedByRules != nil {
			h.Refused(t, refused, refusal)
			h.Refused(t, refusedByRules, refusal)
		}
		same(t, want.Annotations, got.Annotations)
		same(t, contextsOf(want), contextsOf(got))
		outcomes.Insert(sccOf(got))
	}
	same(t, []string{"", "nonroot-v2", "restricted-v2"}, sets.List(outcomes))
}

func randomContexts(random *rand.Rand, firstUID int64) change {
	ids := []int64{101, 101, 101, firstUID, firstUID + 1, firstUID + 1_000_000, 0}
	profiles := []corev1.SeccompProfile{{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	drop := corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	capabilities := []corev1.Capabilities{
		drop, drop, drop, {Drop: []corev1.Capability{"KILL"}}, {Drop: drop.Drop, Add: []corev1.Capability{"NET_BIND_SERVICE"}}, {Drop: drop.Drop, Add: []corev1.Capability{"CHOWN"}},
	}
	mostlyTrue, mostlyFalse := []bool{true, true, true, true, true, false}, []bool{false, false, false, false, false, true}
	context := func() *corev1.SecurityContext {
		return maybe(random, corev1.SecurityContext{
			RunAsUser: maybe(random, ids...), RunAsGroup: maybe(random, ids...), RunAsNonRoot: maybe(random, mostlyTrue...),
			Privileged: maybe(random, false), AllowPrivilegeEscalation: maybe(random, mostlyFalse...), ReadOnlyRootFilesystem: maybe(random, mostlyTrue...),
			Capabilities: maybe(random, capabilities...), SeccompProfile: maybe(random, profiles...),
		})
	}
	ofPod := maybe(random, corev1.PodSecurityContext{
		RunAsUser: maybe(random, ids...), FSGroup: maybe(random, ids...), RunAsNonRoot: maybe(random, mostlyTrue...), SeccompProfile: maybe(random, profiles...),
		SupplementalGroups: ids[:random.IntN(2)], AppArmorProfile: maybe(random, corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeRuntimeDefault}),
	})
	ofApp, ofInit, hasInit := context(), context(), random.IntN(2) == 0
	return func(pod *corev1.Pod) {
		pod.Spec.SecurityContext, pod.Spec.Containers[0].SecurityContext = ofPod.DeepCopy(), ofApp.DeepCopy()
		if hasInit {
			withInit(pod)
			pod.Spec.InitContainers[0].SecurityContext = ofInit.DeepCopy()
		}
	}
}

// maybe returns nil half the time.
func maybe[T any](random *rand.Rand, values ...T) *T {
	if random.IntN(2) == 0 {
		return nil
	}
	return &values[random.IntN(len(values))]
}

func contextsOf(pod *corev1.Pod) []any {
	contexts := []any{pod.Spec.SecurityContext}
	for _, c := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
		contexts = append(contexts, c.SecurityContext)
	}
	return contexts
}

func TestShortcutAcceptsNothingThatTheRulesRefuse(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	unmounted := func(pod *corev1.Pod) { pod.Spec.AutomountServiceAccountToken = new(false) }
	defaulted := m.admits("nonroot-v2", podUID(101), withInit, unmounted)
	// The stamp keeps the pod from getting any default back.
	try := func(changes ...change) error {
		_, err := m.try(func(pod *corev1.Pod) { pod.Spec = *defaulted.Spec.DeepCopy() }, all(changes...), func(pod *corev1.Pod) {
			pod.Status.Reason = fmt.Sprint("defaulted:", 2+len(pod.Spec.Volumes))
		})
		return err
	}
	h.Must(t, try())

	unconfined := &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}
	changes := []change{
		hostNetwork, hostPath("/"),
		func(pod *corev1.Pod) { pod.Spec.HostPID = true },
		func(pod *corev1.Pod) { pod.Spec.HostIPC = true },
		func(pod *corev1.Pod) { pod.Spec.SecurityContext.RunAsUser = ptr.To[int64](0) },
		func(pod *corev1.Pod) { pod.Spec.SecurityContext.SeccompProfile = nil },
		func(pod *corev1.Pod) { pod.Spec.SecurityContext.SeccompProfile = unconfined },
		func(pod *corev1.Pod) { pod.Spec.SecurityContext.SELinuxOptions = nil },
		func(pod *corev1.Pod) { pod.Spec.SecurityContext.SELinuxOptions.Level = "s0" },
		func(pod *corev1.Pod) { pod.Spec.SecurityContext.SELinuxOptions.Type = "spc_t" },
		func(pod *corev1.Pod) {
			pod.Spec.SecurityContext.Sysctls = []corev1.Sysctl{{Name: "kernel.msgmax", Value: "1"}}
		},
	}
	for _, edit := range []func(*corev1.Container){
		func(c *corev1.Container) { c.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}} },
		func(c *corev1.Container) { c.SecurityContext = nil },
		func(c *corev1.Container) { c.SecurityContext.RunAsUser = ptr.To[int64](0) },
		func(c *corev1.Container) { c.SecurityContext.RunAsNonRoot = new(false) },
		func(c *corev1.Container) { c.SecurityContext.AllowPrivilegeEscalation = nil },
		func(c *corev1.Container) { c.SecurityContext.AllowPrivilegeEscalation = new(true) },
		func(c *corev1.Container) { c.SecurityContext.Capabilities = nil },
		func(c *corev1.Container) { c.SecurityContext.Capabilities.Drop = []corev1.Capability{"KILL"} },
		func(c *corev1.Container) { c.SecurityContext.Capabilities.Add = []corev1.Capability{"NET_ADMIN"} },
		func(c *corev1.Container) { c.SecurityContext.SeccompProfile = unconfined },
		func(c *corev1.Container) { c.SecurityContext.SELinuxOptions = &corev1.SELinuxOptions{Type: "spc_t"} },
	} {
		changes = append(changes, func(pod *corev1.Pod) { edit(&pod.Spec.Containers[0]) }, func(pod *corev1.Pod) { edit(&pod.Spec.InitContainers[0]) })
	}
	for _, apply := range changes {
		h.Refused(t, try(apply, requiring("nonroot-v2")), refusal)
		h.Refused(t, try(apply), refusal)
	}
}

func TestEditedDefaultSCCsTakeNoShortcut(t *testing.T) {
	m := newTeam(t)
	hub := m.fleet.Hub.Client
	for name, pod := range map[string]change{"restricted-v2": all(), "nonroot-v2": podUID(101)} {
		scc := &podsecurity.SCC{Name: name}
		for _, readOnly := range []bool{true, false} {
			h.Must(t, h.Edit(t.Context(), hub, scc, func() { scc.ReadOnlyRootFilesystem = readOnly }))
			h.Eventually(t, func() error {
				if got := m.admits(name, pod).Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem; (got != nil) != readOnly {
					return fmt.Errorf("%s does not yet give a read-only root only where it requires one", name)
				}
				return nil
			})
		}
	}
}
