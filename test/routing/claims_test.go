package routing

import (
	"errors"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/routing"
	h "banyan.dev/banyan/test/harness"
)

func TestOldestRouteHoldsTheHostAndTheNextIsPromoted(t *testing.T) {
	f := parallel(t)
	first, second, host := newTeam(t, f), newTeam(t, f), newHost()
	holder, waiting, twin := first.create(t, host, "/a"), second.create(t, host, "/b"), first.create(t, host, "/a")
	h.Admitted(t, first, holder)
	h.NotAdmitted(t, second, waiting, routing.ReasonHostAlreadyClaimed, "a route in another namespace holds "+host+" and is older than "+waiting.Name)
	h.NotAdmitted(t, first, twin, routing.ReasonHostAlreadyClaimed, "route "+holder.Name+" already exposes "+host+" and is older")
	serves(t, f.Hub.Client, second.namespace)

	h.Must(t, errors.Join(first.Delete(t.Context(), twin), first.Delete(t.Context(), holder)))
	h.Admitted(t, second, waiting)
	serves(t, f.Hub.Client, second.namespace, host+"/b")
	serves(t, f.Hub.Client, first.namespace)
}

func TestSiblingHostsInTwoNamespacesAreBothAdmitted(t *testing.T) {
	f := parallel(t)
	first, second, parent := newTeam(t, f), newTeam(t, f), newHost()
	h.Admitted(t, f.Hub.Client, first.create(t, "foo."+parent, ""), second.create(t, "bar."+parent, ""))
}

func TestRouteMadeAgainDoesNotConflictWithItself(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	for range 5 {
		route := shop.create(t, host, "", func(r *routev1.Route) { r.Name = "again" })
		h.Admitted(t, shop, route)
		serves(t, f.Hub.Client, shop.namespace, host+"/")
		h.Must(t, shop.Delete(t.Context(), route))
	}
}

func TestEditingAnOldRouteTakesNoHost(t *testing.T) {
	f := parallel(t)
	thief, victim, host := newTeam(t, f), newTeam(t, f), newHost()
	old := thief.create(t, newHost(), "")
	h.Admitted(t, thief, old)
	holder := victim.create(t, host, "")
	h.Admitted(t, victim, holder)

	h.Must(t, h.Edit(t.Context(), thief, old, func() { old.Spec.Host = host }))
	h.NotAdmitted(t, thief, old, routing.ReasonHostAlreadyClaimed)
	serves(t, f.Hub.Client, thief.namespace)
	serves(t, f.Hub.Client, victim.namespace, host+"/")

	h.Must(t, victim.Delete(t.Context(), holder))
	h.Admitted(t, thief, old)
}

func TestNamespacesShareAHostWhenTheClusterAllowsIt(t *testing.T) {
	f := routingFleet(t)
	first, second, host := newTeam(t, f), newTeam(t, f), newHost()
	holder, other, same := first.create(t, host, "/a"), second.create(t, host, "/b"), second.create(t, host, "/a")
	h.NotAdmitted(t, second, other, routing.ReasonHostAlreadyClaimed)

	f.ChangeRouting(t, f.Hub, func(r *v1alpha1.Routing) { r.NamespaceOwnership = v1alpha1.OwnershipInterNamespaceAllowed })
	h.Admitted(t, f.Hub.Client, other, holder)
	h.NotAdmitted(t, second, same, routing.ReasonHostAlreadyClaimed)
}

func TestWildcardsAreOffUntilTheClusterTurnsThemOn(t *testing.T) {
	f := routingFleet(t)
	first, second, parent := newTeam(t, f), newTeam(t, f), newHost()
	under, all := second.create(t, "shop."+parent, ""), first.create(t, "www."+parent, "", wildcard)
	h.NotAdmitted(t, first, all, routing.ReasonRouteNotAdmitted, "spec.routing.wildcards")
	h.Admitted(t, second, under)

	f.ChangeRouting(t, f.Hub, func(r *v1alpha1.Routing) { r.Wildcards = true })
	h.NotAdmitted(t, first, all, routing.ReasonHostAlreadyClaimed, "a host under *."+parent)
	h.Must(t, second.Delete(t.Context(), under))
	h.Admitted(t, first, all, first.create(t, "own."+parent, ""))
	serves(t, f.Hub.Client, first.namespace, "*."+parent+"/", "own."+parent+"/")
	h.NotAdmitted(t, second, second.create(t, "a.b."+parent, ""), routing.ReasonHostAlreadyClaimed, "holds *."+parent)
	for _, host := range []string{"any." + parent, "*." + parent} {
		h.Refused(t, second.Create(t.Context(), h.Ingress(second.namespace, "nginx", host), client.DryRunAll), "has a claim")
	}
}

func TestRouteIsWithdrawnWhenItsDomainIsGivenToAnotherTenant(t *testing.T) {
	f := routingFleet(t)
	shop, domain := newTeam(t, f), newHost()
	route := shop.create(t, "shop."+domain, "")
	h.Admitted(t, shop, route)

	holder := h.Tenant("holder", nil)
	holder.Spec.Domains = []string{domain}
	f.Setup(t, holder)
	h.NotAdmitted(t, shop, route, routing.ReasonRouteNotAdmitted, domain)
	serves(t, f.Hub.Client, shop.namespace)

	h.Must(t, h.Edit(t.Context(), f.Hub.Client, holder, func() { holder.Spec.Domains = nil }))
	h.Admitted(t, shop, route)
	f.Ready(t, holder)
}

