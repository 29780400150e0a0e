package routing

import (
	"errors"
	"fmt"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/internal/routing"
	h "banyan.dev/banyan/test/harness"
)

func TestRouteWaitsBehindWhatAnotherControllerServes(t *testing.T) {
	f := parallel(t)
	first, second, host := newTeam(t, f), newTeam(t, f), newHost()
	ingress := h.Ingress(first.namespace, "nginx", host)
	h.Create(t, first, ingress)
	route := second.create(t, host, "")
	h.NotAdmitted(t, second, route, routing.ReasonHostAlreadyClaimed, "Ingress asks for "+host, "was there first")
	serves(t, f.Hub.Client, second.namespace)
	h.Eventually(t, func() error {
		return h.Edit(t.Context(), first, ingress, func() { ingress.Spec.Rules[0].HTTP.Paths[0].Path = "/v2" })
	})

	grpc := &gatewayv1.GRPCRoute{Namespace: metav1.NamespaceDefault, Name: h.Name("platform")}
	grpc.Spec.ParentRefs, grpc.Spec.Hostnames = []gatewayv1.ParentReference{{Name: "platform"}}, []gatewayv1.Hostname{gatewayv1.Hostname(host)}
	h.Create(t, f.Hub.Client, grpc)
	h.NotAdmitted(t, second, route, routing.ReasonHostAlreadyClaimed, "GRPCRoute")

	h.Must(t, first.Delete(t.Context(), ingress))
	h.Must(t, f.Hub.Client.Delete(t.Context(), grpc))
	h.Admitted(t, second, route)
	serves(t, f.Hub.Client, second.namespace, host+"/")
}

// Each Ingress is written just after the Route, while admission may not know of the claim yet.
func TestEitherTheRouteOrTheDirectObjectGetsAHost(t *testing.T) {
	f := parallel(t)
	holder, other := newTeam(t, f), newTeam(t, f)
	for range 5 {
		route := holder.create(t, newHost(), "")
		if err := other.Create(t.Context(), h.Ingress(other.namespace, "nginx", route.Spec.Host)); err == nil {
			h.NotAdmitted(t, holder, route, routing.ReasonHostAlreadyClaimed, "was there first")
		} else {
			h.Refused(t, err, "has a claim")
			h.Admitted(t, holder, route)
		}
	}
}

func TestAdmittedRouteKeepsItsHostAndReportsWhatAnAdminLetsBy(t *testing.T) {
	f := parallel(t)
	holder, other, host := newTeam(t, f), newTeam(t, f), newHost()
	route, ingress := holder.create(t, host, "/a"), h.Ingress(other.namespace, "nginx", host)
	h.Admitted(t, holder, route)
	h.Refused(t, other.Create(t.Context(), ingress), "has a claim")

	h.Create(t, f.Hub.Client, ingress)
	h.RouteSays(t, holder, route, routing.ConditionHostExclusive, routing.ReasonHostContested, "Ingress asks for "+host)
	h.Admitted(t, holder, route, holder.create(t, host, "/b"))

	h.Must(t, other.Delete(t.Context(), ingress))
	h.Eventually(t, func() error {
		h.Must(t, h.Read(t.Context(), holder, route))
		if condition := routing.Condition(route, routing.ConditionHostExclusive); condition.Status != "" {
			return fmt.Errorf("the Route still says: %s", condition.Message)
		}
		return nil
	})
}

