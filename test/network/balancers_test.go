package network

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	h "banyan.dev/banyan/test/harness"
)

var (
	front         = map[string]string{"app": "front"}
	private, ipv6 = at("10.1.2.3"), at("2001:db8::9")
)

func at(address string) network.End { return network.End{Address: netip.MustParseAddr(address)} }

// callsToWeb returns a function that waits until a call to a pod of web is allowed, or blocked.
func (c *company) callsToWeb(t *testing.T) func(from network.End, pod map[string]string, port int32, allowed bool) {
	return func(from network.End, pod map[string]string, port int32, allowed bool) {
		t.Helper()
		h.Eventually(t, func() error {
			call := network.Call{From: from, To: c.end(t, c.web), Port: port}
			if call.To.Labels = pod; call.Judge().Allowed != allowed {
				return fmt.Errorf("from %s to %v on %d: got %+v, want allowed=%t", from.Address, pod, port, call.Judge(), allowed)
			}
			return nil
		})
	}
}

// expectWarning waits until the shop's owner gets a warning with this text for an object, or none at all for "".
func (c *company) expectWarning(t *testing.T, object client.Object, text string) {
	t.Helper()
	config, err := c.East.ConfigFor(c.lead.Name)
	h.Must(t, err)
	var warned strings.Builder
	config.WarningHandler = rest.NewWarningWriter(&warned, rest.WarningWriterOptions{})
	lead, err := client.New(config, client.Options{Scheme: c.East.Client.Scheme(), Mapper: c.East.Client.RESTMapper()})
	h.Must(t, err)
	h.Eventually(t, func() error {
		warned.Reset()
		h.Must(t, lead.Create(t.Context(), object.DeepCopyObject().(client.Object), client.DryRunAll))
		if got := warned.String(); !strings.Contains(got, text) || (text == "" && got != "") {
			return fmt.Errorf("%s draws the warning %q, want %q", object.GetName(), got, text)
		}
		return nil
	})
}

// publish creates the Service web and an Ingress for it, and gives that an address as a cloud's controller would.
func (c *company) publish(t *testing.T) *networkingv1.Ingress {
	t.Helper()
	service, site := h.Service(c.web, "web"), h.Ingress(c.web, "alb", h.Name("www")+".example.com")
	service.Spec.Selector = front
	h.Create(t, c.lead.In(c.East), service, site)
	site.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{Hostname: "balancer.example.com"}}
	h.Refused(t, c.lead.In(c.East).Status().Update(t.Context(), site.DeepCopy()), "ingresses/status")
	h.Must(t, c.East.Client.Status().Update(t.Context(), site))
	return site
}

func localNodePort(namespace string, pods map[string]string) *corev1.Service {
	service := h.Service(namespace, "local")
	service.Spec.Type, service.Spec.ExternalTrafficPolicy, service.Spec.Selector = corev1.ServiceTypeNodePort, corev1.ServiceExternalTrafficPolicyLocal, pods
	return service
}

func TestAnIngressOrNodePortArrivesByDefaultWhereNodesShowThePodsRanges(t *testing.T) {
	c := newCompany(t)
	expect, game := c.callsToWeb(t), map[string]string{"app": "game"}
	var nodes corev1.NodeList
	h.Must(t, c.East.Client.List(t.Context(), &nodes))
	for i, node := range nodes.Items {
		h.Must(t, h.Edit(t.Context(), c.East.Client, &node, func() {
			node.Spec.PodCIDRs = []string{fmt.Sprintf("10.244.%d.0/24", i), fmt.Sprintf("fd00:4:0:%d::/64", i+1)}
			node.Spec.PodCIDR = node.Spec.PodCIDRs[0]
		}))
	}
	dns := &discoveryv1.EndpointSlice{
		Namespace: metav1.NamespaceSystem, Name: h.Name("dns"),
		AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.244.0.2"}, NodeName: &nodes.Items[0].Name}},
	}
	h.Create(t, c.East.Client, dns)
	site := c.publish(t)
	c.expectWarning(t, localNodePort(c.web, game), "")
	h.Create(t, c.lead.In(c.East), localNodePort(c.web, game))
	for _, pod := range []map[string]string{front, game} {
		expect(private, pod, 8080, true)
		expect(ipv6, pod, 8080, true)
		expect(private, pod, 9090, false)
		for _, address := range []string{"10.244.1.7", "10.244.200.7", "fd00:4:0:1::7"} {
			other := c.end(t, c.ledger)
			other.Address = netip.MustParseAddr(address)
			expect(other, pod, 8080, false)
		}
	}
	expect(private, map[string]string{"app": "back"}, 8080, false)

	c.RestartWritesNothing(t)

	service := h.Service(c.web, "web")
	h.Must(t, h.Edit(t.Context(), c.lead.In(c.East), service, func() { service.Spec.Ports[0].TargetPort.IntVal = 9090 }))
	expect(private, front, 8080, false)
	expect(private, front, 9090, true)
	h.Must(t, c.lead.In(c.East).Delete(t.Context(), site))
	expect(private, front, 9090, false)

	// A network plugin that hands out addresses by itself belies the nodes.
	h.Must(t, h.Edit(t.Context(), c.East.Client, dns, func() { dns.Endpoints[0].Addresses[0] = "10.1.2.2" }))
	expect(private, game, 8080, false)
}

