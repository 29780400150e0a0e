// Package podsecurity tests SecurityContextConstraints on real API servers, as the users concerned.
package podsecurity

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/scheme"
	h "banyan.dev/banyan/test/harness"
)

const refusal = "unable to validate against any security context constraint: "

func TestMain(m *testing.M) { h.Main(m, 1) }

// A team is a tenant with one namespace in one cluster, and a developer who is admin there.
type team struct {
	*testing.T
	fleet     *h.Fleet
	cluster   *sandbox.Cluster
	tenant    *v1alpha1.Tenant
	namespace *corev1.Namespace
	developer *h.User
	client    client.Client
	warnings  *warnings
}

func newTeam(t *testing.T) *team {
	t.Helper()
	return newTeamIn(t, h.Shared(t).East, h.Namespace(nil, "app"))
}

// newTeamIn makes the namespace, or adopts it if it has been made.
func newTeamIn(t *testing.T, cluster *sandbox.Cluster, namespace *corev1.Namespace) *team {
	t.Helper()
	m := &team{
		T: t, fleet: h.Shared(t), cluster: cluster, namespace: namespace,
		tenant: h.Tenant("team", nil), developer: h.NewUser(t, "developer"), warnings: &warnings{},
	}
	m.fleet.Setup(t, m.tenant, h.Grant(m.tenant, "admin", m.developer.Subject()))
	label := func() { metav1.SetMetaDataLabel(&namespace.ObjectMeta, v1alpha1.TenantLabel, m.tenant.Name) }
	if namespace.UID == "" {
		label()
		h.Create(t, cluster.Client, namespace)
	} else {
		h.Must(t, h.Edit(t.Context(), cluster.Client, namespace, label))
	}
	m.client = warnedClient(t, cluster, m.warnings, m.developer.Name)
	h.Eventually(t, func() error { return m.client.Create(t.Context(), m.pod(), client.DryRunAll) })
	h.Must(t, h.Read(t.Context(), cluster.Client, namespace))
	m.warnings.take()
	return m
}

func warnedClient(t *testing.T, cluster *sandbox.Cluster, heard *warnings, user string, groups ...string) client.Client {
	t.Helper()
	config, err := cluster.ConfigFor(user, groups...)
	h.Must(t, err)
	config.WarningHandlerWithContext = heard
	c, err := client.New(config, client.Options{Scheme: scheme.Scheme, Mapper: cluster.Client.RESTMapper()})
	h.Must(t, err)
	return c
}

// firstUID is where the namespace's range begins.
func (m *team) firstUID() (uid int64) {
	m.Helper()
	_, err := fmt.Sscanf(m.namespace.Annotations[securityv1.UIDRangeAnnotation], "%d/10000", &uid)
	h.Must(m, err)
	return uid
}

type change func(*corev1.Pod)

func (m *team) pod(changes ...change) *corev1.Pod {
	pod := h.Pod(m.namespace.Name)
	for _, apply := range changes {
		apply(pod)
	}
	return pod
}

func (m *team) deployment(changes ...change) *appsv1.Deployment {
	pod := m.pod(changes...)
	labels := map[string]string{"app": pod.Name}
	return &appsv1.Deployment{
		Namespace: pod.Namespace, Name: pod.Name,
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: pod.Annotations}, Spec: pod.Spec},
		},
	}
}

// try submits a pod as the developer, without storing it.
func (m *team) try(changes ...change) (*corev1.Pod, error) {
	pod := m.pod(changes...)
	return pod, m.client.Create(m.Context(), pod, client.DryRunAll)
}

// admits waits until a pod is admitted under an SCC.
func (m *team) admits(scc string, changes ...change) (pod *corev1.Pod) {
	m.Helper()
	h.Eventually(m, func() (err error) {
		if pod, err = m.try(changes...); err == nil && sccOf(pod) != scc {
			return fmt.Errorf("the pod got %q, want %q", sccOf(pod), scc)
		}
		return err
	})
	return pod
}

func (m *team) refuses(pod change, parts ...string) {
	m.Helper()
	_, err := m.try(pod)
	h.Refused(m, err, append(parts, refusal)...)
}

// account makes a ServiceAccount, grants it SCCs, and returns the change that has a pod run as it.
func (m *team) account(sccs ...string) change {
	m.Helper()
	name := h.Name("account")
	h.Create(m, m.client, &corev1.ServiceAccount{Namespace: m.namespace.Name, Name: name})
	for _, scc := range sccs {
		m.grant(scc, v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: m.namespace.Name, Name: name, Cluster: m.cluster.Name})
	}
	return func(pod *corev1.Pod) { pod.Spec.ServiceAccountName = name }
}

func (m *team) grant(scc string, subject v1alpha1.Subject) {
	m.Helper()
	m.fleet.Setup(m, h.Grant(m.tenant, podsecurity.RoleOf(scc), subject))
}

func sccOf(pod *corev1.Pod) string { return pod.Annotations[securityv1.ValidatedSCCAnnotation] }

func all(changes ...change) change {
	return func(pod *corev1.Pod) {
		for _, apply := range changes {
			apply(pod)
		}
	}
}

func container(sc corev1.SecurityContext) change {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].SecurityContext = sc.DeepCopy() }
}

func podContext(sc corev1.PodSecurityContext) change {
	return func(pod *corev1.Pod) { pod.Spec.SecurityContext = sc.DeepCopy() }
}

func uid(id int64) change { return container(corev1.SecurityContext{RunAsUser: &id}) }

func adding(names ...corev1.Capability) change {
	return container(corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: names}})
}

func volume(source corev1.VolumeSource) change {
	return func(pod *corev1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: h.Name("volume"), VolumeSource: *source.DeepCopy()})
	}
}

func hostPath(path string) change {
	return volume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}})
}

func annotated(key, value string) change {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value) }
}

func requiring(scc string) change { return annotated(securityv1.RequiredSCCAnnotation, scc) }

func hostNetwork(pod *corev1.Pod) { pod.Spec.HostNetwork = true }

var privileged = container(corev1.SecurityContext{Privileged: new(true)})

// custom returns an SCC with only the fields that one must have.
func custom(name string) *podsecurity.SCC {
	return &podsecurity.SCC{
		Name:           h.Name(name),
		RunAsUser:      securityv1.RunAsUserStrategyOptions{Type: securityv1.RunAsUserStrategyRunAsAny},
		SELinuxContext: securityv1.SELinuxContextStrategyOptions{Type: securityv1.SELinuxStrategyRunAsAny},
	}
}

// store puts SCCs on the hub until the test ends.
func store(t *testing.T, sccs ...*podsecurity.SCC) {
	t.Helper()
	hub := h.Shared(t).Hub.Client
	for _, scc := range sccs {
		h.Create(t, hub, scc)
		t.Cleanup(func() { h.Must(t, client.IgnoreNotFound(hub.Delete(context.Background(), scc))) })
	}
}

type warnings struct {
	mu    sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}

// take returns the warnings since the last call.
func (w *warnings) take() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := strings.Join(w.texts, "\n")
	w.texts = nil
	return text
}

// say is nil if the warnings since the last call hold all these parts or, given none, if there were none.
func (w *warnings) say(parts ...string) error {
	text := w.take()
	if (len(parts) == 0 && text != "") || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
		return fmt.Errorf("want warnings that say %q, got: %q", parts, text)
	}
	return nil
}
