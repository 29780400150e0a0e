package podsecurity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	h "banyan.dev/banyan/test/harness"
)

func same[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestPodThatAsksForNothingGetsRestrictedDefaults(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	pod := m.pod(func(pod *corev1.Pod) { pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "init"}} })
	h.Create(t, m.client, pod)

	same(t, map[string]string{
		securityv1.ValidatedSCCAnnotation: "restricted-v2", securityv1.ValidatedSCCSubjectTypeAnnotation: "serviceaccount",
	}, pod.Annotations)
	same(t, &corev1.PodSecurityContext{
		FSGroup:        new(m.firstUID()),
		SELinuxOptions: &corev1.SELinuxOptions{Level: m.namespace.Annotations[securityv1.MCSAnnotation]},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}, pod.Spec.SecurityContext)
	for _, c := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
		same(t, &corev1.SecurityContext{
			RunAsUser: new(m.firstUID()), RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}, c.SecurityContext)
	}
	same(t, "", pod.Status.Reason)
	h.Must(t, m.warnings.say())
}

func TestWhatEveryoneMayAskFor(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	sensitivity, categories, _ := strings.Cut(m.namespace.Annotations[securityv1.MCSAnnotation], ":")
	high, low, _ := strings.Cut(categories, ",")
	for _, pod := range []change{
		uid(m.firstUID() + 9999),
		adding("NET_BIND_SERVICE"),
		podContext(corev1.PodSecurityContext{FSGroup: new(m.firstUID()), SupplementalGroups: []int64{5555}, RunAsGroup: ptr.To[int64](0)}),
		podContext(corev1.PodSecurityContext{SELinuxOptions: &corev1.SELinuxOptions{Level: sensitivity + ":" + low + "," + high}}),
		podContext(corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: "net.ipv4.tcp_syncookies", Value: "1"}}}),
		all(podContext(corev1.PodSecurityContext{RunAsUser: ptr.To[int64](0)}), uid(m.firstUID())),
		volume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}),
		annotated("seccomp.security.alpha.kubernetes.io/pod", "docker/default"),
		func(pod *corev1.Pod) { pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80}} },
		func(pod *corev1.Pod) { pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows} },
	} {
		m.admits("restricted-v2", pod)
	}
	for _, pod := range []change{
		uid(101),
		uid(m.firstUID() + 10_000),
		podContext(corev1.PodSecurityContext{RunAsUser: ptr.To[int64](1001), FSGroup: ptr.To[int64](1001)}),
		podContext(corev1.PodSecurityContext{FSGroup: new(m.firstUID() + 1)}),
	} {
		same(t, new(true), m.admits("nonroot-v2", pod).Spec.Containers[0].SecurityContext.RunAsNonRoot)
	}
	pod := m.admits("nonroot-v2", container(corev1.SecurityContext{RunAsUser: ptr.To[int64](1001), SELinuxOptions: &corev1.SELinuxOptions{}}))
	same(t, pod.Spec.SecurityContext.SELinuxOptions, pod.Spec.Containers[0].SecurityContext.SELinuxOptions)
}