func TestGeneratedHostsAreKeptForTheirNamespace(t *testing.T) {
	f := parallel(t)
	web, other := newTeam(t, f), newTeam(t, f)
	named := func(name string) func(*routev1.Route) { return func(route *routev1.Route) { route.Name = name } }
	earlier := web.create(t, "", "/a", named("old-my"))
	h.Admitted(t, web, earlier)

	space := h.Space(other.tenant, "", f.Hub.Name)
	space.Name = "my-" + web.namespace
	f.Setup(t, space)
	myWeb := team{Client: other.Client, namespace: space.Name}
	host := "api-" + space.Name + "." + f.Hub.RoutingDomain()

	h.NotAdmitted(t, web, web.create(t, "", "", named("api-my")), routing.ReasonHostAlreadyClaimed, host, "generated host of another tenant")
	secret := h.TLSSecret(t, web.namespace, host)
	squatter := h.Ingress(web.namespace, "nginx", "ui-"+space.Name+"."+f.Hub.RoutingDomain())
	h.Refused(t, web.Create(t.Context(), squatter), "may be a generated host of another namespace")
	h.Create(t, f.Hub.Client, secret, squatter)
	h.NotAdmitted(t, web, web.create(t, newHost(), "", secured(routev1.TLSConfig{ExternalCertificate: &routev1.LocalObjectReference{Name: secret.Name}})),
		routing.ReasonExtendedValidationFailed, "holds that host")
	h.Admitted(t, myWeb, myWeb.create(t, "", "", named("api")), myWeb.create(t, "", "", named("ui")))

	// A new namespace takes no host that is served.
	h.Admitted(t, web, web.create(t, earlier.Spec.Host, "/b"), earlier)
}

func TestDirectObjectsGetNoHostAheadOfItsRoute(t *testing.T) {
	f := parallel(t)
	shop, apps := newTeam(t, f), "."+f.Hub.RoutingDomain()
	for host, refusal := range map[string]string{
		"api-" + shop.namespace + apps: "",
		h.Name("api") + ".eu" + apps:   "",
		"dashless" + apps:              "",
		"api-later" + apps:             "may be a generated host of another namespace",
		"*." + newHost():               "where other tenants may have Routes",
		// The Routes of other tests may refuse these first.
		"*" + apps: "asks for *" + apps,
		"":         "every host",
	} {
		err := shop.Create(t.Context(), h.Ingress(shop.namespace, "nginx", host), client.DryRunAll)
		if refusal != "" {
			err = h.IsRefusal(err, refusal)
		}
		if err != nil {
			t.Errorf("%q: %v", host, err)
		}
	}

	earlier, inLine := h.Ingress(shop.namespace, "nginx", "old-later"+apps), h.Ingress(shop.namespace, routing.IngressClass, "new-later"+apps)
	h.Create(t, f.Hub.Client, earlier)
	h.Create(t, shop, inLine)
	h.Must(t, h.Edit(t.Context(), shop, earlier, func() { earlier.Spec.Rules[0].HTTP.Paths[0].Path = "/v2" }))
	h.Refused(t, h.Edit(t.Context(), shop, earlier, func() { earlier.Spec.Rules[0].Host = "other-later" + apps }), "generated host")
	h.Refused(t, h.Edit(t.Context(), shop, inLine, func() { inLine.Spec.IngressClassName = new("nginx") }), "generated host")
}

func TestADirectWildcardInATenantsDomainKeepsTheHostsUnderIt(t *testing.T) {
	f := routingFleet(t)
	shop, domain := newTeam(t, f), newHost()
	h.Must(t, h.Edit(t.Context(), f.Hub.Client, shop.tenant, func() { shop.tenant.Spec.Domains = []string{domain} }))
	space := h.Space(shop.tenant, "blog", f.Hub.Name)
	f.Setup(t, space)
	f.Ready(t, shop.tenant)
	wide, route := h.Ingress(shop.namespace, "nginx", "*."+domain), h.Route(space.Name, "blog."+domain, "", "web")
	h.Create(t, shop, wide, route)
	h.NotAdmitted(t, shop, route, routing.ReasonHostAlreadyClaimed, "asks for *."+domain)

	h.Must(t, shop.Delete(t.Context(), wide))
	h.Admitted(t, shop, route)

	// A child that only inherits the domain shares it with its siblings.
	child := h.Tenant("child", shop.tenant)
	inheriting := h.Space(child, "wiki", f.Hub.Name)
	f.Setup(t, child, inheriting)
	h.Eventually(t, func() error {
		return shop.Create(t.Context(), h.Ingress(inheriting.Name, "nginx", "wiki."+domain), client.DryRunAll)
	})
	h.Refused(t, shop.Create(t.Context(), h.Ingress(inheriting.Name, "nginx", "*.wiki."+domain)), "where other tenants may have Routes")
	h.Must(t, h.Edit(t.Context(), f.Hub.Client, shop.tenant, func() { shop.tenant.Spec.Domains = nil }))
	f.Ready(t, shop.tenant)
}

