package network_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

func balanced() *corev1.Service {
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{{Port: 80}},
	}}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "balancer.example.com"}}
	return service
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
		"to all":           {func(*corev1.Service) {}, "[]"},
		"to ranges":        {func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = []string{" 10.1.2.3/16 ", "fd00::/8"} }, "[10.1.0.0/16 fd00::/8]"},
		"annotated ranges": {annotated("10.1.0.0/16, 10.2.0.0/16"), "[10.1.0.0/16 10.2.0.0/16]"},
		"malformed ranges": {annotated("office"), "no policy"},
		"no balancer yet":  {func(s *corev1.Service) { s.Status = corev1.ServiceStatus{} }, "no policy"},
		"no selector":      {func(s *corev1.Service) { s.Spec.Selector = nil }, "no policy"},
	} {
		service, got := balanced(), "no policy"
		test.change(service)
		if p := network.BalancerPolicy(service); p != nil {
			var ranges []string
			for _, peer := range p.Spec.Ingress[0].From {
				ranges = append(ranges, peer.IPBlock.CIDR)
			}
			got = fmt.Sprint(ranges)
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestBalancersGetPoliciesOnlyWhereTheyNeedThem(t *testing.T) {
	for name, test := range map[string]struct {
		isolation v1alpha1.Isolation
		trust     v1alpha1.TrustSpec
		policies  int
	}{
		"by default":          {policies: 2},
		"Global":              {isolation: v1alpha1.IsolationGlobal},
		"with podCIDRs":       {trust: v1alpha1.TrustSpec{PodCIDRs: []v1alpha1.CIDR{"10.244.0.0/16"}}, policies: 1},
		"with nothing let in": {trust: v1alpha1.TrustSpec{TrustedCIDRs: []v1alpha1.CIDR{}}, policies: 1},
	} {
		model := tree.New(time.Time{}, tenant("shop", "", spec{Isolation: test.isolation}))
		want := &desired.Namespace{Name: "web", Cluster: &v1alpha1.Cluster{}, Path: model.Path("shop"), Labels: map[string]string{}, Annotations: map[string]string{}}
		want.Cluster.Spec.Network = test.trust
		network.Govern(model, want)
		if network.Expose(want, []*networkingv1.NetworkPolicy{network.BalancerPolicy(balanced())}); len(want.Limits) != test.policies {
			t.Errorf("%s: got %v", name, want.Limits)
		}
	}
}
