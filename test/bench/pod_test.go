package bench

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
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
	app.ReadinessProbe = &corev1.Probe{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromString("http")}}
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
	b.Run("constant-patch", func(b *testing.B) { t.comparePods(b, t.patchedNamespace(), "constant", service) })
}

// patchedNamespace returns one outside the tree whose pods get an SCC's defaults from a policy that checks nothing.
// That is the least which an API server takes for any such defaults.
func (t *team) patchedNamespace() string {
	name, err := t.bare(t.b.Context())
	h.Must(t.b, err)
	t.calm(name)
	h.Create(t.b, t.East.Client, policy.Mutating{
		Name: name,
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("", []string{"pods"}, policy.Create)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.Is(corev1.LabelMetadataName, name)},
		},
		Patches: []string{`[JSONPatch{op: "add", path: "/metadata/annotations", value: {"openshift.io/scc": "constant"}},
JSONPatch{op: "add", path: "/spec/securityContext", value: {"fsGroup": dyn(1000), "seLinuxOptions": dyn({"level": "s0:c1,c0"}), "seccompProfile": dyn({"type": "RuntimeDefault"})}},
JSONPatch{op: "add", path: "/spec/containers/0/securityContext",
  value: {"runAsUser": dyn(1000), "runAsNonRoot": dyn(true), "allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": ["ALL"]})}}]`},
	}.Bound()...)
	h.Eventually(t.b, func() error {
		pod := h.Pod(name)
		if err := t.East.Client.Create(t.b.Context(), pod, client.DryRunAll); err != nil || len(pod.Annotations) > 0 {
			return err
		}
		return errors.New("the policy is not loaded yet")
	})
	return name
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
		h.Must(b, t.East.Client.DeleteAllOf(context.WithoutCancel(b.Context()), &corev1.Pod{}, client.InNamespace(namespace)))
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