func TestATenantIsToldWhereABalancerCannotBeToldFromPods(t *testing.T) {
	c := newCompany(t)
	expect := c.callsToWeb(t)
	c.expectWarning(t, h.Ingress(c.web, "alb", "www.example.com"), "spec.network.podCIDRs")
	c.expectWarning(t, localNodePort(c.web, front), "spec.network.podCIDRs")
	for _, quiet := range []client.Object{h.Ingress(c.web, "nginx", "www.example.com"), h.Service(c.web, "plain")} {
		c.expectWarning(t, quiet, "")
	}

	c.publish(t)
	c.Settle(t)
	expect(private, front, 8080, false)
}

func TestALoadBalancersClientsArriveByDefault(t *testing.T) {
	c := newCompany(t)
	lead, expect := c.lead.In(c.East), c.callsToWeb(t)
	service := h.Service(c.web, "front")
	service.Spec.Type, service.Spec.Selector = corev1.ServiceTypeLoadBalancer, front
	h.Create(t, lead, service)
	c.Settle(t)
	expect(private, front, 8080, false)

	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "10.0.9.9"}}
	h.Refused(t, lead.Status().Update(t.Context(), service.DeepCopy()), "services/status")
	h.Must(t, c.East.Client.Status().Update(t.Context(), service))
	expect(private, front, 8080, true)
	expect(ipv6, front, 8080, true)
	expect(private, front, 9090, false)
	expect(c.end(t, c.ledger), front, 9090, false)
	expect(c.end(t, c.ledger), map[string]string{"app": "back"}, 8080, false)

	h.Must(t, h.Edit(t.Context(), lead, service, func() { service.Spec.LoadBalancerSourceRanges = []string{"10.1.0.0/16"} }))
	expect(ipv6, front, 8080, false)
	expect(private, front, 8080, true)
	expect(c.end(t, c.ledger), front, 8080, false)

	c.RestartWritesNothing(t)

	own := c.namespaceNetwork(c.web, v1alpha1.NamespaceNetworkSpec{DefaultDeny: true})
	c.Setup(t, own)
	expect(private, front, 8080, false)
	expect(private, map[string]string{"app": "front", v1alpha1.ExposedLabel: "true"}, 8080, true)

	h.Must(t, h.Edit(t.Context(), lead, service, func() { service.Spec.Type, service.Spec.LoadBalancerSourceRanges = corev1.ServiceTypeClusterIP, nil }))
	h.Gone(t, c.East.Client, &networkingv1.NetworkPolicy{Namespace: c.web, Name: "banyan-balancer-front"})
}

func TestAManagedAPIServersCallsArriveByDefault(t *testing.T) {
	c := newCompany(t)
	c.expectAddress(t, "172.16.0.3", false)
	// The sandbox's API servers are on loopback, and so publish no endpoints of their own.
	endpoints := &discoveryv1.EndpointSlice{
		Namespace: metav1.NamespaceDefault, Name: "kubernetes",
		AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"172.16.0.3"}}},
	}
	h.Must(t, client.IgnoreNotFound(c.East.Client.Delete(t.Context(), endpoints)))
	h.Create(t, c.East.Client, endpoints)
	c.expectAddress(t, "172.16.0.3", true)
	c.expectAddress(t, "172.16.0.4", false)

	h.Must(t, c.East.Client.Delete(t.Context(), endpoints))
	c.expectAddress(t, "172.16.0.3", false)
}
