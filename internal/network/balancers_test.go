package network_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

func balanced() *corev1.Service {
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{
			{Name: "web", Port: 80, Protocol: "TCP", TargetPort: intstr.FromInt32(8080)}, {Name: "admin", Port: 81, Protocol: "TCP", TargetPort: intstr.FromInt32(9090)},
		},
	}}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "balancer.example.com"}}
	return service
}

// exposed returns the policies that a namespace gets beside its isolation.
func exposed(isolation v1alpha1.Isolation, trust v1alpha1.TrustSpec, service *corev1.Service, ingress *networkingv1.Ingress, pods ...netip.Prefix) []client.Object {
	model := tree.New(time.Time{}, tenant("shop", "", spec{Isolation: isolation}))
	want := &desired.Namespace{Name: "web", Cluster: &v1alpha1.Cluster{}, Path: model.Path("shop"), Labels: map[string]string{}, Annotations: map[string]string{}}
	want.Cluster.Spec.Network = trust
	network.Govern(model, want)
	governed := len(want.Limits)
	if trimmed := network.ServiceOf(service); trimmed != nil {
		network.Expose(want, []*network.Service{trimmed}, network.OpeningsOf(ingress), pods)
	}
	return want.Limits[governed:]
}

// opened words the rules of policies, each as its ports and its ranges with their holes.
func opened(policies []client.Object) string {
	var words []string
	for _, p := range policies {
		for _, rule := range p.(*networkingv1.NetworkPolicy).Spec.Ingress {
			for _, port := range rule.Ports {
				words = append(words, port.Port.String())
			}
			for _, peer := range rule.From {
				words = append(words, strings.Join(append([]string{peer.IPBlock.CIDR}, peer.IPBlock.Except...), "-"))
			}
		}
	}
	return strings.Join(words, " ")
}

func TestABalancerOpensNoMoreThanItExposes(t *testing.T) {
	annotated := func(ranges string) func(*corev1.Service) {
		return func(s *corev1.Service) {
			s.Annotations = map[string]string{corev1.AnnotationLoadBalancerSourceRangesKey: ranges}
		}
	}
	for name, test := range map[string]struct {
		change func(*corev1.Service)
		want   string
	}{
		"to all":           {func(*corev1.Service) {}, "8080 9090"},
		"to ranges":        {func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = []string{" 10.1.2.3/16 ", "fd00::/8"} }, "8080 9090 10.1.0.0/16 fd00::/8"},
		"annotated ranges": {annotated("10.1.0.0/16, 10.2.0.0/16"), "8080 9090 10.1.0.0/16 10.2.0.0/16"},
		"malformed ranges": {annotated("office"), ""},
		"no balancer yet":  {func(s *corev1.Service) { s.Status = corev1.ServiceStatus{} }, ""},
		"no selector":      {func(s *corev1.Service) { s.Spec.Selector = nil }, ""},
	} {
		service := balanced()
		test.change(service)
		if got := opened(exposed("", v1alpha1.TrustSpec{}, service, &networkingv1.Ingress{})); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnIngressOrNodePortLetsNoPodIn(t *testing.T) {
	const notPods = "0.0.0.0/0-10.4.0.0/16 ::/0-2001:db8::/48"
	pods := []netip.Prefix{netip.MustParsePrefix("10.4.0.0/16"), netip.MustParsePrefix("2001:db8::/48")}
	nodePort := func(policy corev1.ServiceExternalTrafficPolicy) func(*corev1.Service, *networkingv1.Ingress) {
		return func(s *corev1.Service, i *networkingv1.Ingress) {
			s.Spec.Type, s.Spec.ExternalTrafficPolicy, i.Spec.DefaultBackend = corev1.ServiceTypeNodePort, policy, nil
		}
	}
	for name, test := range map[string]struct {
		change         func(*corev1.Service, *networkingv1.Ingress)
		known, unknown string
	}{
		"by number": {func(*corev1.Service, *networkingv1.Ingress) {}, "8080 " + notPods, ""},
		"by name": {func(_ *corev1.Service, i *networkingv1.Ingress) {
			i.Spec.DefaultBackend.Service.Port = networkingv1.ServiceBackendPort{Name: "admin"}
		}, "9090 " + notPods, ""},
		"no such port":    {func(_ *corev1.Service, i *networkingv1.Ingress) { i.Spec.DefaultBackend.Service.Port.Number = 1 }, "", ""},
		"another Service": {func(s *corev1.Service, _ *networkingv1.Ingress) { s.Name = "other" }, "", ""},
		"proxied":         {func(_ *corev1.Service, i *networkingv1.Ingress) { i.Spec.IngressClassName = new("nginx") }, "", ""},
		"not served":      {func(_ *corev1.Service, i *networkingv1.Ingress) { i.Status = networkingv1.IngressStatus{} }, "", ""},
		"local NodePort":  {nodePort("Local"), "8080 9090 " + notPods, ""},
		"through a node":  {nodePort("Cluster"), "", ""},
	} {
		service, ingress := balanced(), &networkingv1.Ingress{}
		service.Spec.Type = corev1.ServiceTypeClusterIP
		ingress.Spec.DefaultBackend = &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Port: networkingv1.ServiceBackendPort{Number: 80}}}
		ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: "10.0.9.9"}}
		test.change(service, ingress)
		known, unknown := opened(exposed("", v1alpha1.TrustSpec{}, service, ingress, pods...)), opened(exposed("", v1alpha1.TrustSpec{}, service, ingress))
		if known != test.known || unknown != test.unknown {
			t.Errorf("%s: got %q where the pods' ranges are known, and %q where not", name, known, unknown)
		}
	}
}

