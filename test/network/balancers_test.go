package network

import (
	"fmt"
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	h "banyan.dev/banyan/test/harness"
)

func TestALoadBalancersClientsArriveByDefault(t *testing.T) {
	c := newCompany(t)
	lead, front := c.lead.In(c.East), map[string]string{"app": "front"}
	expect := func(from network.End, pod map[string]string, port int32, allowed bool) {
		t.Helper()
		h.Eventually(t, func() error {
			call := network.Call{From: from, To: c.end(t, c.web), Port: port}
			if call.To.Labels = pod; call.Judge().Allowed != allowed {
				return fmt.Errorf("from %s to %v on %d: got %+v, want allowed=%t", from.Address, pod, port, call.Judge(), allowed)
			}
			return nil
		})
	}
	private, ipv6 := network.End{Address: netip.MustParseAddr("10.1.2.3")}, network.End{Address: netip.MustParseAddr("2001:db8::9")}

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

	c.Settle(t)
	writes := c.RecordWrites(t)
	c.KillManager(t)()
	c.Settle(t)
	if got := writes(); len(got) > 0 {
		t.Errorf("a restart wrote %v", got)
	}

	own := c.namespaceNetwork(c.web, v1alpha1.NamespaceNetworkSpec{DefaultDeny: true})
	c.Setup(t, own)
	expect(private, front, 8080, false)
	expect(private, map[string]string{"app": "front", v1alpha1.ExposedLabel: "true"}, 8080, true)

	h.Must(t, h.Edit(t.Context(), lead, service, func() { service.Spec.Type, service.Spec.LoadBalancerSourceRanges = corev1.ServiceTypeClusterIP, nil }))
	h.Gone(t, c.East.Client, &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: c.web, Name: "banyan-balancer-front"}})
}

func TestAManagedAPIServersCallsArriveByDefault(t *testing.T) {
	c := newCompany(t)
	c.expectAddress(t, "172.16.0.3", false)
	// The sandbox's API servers are on loopback, and so publish no endpoints of their own.
	endpoints := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"},
		AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"172.16.0.3"}}},
	}
	h.Must(t, client.IgnoreNotFound(c.East.Client.Delete(t.Context(), endpoints)))
	h.Create(t, c.East.Client, endpoints)
	c.expectAddress(t, "172.16.0.3", true)
	c.expectAddress(t, "172.16.0.4", false)

	h.Must(t, c.East.Client.Delete(t.Context(), endpoints))
	c.expectAddress(t, "172.16.0.3", false)
}