func TestRouteOutlivesItsTenant(t *testing.T) {
	f := parallel(t)
	tenant, host := h.Tenant("team", nil), newHost()
	namespace := h.Namespace(tenant, "shop")
	f.Setup(t, tenant, namespace)
	h.Eventually(t, func() error { return f.Hub.Client.Create(t.Context(), h.Service(namespace.Name, "web")) })
	kept := h.Route(namespace.Name, host, "", "web")
	h.Create(t, f.Hub.Client, kept)
	h.Admitted(t, f.Hub.Client, kept)

	h.Must(t, h.Edit(t.Context(), f.Hub.Client, tenant, func() { tenant.Annotations = map[string]string{v1alpha1.ForceAnnotation: "true"} }))
	h.Must(t, f.Hub.Client.Delete(t.Context(), tenant))
	h.Gone(t, f.Hub.Client, tenant)
	late := h.Route(namespace.Name, newHost(), "", "web")
	h.Create(t, f.Hub.Client, late)
	h.NotAdmitted(t, f.Hub.Client, late, routing.ReasonRouteNotAdmitted, tenant.Name, "is gone")
	serves(t, f.Hub.Client, namespace.Name, host+"/")
}

func TestDirectObjectsCannotGetRoundAClaim(t *testing.T) {
	f := parallel(t)
	holder, other, parent := newTeam(t, f), newTeam(t, f), newHost()
	host := "shop." + parent
	role := &rbacv1.ClusterRole{
		Name:  h.Name("gateway-api"),
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{gatewayv1.GroupName}, Resources: []string{"*"}, Verbs: []string{"*"}}},
	}
	f.Setup(t, role, h.Grant(other.tenant, role.Name, other.developer.Subject()))
	claim := holder.create(t, host, "")
	h.Admitted(t, holder, claim)
	earlier := h.Ingress(other.namespace, "nginx", host)
	h.Create(t, f.Hub.Client, earlier)

	in := func(namespace string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: h.Name("direct")}
	}
	httpRoute := func(gateway gatewayv1.ObjectName, hosts ...gatewayv1.Hostname) client.Object {
		route := &gatewayv1.HTTPRoute{ObjectMeta: in(other.namespace), Spec: gatewayv1.HTTPRouteSpec{Hostnames: hosts}}
		route.Spec.ParentRefs = []gatewayv1.ParentReference{{Namespace: new(gatewayv1.Namespace(v1alpha1.SystemNamespace)), Name: gateway}}
		return route
	}
	gateway := func(class gatewayv1.ObjectName) client.Object {
		return &gatewayv1.Gateway{ObjectMeta: in(other.namespace), Spec: gatewayv1.GatewaySpec{GatewayClassName: class, Listeners: []gatewayv1.Listener{
			{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType, Hostname: new(gatewayv1.Hostname("own." + parent))},
		}}}
	}
	try := func(object client.Object) error { return other.Create(t.Context(), object, client.DryRunAll) }
	h.Refused(t, try(h.Ingress(other.namespace, "nginx", host)), host, "has a claim")
	h.Refused(t, try(httpRoute(routing.SharedGateway, gatewayv1.Hostname(newHost()))), "Banyan's Gateways", "write a Route")
	h.Refused(t, try(httpRoute("platform", gatewayv1.Hostname(host))), host, "has a claim")
	h.Refused(t, try(httpRoute("platform", gatewayv1.Hostname("*."+parent))), "asks for *."+parent)
	h.Refused(t, try(httpRoute("platform")), "every host")
	h.Refused(t, try(h.Ingress(other.namespace, "traefik", "")), "every host")
	h.Refused(t, try(gateway("traefik")), "share their address")
	h.Refused(t, h.Edit(t.Context(), other, earlier, func() { earlier.Spec.Rules[0].HTTP.Paths[0].Path = "/login" }), "has a claim")

	h.Must(t, try(httpRoute("platform", gatewayv1.Hostname("own."+parent))))
	h.Must(t, try(gateway("istio")))
	h.Must(t, holder.Create(t.Context(), h.Ingress(holder.namespace, "nginx", host), client.DryRunAll))
	h.Must(t, h.Edit(t.Context(), other, earlier, func() { earlier.Labels = map[string]string{"still": "editable"} }))

	inLine := h.Ingress(other.namespace, routing.IngressClass, host)
	h.Create(t, other, inLine)
	hasProblem(t, other, inLine, routing.ReasonHostAlreadyClaimed)
	serves(t, f.Hub.Client, other.namespace)
	h.Refused(t, h.Edit(t.Context(), other, inLine, func() { inLine.Annotations["kubernetes.io/ingress.class"] = "traefik" }), "has a claim")

	h.Must(t, holder.Delete(t.Context(), claim))
	h.Eventually(t, func() error { return try(h.Ingress(other.namespace, "nginx", host)) })
}