func TestBalancersGetPoliciesOnlyWhereTheyNeedThem(t *testing.T) {
	for name, test := range map[string]struct {
		isolation v1alpha1.Isolation
		trust     v1alpha1.TrustSpec
		policies  int
	}{
		"by default":          {policies: 1},
		"Global":              {isolation: v1alpha1.IsolationGlobal},
		"with podCIDRs":       {trust: v1alpha1.TrustSpec{PodCIDRs: []v1alpha1.CIDR{"10.244.0.0/16"}}},
		"with nothing let in": {trust: v1alpha1.TrustSpec{TrustedCIDRs: []v1alpha1.CIDR{}}},
	} {
		if got := exposed(test.isolation, test.trust, balanced(), &networkingv1.Ingress{}); len(got) != test.policies {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNodesRangesCountOnlyIfPodsBearThemOut(t *testing.T) {
	node := func(name string, ready corev1.ConditionStatus, ranges ...string) network.Node {
		n := &corev1.Node{Spec: corev1.NodeSpec{PodCIDRs: ranges}}
		n.Name, n.Status.Addresses = name, []corev1.NodeAddress{{Address: "10.0.0.1"}}
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		return network.NodeOf(n)
	}
	other := node("b", "True", "10.5.1.0/24")
	for name, test := range map[string]struct {
		other      network.Node
		pods, want string
	}{
		"in their node's":           {other, "a=10.4.0.9 a=10.0.0.1 gone=192.168.0.1", "[10.4.0.0/16 10.5.0.0/16]"},
		"none is seen":              {other, "", "[]"},
		"only on the host network":  {other, "a=10.0.0.1", "[]"},
		"one is in another node's":  {other, "a=10.4.0.9 a=10.5.1.9", "[]"},
		"a node has no range":       {node("b", "True"), "a=10.4.0.9", "[]"},
		"that node is out of touch": {node("b", "Unknown"), "a=10.4.0.9", "[]"},
		"that node is starting":     {node("b", "False"), "a=10.4.0.9", "[10.4.0.0/16]"},
	} {
		var pods []network.Sighting
		for pod := range strings.FieldsSeq(test.pods) {
			on, address, _ := strings.Cut(pod, "=")
			pods = append(pods, network.Sighting{Node: on, Address: netip.MustParseAddr(address)})
		}
		if got := fmt.Sprint(network.PodRangesOf([]network.Node{node("a", "True", "10.4.0.0/24"), test.other}, pods)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
