package apps

import (
	"context"
	"sync"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	h "banyan.dev/banyan/test/harness"
)

// routing has an entry for each fleet, which has its east serve Routes once.
var routing sync.Map

// routed has east serve Routes, and returns its domain.
func routed(t *testing.T, f *h.Fleet) string {
	t.Helper()
	serve, _ := routing.LoadOrStore(f, sync.OnceValue(func() error { return f.ServeRoutes(context.WithoutCancel(t.Context()), f.East) }))
	h.Must(t, serve.(func() error)())
	f.Ready(t, &v1alpha1.Cluster{ObjectMeta: in("", f.East.Name)})
	return f.East.RoutingDomain()
}

func exposed(namespace, host string) *platformv1.AppClaim {
	claim := newClaim(namespace)
	claim.Spec.Expose = &platformv1.Expose{Host: host}
	return claim
}

func TestRegistryIsTheCauseOnTheClaim(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t), func(spec *v1alpha1.TenantSpec) { spec.Allow.Registries = []string{"registry.example.com"} })
	claim := newClaim(m.namespace)
	claim.Spec.Image = "elsewhere.example.org/shop:1"
	m.ship(t, claim, platformv1.ReasonRefused, "elsewhere.example.org/shop:1", "registry.example.com")

	edit(t, m.author.In(m.East), claim, func() { claim.Spec.Image = image })
	m.says(t, claim, v1alpha1.ReasonInForce)
}

func TestSCCIsTheCauseOnTheClaim(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	// A claim cannot ask for what the default SCC refuses, but a cluster's own policy can add it.
	injector := policy.Mutating{
		Name: h.Name("injector"),
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("", []string{"pods"}, policy.Create)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.Is(corev1.LabelMetadataName, m.namespace)},
		},
		Patches: []string{`[JSONPatch{op: "add", path: "/spec/hostPID", value: true}]`},
	}
	h.Create(t, m.East.Client, injector.Bound()...)
	h.Eventually(t, func() error {
		return h.IsRefusal(m.developer.In(m.East).Create(t.Context(), h.Pod(m.namespace)), "PID")
	})

	m.ship(t, newClaim(m.namespace), platformv1.ReasonRefused, "a new pod was refused", "security context constraint", "PID")
}

func TestImagePullIsTheCauseOnTheClaim(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim := m.ship(t, newClaim(m.namespace), v1alpha1.ReasonInForce)

	// The sandbox's nodes pull nothing, so the test reports what a kubelet would.
	pod := m.pods(t, claim)[0]
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == corev1.PodReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Image: image, State: corev1.ContainerState{
		Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "manifest unknown"},
	}}}
	h.Must(t, m.East.Client.Status().Update(t.Context(), &pod))
	m.says(t, claim, platformv1.ReasonImagePullFailed, image, "manifest unknown")
	h.Must(t, m.author.Cannot(m.East, m.right("list", "pods")))

	edit(t, m.author.In(m.East), claim, func() { claim.Spec.Image = image + ".1" })
	m.says(t, claim, v1alpha1.ReasonInForce)
}

func TestNoNodeIsTheCauseOnTheClaim(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t), func(spec *v1alpha1.TenantSpec) { spec.Nodes.Selector = map[string]string{"pool": "none"} })
	m.ship(t, newClaim(m.namespace), platformv1.ReasonUnschedulable, "no node can take a pod", "selector")
}

func TestTakenHostIsTheCauseOnTheClaim(t *testing.T) {
	t.Parallel()
	domain := h.Name("shop") + ".example.com"
	m := newTeam(t, h.Shared(t), func(spec *v1alpha1.TenantSpec) { spec.Domains = []string{domain} })
	routed(t, m.Fleet)
	first := m.ship(t, exposed(m.namespace, domain), v1alpha1.ReasonInForce)
	h.Must(t, equal("the URL", first.Status.URL, "https://"+domain))

	// Of two Routes made in one second, either may count as the older.
	h.Eventually(t, func() error {
		route := &routev1.Route{ObjectMeta: m.named(first.Name)}
		h.Must(t, h.Read(t.Context(), m.East.Client, route))
		return equal("a second having passed", metav1.Now().Unix() > route.CreationTimestamp.Unix(), true)
	})
	second := m.ship(t, exposed(m.namespace, domain), platformv1.ReasonHostTaken, domain, "expose.host")
	h.Must(t, equal("the URL", second.Status.URL, ""))

	edit(t, m.author.In(m.East), first, func() { first.Spec.Expose = nil })
	h.Gone(t, m.East.Client, &routev1.Route{ObjectMeta: m.named(first.Name)})
	m.says(t, second, v1alpha1.ReasonInForce)
}

func TestClaimGetsNoHostOutsideTheTenantsDomains(t *testing.T) {
	t.Parallel()
	domain := h.Name("shop") + ".example.com"
	m := newTeam(t, h.Shared(t), func(spec *v1alpha1.TenantSpec) { spec.Domains = []string{domain} })
	cluster := routed(t, m.Fleet)
	claim := m.ship(t, exposed(m.namespace, "bank.example.org"), platformv1.ReasonRefused, "the Route was refused", "bank.example.org", domain)
	h.Gone(t, m.East.Client, &routev1.Route{ObjectMeta: m.named(claim.Name)})

	generated := claim.Name + "-" + m.namespace + "." + cluster
	for _, step := range []struct{ asked, served string }{{"", generated}, {"www." + domain, "www." + domain}, {"", generated}} {
		edit(t, m.author.In(m.East), claim, func() { claim.Spec.Expose.Host = step.asked })
		m.says(t, claim, v1alpha1.ReasonInForce)
		h.Must(t, equal("the URL", claim.Status.URL, "https://"+step.served))
	}
}