func TestEachRuleRefusesUntilAnSCCAllowsIt(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	trusted := m.account("privileged")
	unconfined := &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}
	for _, c := range []struct {
		pod   change
		fault string
		fits  string
	}{
		{uid(0), fmt.Sprintf(".containers[0].runAsUser: Invalid value: 0: must be in the ranges: [%d, %d]", m.firstUID(), m.firstUID()+9999), "anyuid"},
		{podContext(corev1.PodSecurityContext{RunAsUser: ptr.To[int64](0)}), "running with the root UID is forbidden", "anyuid"},
		{podContext(corev1.PodSecurityContext{RunAsNonRoot: new(false), FSGroup: ptr.To[int64](7)}), "runAsNonRoot: Invalid value: false: must be true", "anyuid"},
		{all(uid(0), podContext(corev1.PodSecurityContext{FSGroup: ptr.To[int64](7)})), "fsGroup: Invalid value: 7: 7 is not an allowed group", "anyuid"},
		{privileged, ".containers[0].privileged: Invalid value: true: Privileged containers are not allowed", "node-exporter"},
		{container(corev1.SecurityContext{AllowPrivilegeEscalation: new(true)}), "Allowing privilege escalation for containers is not allowed", "anyuid"},
		{adding("NET_BIND_SERVICE", "NET_ADMIN"), "capabilities.add: Invalid value: NET_ADMIN: capability may not be added", "privileged"},
		{hostNetwork, ".spec.hostNetwork: Invalid value: true: Host network is not allowed to be used", "hostnetwork-v2"},
		{func(pod *corev1.Pod) { pod.Spec.HostPID = true }, "Host PID is not allowed to be used", "hostaccess"},
		{func(pod *corev1.Pod) { pod.Spec.HostIPC = true }, "Host IPC is not allowed to be used", "hostaccess"},
		{hostPath("/"), ".spec.volumes[0]: Invalid value: hostPath: hostPath volumes are not allowed to be used", "hostmount-anyuid"},
		{volume(corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: "nfs", Path: "/"}}), "nfs volumes are not allowed to be used", "hostmount-anyuid"},
		{podContext(corev1.PodSecurityContext{SeccompProfile: unconfined}), "unconfined is not an allowed seccomp profile. Valid values are [runtime/default]", "privileged"},
		{container(corev1.SecurityContext{SeccompProfile: unconfined}), ".containers[0].seccompProfile", "privileged"},
		{annotated("seccomp.security.alpha.kubernetes.io/pod", "localhost/a/b.json"), "localhost/a/b.json is not an allowed", "privileged"},
		{podContext(corev1.PodSecurityContext{SELinuxOptions: &corev1.SELinuxOptions{Level: "s0"}}), "seLinuxOptions.level: Invalid value: s0: must be s0:c", "hostmount-anyuid-v2"},
		{
			container(corev1.SecurityContext{SELinuxOptions: &corev1.SELinuxOptions{Type: "spc_t", Level: m.namespace.Annotations[securityv1.MCSAnnotation]}}),
			`.containers[0].seLinuxOptions.type: Invalid value: spc_t: must be ""`, "hostmount-anyuid-v2",
		},
		{podContext(corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: "kernel.msgmax", Value: "1"}}}), `unsafe sysctl "kernel.msgmax" is not allowed`, "privileged"},
		{func(pod *corev1.Pod) {
			pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "init", Ports: []corev1.ContainerPort{{ContainerPort: 1, HostPort: 81}}}}
		}, ".initContainers[0].ports[0].hostPort: Invalid value: 81: Host ports are not allowed to be used", "hostnetwork-v2"},
		{
			all(hostNetwork, func(pod *corev1.Pod) { pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows} },
				podContext(corev1.PodSecurityContext{WindowsOptions: &corev1.WindowsSecurityContextOptions{HostProcess: new(true)}})),
			"windowsOptions.hostProcess", "node-exporter",
		},
	} {
		// Other tests' SCCs may fit as well, and come first.
		m.refuses(c.pod, c.fault, "It would fit ", "Ask a platform admin for a Grant of the role system:openshift:scc:")
		m.refuses(all(c.pod, requiring(c.fits)), "It would fit "+c.fits+",")
		m.admits("privileged", c.pod, trusted)
	}
}

