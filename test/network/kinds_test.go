package network

import (
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func route(namespace, host string) *routev1.Route {
	return &routev1.Route{ObjectMeta: objectIn(namespace), Spec: routev1.RouteSpec{Host: host, To: routev1.RouteTargetReference{Kind: "Service", Name: "web"}}}
}

// hostKinds returns an object of each kind that names a host, or none for "".
func hostKinds(namespace, host string) []client.Object {
	var hostname *gatewayv1.Hostname
	var hostnames []gatewayv1.Hostname
	if host != "" {
		hostname = new(gatewayv1.Hostname(host))
		hostnames = []gatewayv1.Hostname{*hostname}
	}
	objects := []client.Object{
		ingress(namespace, host),
		&gatewayv1.HTTPRoute{ObjectMeta: objectIn(namespace), Spec: gatewayv1.HTTPRouteSpec{Hostnames: hostnames}},
		&gatewayv1.GRPCRoute{ObjectMeta: objectIn(namespace), Spec: gatewayv1.GRPCRouteSpec{Hostnames: hostnames}},
		&gatewayv1.Gateway{ObjectMeta: objectIn(namespace), Spec: gatewayv1.GatewaySpec{
			GatewayClassName: "own", Listeners: []gatewayv1.Listener{{Name: "web", Port: 80, Protocol: "HTTP", Hostname: hostname}, {Name: "db", Port: 5432, Protocol: "TCP"}},
		}},
		&gatewayv1.ListenerSet{ObjectMeta: objectIn(namespace), Spec: gatewayv1.ListenerSetSpec{
			ParentRef: gatewayv1.ParentGatewayReference{Name: "own"}, Listeners: []gatewayv1.ListenerEntry{{Name: "web", Port: 80, Protocol: "HTTP", Hostname: hostname}},
		}},
	}
	if host == "" {
		return objects
	}
	backend := gatewayv1.BackendRef{Name: "web", Port: new(gatewayv1.PortNumber(443))}
	return append(objects, &gatewayv1.TLSRoute{ObjectMeta: objectIn(namespace), Spec: gatewayv1.TLSRouteSpec{
		Hostnames: hostnames, Rules: []gatewayv1.TLSRouteRule{{BackendRefs: []gatewayv1.BackendRef{backend}}},
	}})
}

func TestDomainsBoundEveryKindWithTheManagerDead(t *testing.T) {
	c := newCompany(t, withDomains)
	h.Must(t, c.ServeRoutes(t.Context(), c.East))
	c.Settle(t)
	c.KillManager(t)
	// Gateway API gives tenants no rights of its own accord, and the rule binds admins too.
	admin := client.NewDryRunClient(c.East.Client)
	for host, refusal := range map[string]string{
		"www." + c.domain():     "",
		"*.shop." + c.domain():  "",
		"www.elsewhere.test":    "outside the domains of tenant " + c.shop.Name,
		"www.pay." + c.domain(): "reaches into the domain pay." + c.domain(),
		"*." + c.domain():       "reaches into the domain pay." + c.domain(),
		"":                      "a rule with no host",
	} {
		for _, object := range hostKinds(c.web, host) {
			err := admin.Create(t.Context(), object)
			if refusal != "" {
				err = h.IsRefusal(err, refusal)
			}
			if err != nil {
				t.Errorf("%T for %q: %v", object, host, err)
			}
		}
	}
	mesh := &gatewayv1.HTTPRoute{ObjectMeta: objectIn(c.web)}
	mesh.Spec.ParentRefs = []gatewayv1.ParentReference{{Group: new(gatewayv1.Group("")), Kind: new(gatewayv1.Kind("Service")), Name: "web"}}
	h.Create(t, admin, mesh, ingress(c.ledger, "www.pay."+c.domain()), ingress("default", "www.pay."+c.domain()))

	lead := c.lead.In(c.East)
	site := ingress(c.web, "www."+c.domain())
	h.Create(t, lead, site)
	for _, change := range []func(){
		func() { site.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{"pay." + c.domain()}}} },
		func() {
			site.Spec.DefaultBackend = &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}}
		},
	} {
		h.Refused(t, h.Edit(t.Context(), lead, site, change), "Ingress "+site.Name)
	}
}

func TestDomainsBoundRoutes(t *testing.T) {
	c := newCompany(t, withDomains)
	east := &v1alpha1.Cluster{Name: c.East.Name}
	apps := "apps.pay." + c.domain()
	setRouting := func(routing *v1alpha1.Routing) {
		h.Must(t, h.Edit(t.Context(), c.Hub.Client, east, func() { east.Spec.Routing = routing }))
		c.Ready(t, east)
		c.Settle(t)
	}
	defer setRouting(nil)
	setRouting(&v1alpha1.Routing{Domain: apps, Wildcards: true})

	lead := client.NewDryRunClient(c.lead.In(c.East))
	wildcard, subdomain := route(c.web, "www."+c.domain()), route(c.web, "")
	wildcard.Spec.WildcardPolicy, subdomain.Spec.Subdomain = routev1.WildcardPolicySubdomain, "www"
	h.Create(t, lead, route(c.web, "www."+c.domain()), route(c.web, ""), route(c.web, "any-"+c.web+"."+apps))
	h.Refused(t, lead.Create(t.Context(), route(c.web, "www.elsewhere.test")), "outside the domains", "-"+c.web+"."+apps)
	h.Refused(t, lead.Create(t.Context(), route(c.web, "WWW.Pay."+c.domain())), "pay."+c.domain())
	h.Refused(t, lead.Create(t.Context(), route(c.web, "any-"+c.ledger+"."+apps)), "reaches into")
	h.Refused(t, lead.Create(t.Context(), wildcard), "host *."+c.domain())
	h.Refused(t, lead.Create(t.Context(), subdomain), "host www."+apps)
}