func TestAPlantedNamesakeKeepsNoRouteFromBeingServed(t *testing.T) {
	f := routingFleet(t)
	shop := newTeam(t, f)
	planter := &corev1.Namespace{Name: shop.namespace + "-eu"}
	planted, service := h.Service(planter.Name, "web"), h.Service(shop.namespace, "eu-web")
	service.Spec.Type, service.Spec.Selector = corev1.ServiceTypeNodePort, map[string]string{"version": "blue"}
	h.Create(t, f.Hub.Client, planter, planted)
	h.Create(t, shop, service)
	route := shop.create(t, newHost(), "", func(route *routev1.Route) { route.Spec.To.Name = service.Name })
	h.Admitted(t, shop, route)

	backend := &corev1.Service{Namespace: shop.namespace}
	sendsTo := func(version string, standIn bool) {
		t.Helper()
		h.Eventually(t, func() error {
			var list gatewayv1.HTTPRouteList
			h.Must(t, shop.List(t.Context(), &list, client.InNamespace(shop.namespace)))
			backend.Name = string(list.Items[0].Spec.Rules[0].BackendRefs[0].Name)
			if err := h.Read(t.Context(), shop, backend); err != nil || backend.Spec.Selector["version"] != version || (backend.Name != service.Name) != standIn {
				return errors.Join(err, fmt.Errorf("the backend is %s, for %v", backend.Name, backend.Spec.Selector))
			}
			return nil
		})
	}
	sendsTo("blue", true)
	h.Must(t, h.Edit(t.Context(), shop, service, func() { service.Spec.Selector["version"] = "green" }))
	sendsTo("green", true)

	f.RestartWritesNothing(t)

	standIn := backend.DeepCopy()
	h.Must(t, f.Hub.Client.Delete(t.Context(), planted))
	sendsTo("green", false)
	h.Gone(t, shop, standIn)
}

func TestRouteToAnAmbiguousServiceWithoutASelectorIsRefused(t *testing.T) {
	f := parallel(t)
	shop := newTeam(t, f)
	older := &corev1.Namespace{Name: shop.namespace + "-eu"}
	service := h.Service(older.Name, "web")
	h.Create(t, f.Hub.Client, older, service)
	h.Create(t, shop, h.Service(shop.namespace, "eu-web"))
	route := shop.create(t, newHost(), "", func(route *routev1.Route) { route.Spec.To.Name = "eu-web" })
	h.NotAdmitted(t, shop, route, routing.ReasonAmbiguousBackend, "Service eu-web", "another name")

	h.Must(t, f.Hub.Client.Delete(t.Context(), service))
	h.Admitted(t, shop, route)
}

// It is not parallel, because its catch-all overlaps every other test's Routes.
func TestAnIngressKeepsTheDefaultBackendThatItHas(t *testing.T) {
	f := routingFleet(t)
	shop, other := newTeam(t, f), newTeam(t, f)
	h.Admitted(t, other, other.create(t, newHost(), ""))
	ingress := h.Ingress(shop.namespace, "nginx", newHost())
	ingress.Spec.DefaultBackend = ingress.Spec.Rules[0].HTTP.Paths[0].Backend.DeepCopy()
	h.Refused(t, shop.Create(t.Context(), ingress.DeepCopy()), "every host")

	h.Create(t, f.Hub.Client, ingress)
	h.Must(t, h.Edit(t.Context(), shop, ingress, func() { ingress.Spec.Rules[0].HTTP.Paths[0].Path = "/shop" }))
	h.Must(t, shop.Delete(t.Context(), ingress))
	f.Settle(t)
}