func TestCustomSCCGivesItsOwnValues(t *testing.T) {
	t.Parallel()
	scc := custom("vendor")
	scc.RunAsUser = securityv1.RunAsUserStrategyOptions{Type: "MustRunAs", UID: ptr.To[int64](101)}
	scc.SELinuxContext = securityv1.SELinuxContextStrategyOptions{Type: "MustRunAs", SELinuxOptions: &corev1.SELinuxOptions{Type: `a"b$%s`, Level: "s0:c1,c2"}}
	scc.FSGroup = securityv1.FSGroupStrategyOptions{Type: "MustRunAs", Ranges: []securityv1.IDRange{{Min: 5000, Max: 6000}, {Min: 7, Max: 7}}}
	scc.SupplementalGroups.Type, scc.UserNamespaceLevel = "MustRunAs", securityv1.NamespaceLevelRequirePod
	scc.DefaultAddCapabilities, scc.RequiredDropCapabilities = []corev1.Capability{"CHOWN", "KILL"}, []corev1.Capability{"MKNOD"}
	scc.ReadOnlyRootFilesystem, scc.DefaultAllowPrivilegeEscalation = true, new(false)
	scc.SeccompProfiles = []string{"localhost/profiles/a.json", "docker/default"}
	scc.Volumes, scc.AllowedFlexVolumes = []securityv1.FSType{"secret", "flexVolume", "cephFS", "hostPath"}, []securityv1.AllowedFlexVolume{{Driver: "a/b"}}
	scc.AllowedUnsafeSysctls, scc.ForbiddenSysctls = []string{"kernel.msg*"}, []string{"kernel.msgmni", "net.*"}
	store(t, scc)
	m := newTeam(t)
	pinned := all(m.account(scc.Name), requiring(scc.Name))
	vendor := all(pinned, func(pod *corev1.Pod) { pod.Spec.HostUsers = new(false) })

	pod := m.admits(scc.Name, vendor, container(corev1.SecurityContext{Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"KILL"}}}))
	same(t, &corev1.PodSecurityContext{
		FSGroup: ptr.To[int64](5000), SupplementalGroups: []int64{m.firstUID()}, SELinuxOptions: scc.SELinuxContext.SELinuxOptions,
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost, LocalhostProfile: new("profiles/a.json")},
	}, pod.Spec.SecurityContext)
	same(t, &corev1.SecurityContext{
		RunAsUser: ptr.To[int64](101), RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"CHOWN"}, Drop: []corev1.Capability{"KILL", "MKNOD"}},
	}, pod.Spec.Containers[0].SecurityContext)

	sysctl := func(name string) change {
		return podContext(corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: name, Value: "1"}}})
	}
	flex := func(driver string) change {
		return volume(corev1.VolumeSource{FlexVolume: &corev1.FlexVolumeSource{Driver: driver}})
	}
	m.admits(scc.Name, vendor, sysctl("kernel.msgmax"), flex("a/b"), volume(corev1.VolumeSource{CephFS: &corev1.CephFSVolumeSource{Monitors: []string{"m"}}}))
	m.admits(scc.Name, vendor, podContext(corev1.PodSecurityContext{FSGroup: ptr.To[int64](7), SeccompProfile: &corev1.SeccompProfile{Type: "RuntimeDefault"}}))
	m.refuses(pinned, "Host Users must be set to false")
	for fault, pod := range map[string]change{
		"must be: 101": uid(102),
		`: sysctl "kernel.msgmni" is not allowed`:  sysctl("kernel/msgmni"),
		`sysctl "net.ipv4.tcp_syncookies" is not`:  sysctl("net.ipv4.tcp_syncookies"),
		"Flexvolume driver is not allowed":         flex("a/c"),
		"hostPath volumes are not allowed":         hostPath("/tmp"),
		"ReadOnlyRootFilesystem must be set":       container(corev1.SecurityContext{ReadOnlyRootFilesystem: new(false)}),
		"supplementalGroups: Invalid value: 5555:": podContext(corev1.PodSecurityContext{SupplementalGroups: []int64{m.firstUID(), 5555}}),
		"projected volumes are not allowed": volume(corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", Audience: "vault"}},
		}}}),
	} {
		m.refuses(all(vendor, pod), "provider "+scc.Name, fault, "rules out every other")
	}
}

func manyContainers(count int, sc *corev1.SecurityContext) change {
	return func(pod *corev1.Pod) {
		for i := range count {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: fmt.Sprint("c", i), Image: "app", SecurityContext: sc.DeepCopy()})
			volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})(pod)
		}
	}
}

func TestLongRefusalStillSaysTheWayOut(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.refuses(manyContainers(100, &corev1.SecurityContext{Privileged: new(true)}), ".containers[1].privileged", " and more", "Ask a platform admin")
}
