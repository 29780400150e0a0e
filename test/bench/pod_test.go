package bench

import (
	"strings"
	"testing"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

// confinedTo is a node pool and allow-lists that harness.Pod keeps to.
func confinedTo(pool string) v1alpha1.TenantRules {
	return v1alpha1.TenantRules{
		Nodes: v1alpha1.Nodes{
			Selector:    map[string]string{"pool": pool},
			Tolerations: []v1alpha1.Toleration{{Key: "pool", Value: pool, Effect: corev1.TaintEffectNoSchedule}},
		},
		Allow: v1alpha1.Allow{Registries: []string{"registry.example.com"}, PriorityClasses: []string{"normal"}, RuntimeClasses: []string{}},
	}
}

// A podShape turns the smallest pod into another that the default SCCs admit.
type podShape func(*corev1.PodSpec)

func smallest(*corev1.PodSpec) {}

// service is what a web service's manifest adds.
func service(spec *corev1.PodSpec) {
	app := &spec.Containers[0]
	app.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}}
	app.Env = []corev1.EnvVar{{Name: "MODE", Value: "production"}, {Name: "LOG_LEVEL", Value: "info"}, {Name: "DATABASE", Value: "db:5432"}}
	app.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	app.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromString("http")}}}
}

// hardened is a service as charts write it for the restricted Pod Security Standard, with a fixed UID.
func hardened(spec *corev1.PodSpec) {
	service(spec)
	spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsUser: new(int64(1001)), FSGroup: new(int64(1001)), RunAsNonRoot: new(true),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	spec.Containers[0].SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

// BenchmarkPod has one user create pods in a plain namespace and in a tenant's. Each pod is stored.
func BenchmarkPod(b *testing.B) {
	t := newTeam(b)
	sccOnly, err := t.banyan(b.Context())
	h.Must(b, err)
	confined := t.confinedNamespace()
	b.Run("scc-only", func(b *testing.B) { t.comparePods(b, sccOnly, "restricted-v2", smallest) })
	b.Run("smallest", func(b *testing.B) { t.comparePods(b, confined, "restricted-v2", smallest) })
	b.Run("service", func(b *testing.B) { t.comparePods(b, confined, "restricted-v2", service) })
	b.Run("hardened", func(b *testing.B) { t.comparePods(b, confined, "nonroot-v2", hardened) })
}

// confinedNamespace returns one in which every pod rule is on.
func (t *team) confinedNamespace() string {
	child := h.Tenant("confined", t.tenant)
	child.Spec.TenantRules = confinedTo(child.Name)
	space := h.Space(child, "confined", t.East.Name)
	t.Setup(t.b, child, space)
	t.calm(space.Name)
	return space.Name
}

func (t *team) comparePods(b *testing.B, namespace, scc string, shape podShape) {
	plain, err := t.bare(b.Context())
	h.Must(b, err)
	t.calm(plain)
	t.Settle(b)
	h.Compare(b, t.podMaker(b, plain, "", shape), t.podMaker(b, namespace, scc, shape))
}

// podMaker returns a function that times the creation of one pod. The pods go when the benchmark ends.
func (t *team) podMaker(b *testing.B, namespace, scc string, shape podShape) func() time.Duration {
	b.Cleanup(func() {
		h.Must(b, t.East.Client.DeleteAllOf(t.b.Context(), &corev1.Pod{}, client.InNamespace(namespace)))
	})
	return func() time.Duration {
		pod := h.Pod(namespace)
		// No scheduler takes it, so that nothing else runs meanwhile.
		pod.Spec.SchedulerName = "none"
		shape(&pod.Spec)
		took := h.Timed(func() { h.Must(b, t.owner.In(t.East).Create(b.Context(), pod)) })
		if got := pod.Annotations[securityv1.ValidatedSCCAnnotation]; got != scc || strings.HasPrefix(namespace, "confined") != (len(pod.Spec.NodeSelector) > 0) {
			b.Fatalf("a pod in %s got the SCC %q and the nodes %v", namespace, got, pod.Spec.NodeSelector)
		}
		return took
	}
}
