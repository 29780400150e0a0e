package routing

import (
	"errors"
	"strings"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/routing"
	h "banyan.dev/banyan/test/harness"
)

func TestHostIsGeneratedAndKept(t *testing.T) {
	f := parallel(t)
	shop := newTeam(t, f)
	route := shop.create(t, "", "", func(r *routev1.Route) { r.Name = "web.v2" }, secured(routev1.TLSConfig{Termination: "Edge"}))

	host := "web-v2-" + shop.namespace + "." + f.Hub.RoutingDomain()
	if route.Spec.Host != host || route.Annotations["openshift.io/host.generated"] != "true" || route.Spec.TLS.Termination != "edge" {
		t.Errorf("want host %s, its annotation and termination edge, got %+v", host, route)
	}
	h.Admitted(t, shop, route)
	serves(t, f.Hub.Client, shop.namespace, host+"/")

	generation := route.Generation
	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Spec.Host = "" }))
	if route.Spec.Host != host || route.Generation != generation {
		t.Errorf("an update without the host gave host %q and generation %d", route.Spec.Host, route.Generation)
	}

	sub := shop.create(t, "", "", func(r *routev1.Route) { r.Spec.Subdomain = shop.namespace })
	if h.Admitted(t, shop, sub); sub.Spec.Host != "" || sub.Status.Ingress[0].Host != shop.namespace+"."+f.Hub.RoutingDomain() {
		t.Errorf("a subdomain gave %+v", sub)
	}
	long := shop.create(t, "", "", func(r *routev1.Route) { r.Name = strings.Repeat("x", 60) })
	h.NotAdmitted(t, shop, long, routing.ReasonInvalidHost, "63", "spec.host")
}

func TestRouteOutsideTheTreeIsServedAndRemoved(t *testing.T) {
	f := parallel(t)
	namespace, host := h.Namespace(nil, "platform"), newHost()
	route := h.Route(namespace.Name, strings.ToUpper(host), "/api", "web")
	h.Create(t, f.Hub.Client, namespace, h.Service(namespace.Name, "web"), route)
	h.Admitted(t, f.Hub.Client, route)
	serves(t, f.Hub.Client, namespace.Name, host+"/api")

	h.Must(t, f.Hub.Client.DeleteAllOf(t.Context(), &gatewayv1.HTTPRoute{}, client.InNamespace(namespace.Name)))
	serves(t, f.Hub.Client, namespace.Name, host+"/api")

	h.Must(t, f.Hub.Client.Delete(t.Context(), route))
	serves(t, f.Hub.Client, namespace.Name)
}

func TestRoutesAreFoldedIntoTheBuiltInRoles(t *testing.T) {
	f := parallel(t)
	tenant, editor, viewer := h.Tenant("team", nil), h.NewUser(t, "editor"), h.NewUser(t, "viewer")
	space := h.Space(tenant, "shop")
	f.Setup(t, tenant, h.Grant(tenant, "edit", editor.Subject()), h.Grant(tenant, "view", viewer.Subject()), space)
	right := func(verb, subresource string) h.Right {
		return h.Right{Verb: verb, Resource: "routes.route.openshift.io" + subresource, Namespace: space.Name}
	}
	for _, cluster := range f.Clusters {
		h.Eventually(t, func() error {
			return errors.Join(editor.Can(cluster, right("create", "")), editor.Cannot(cluster, right("update", "/status")),
				viewer.Can(cluster, right("list", "")), viewer.Cannot(cluster, right("create", "")),
				viewer.Can(cluster, h.Right{Verb: "list", Resource: "httproutes.gateway.networking.k8s.io", Namespace: space.Name}))
		})
	}
}

func TestContradictionsAreRefusedAtTheDoor(t *testing.T) {
	f := parallel(t)
	shop := newTeam(t, f)
	header := func(name, value string) *routev1.RouteHTTPHeaders {
		return &routev1.RouteHTTPHeaders{Actions: routev1.RouteHTTPHeaderActions{Request: []routev1.RouteHTTPHeader{
			{Name: name, Action: routev1.RouteHTTPHeaderActionUnion{Type: routev1.Set, Set: &routev1.RouteSetHTTPHeader{Value: value}}},
		}}}
	}
	for says, spec := range map[string]routev1.RouteSpec{
		"spec.host":                {Host: "a b.example.com"},
		"spec.path":                {Path: "api"},
		"needs a host":             {WildcardPolicy: routev1.WildcardPolicySubdomain},
		"takes no path":            {Path: "/api", TLS: &routev1.TLSConfig{Termination: "Passthrough"}},
		"takes no certificates":    {TLS: &routev1.TLSConfig{Termination: "passthrough", Key: "key"}},
		"cannot allow plain HTTP":  {TLS: &routev1.TLSConfig{Termination: "passthrough", InsecureEdgeTerminationPolicy: "Allow"}},
		"use reencrypt":            {TLS: &routev1.TLSConfig{Termination: "edge", DestinationCACertificate: "ca"}},
		"not both":                 {TLS: &routev1.TLSConfig{Certificate: "c", ExternalCertificate: &routev1.LocalObjectReference{Name: "s"}}},
		"cannot be set or deleted": {HTTPHeaders: header("Set-Cookie", "a=b")},
		"set.value":                {HTTPHeaders: header("X-A", "a\r\nX-B: b")},
		"up to 65535":              {Port: &routev1.RoutePort{TargetPort: intstr.FromInt32(65536)}},
		"256":                      {AlternateBackends: []routev1.RouteTargetReference{{Name: "web", Weight: new(int32(257))}}},
	} {
		route := h.Route(shop.namespace, "", "", "web")
		route.Spec = spec
		route.Spec.To.Name = "web"
		if err := h.IsRefusal(shop.Create(t.Context(), route), says); err != nil {
			t.Error(err)
		}
	}
	route := shop.create(t, newHost(), "", func(r *routev1.Route) { r.Spec.HTTPHeaders = header("X-A", "a") })
	h.Refused(t, h.Edit(t.Context(), shop, route, func() { wildcard(route) }), "cannot be changed")
}

func TestMissingBackendIsReportedUntilItAppears(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	route := shop.create(t, host, "", func(r *routev1.Route) {
		r.Spec.To.Name, r.Spec.Port = "late", &routev1.RoutePort{TargetPort: intstr.FromInt32(80)}
	})
	h.Admitted(t, shop, route)
	h.RouteSays(t, shop, route, routing.ConditionBackendsResolved, routing.ReasonBackendNotFound, "Service late does not exist")

	h.Create(t, shop, h.Service(shop.namespace, "late"))
	h.RouteSays(t, shop, route, routing.ConditionBackendsResolved, routing.ReasonBackendNotFound, "no port 80", "web and 8080")

	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Spec.Port.TargetPort = intstr.FromInt32(8080) }))
	serves(t, f.Hub.Client, shop.namespace, host+"/")
}

func TestPortNumberBehindANamedTargetIsFoundInTheEndpoints(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	service := h.Service(shop.namespace, "named")
	service.Spec.Ports[0].TargetPort = intstr.FromString("http")
	h.Create(t, f.Hub.Client, service, &discoveryv1.EndpointSlice{
		Namespace: shop.namespace, Name: "named", Labels: map[string]string{discoveryv1.LabelServiceName: "named"},
		AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Name: new("web"), Port: new(int32(9090))}},
	})
	shop.create(t, host, "", func(r *routev1.Route) {
		r.Spec.To.Name, r.Spec.Port = "named", &routev1.RoutePort{TargetPort: intstr.FromInt32(9090)}
	})
	serves(t, f.Hub.Client, shop.namespace, host+"/")
}

func TestAnnotationsAreNeverDroppedInSilence(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	const timeout, allowList = "haproxy.router.openshift.io/timeout", "haproxy.router.openshift.io/ip_allowlist"
	route := shop.create(t, host, "", annotated(timeout, "5m"))
	h.Admitted(t, shop, route)
	h.RouteSays(t, shop, route, routing.ConditionSettingsHonored, routing.ReasonUnsupportedSetting, timeout)

	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Annotations[allowList] = "192.0.2.0/24" }))
	h.NotAdmitted(t, shop, route, routing.ReasonUnsupportedRestriction, allowList)
	serves(t, f.Hub.Client, shop.namespace)
	h.NotAdmitted(t, shop, shop.create(t, host, ""), routing.ReasonHostAlreadyClaimed, route.Name)

	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Annotations = nil }))
	serves(t, f.Hub.Client, shop.namespace, host+"/")
}

func TestWhatGatewayAPIRefusesIsReportedAndWithdrawn(t *testing.T) {
	f := routingFleet(t)
	shop, host := newTeam(t, f), newHost()
	secret, ingress := h.TLSSecret(t, shop.namespace, host), h.Ingress(shop.namespace, routing.IngressClass, newHost())
	ingress.Spec.Rules[0].HTTP.Paths[0].Path = "/a b"
	h.Create(t, shop, secret, ingress)
	hasProblem(t, shop, ingress, "spec.path")

	route := shop.create(t, host, "/a", secured(routev1.TLSConfig{ExternalCertificate: &routev1.LocalObjectReference{Name: secret.Name}}))
	serves(t, f.Hub.Client, shop.namespace, host+"/a")
	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Spec.Path = "/a//b" }))
	h.NotAdmitted(t, shop, route, routing.ReasonExtendedValidationFailed, "must not contain '//'")
	serves(t, f.Hub.Client, shop.namespace)

	// Neither keeps the manager busy, nor the cluster from being Ready.
	f.Settle(t)
	f.ChangeRouting(t, f.Hub, func(r *v1alpha1.Routing) { r.Wildcards = true })

	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Spec.Path = "/a/b" }))
	serves(t, f.Hub.Client, shop.namespace, host+"/a/b")
	h.Must(t, shop.Delete(t.Context(), ingress))
}

func TestCertificateMustBeUsableAndNameNobodyElse(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	own, other := h.TLSSecret(t, shop.namespace, host), h.TLSSecret(t, shop.namespace, host, "*."+f.Hub.RoutingDomain())
	inline := func(certificate, key *corev1.Secret) func(*routev1.Route) {
		return secured(routev1.TLSConfig{Certificate: string(certificate.Data["tls.crt"]), Key: string(key.Data["tls.key"])})
	}
	h.NotAdmitted(t, shop, shop.create(t, host, "/a", inline(own, other)), routing.ReasonExtendedValidationFailed, "private key does not match")
	h.NotAdmitted(t, shop, shop.create(t, host, "/b", inline(other, other)), routing.ReasonExtendedValidationFailed, "all tenants share")
	h.Admitted(t, shop, shop.create(t, host, "/c", inline(own, own)))
	h.RouteSays(t, shop, shop.create(t, newHost(), "", inline(own, own)), routing.ConditionSettingsHonored, routing.ReasonUnsupportedSetting, "is not for")

	external := shop.create(t, host, "/d", secured(routev1.TLSConfig{ExternalCertificate: &routev1.LocalObjectReference{Name: own.Name}}))
	h.NotAdmitted(t, shop, external, routing.ReasonExtendedValidationFailed, own.Name, "does not exist")
	h.Create(t, shop, own)
	h.Admitted(t, shop, external)
}

func TestCertificateTakesNoHostThatAnotherTenantHolds(t *testing.T) {
	f := parallel(t)
	shop, other, host, spare, theirs := newTeam(t, f), newTeam(t, f), newHost(), newHost(), newHost()
	secret := h.TLSSecret(t, shop.namespace, host, spare)
	h.Create(t, shop, secret)
	route := shop.create(t, host, "", secured(routev1.TLSConfig{ExternalCertificate: &routev1.LocalObjectReference{Name: secret.Name}}))
	h.Admitted(t, shop, route)

	// A later claim to a name in the certificate takes nothing down.
	h.Admitted(t, other, other.create(t, spare, ""), other.create(t, theirs, ""))
	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Spec.Path = "/v2" }))
	serves(t, f.Hub.Client, shop.namespace, host+"/v2")

	h.Must(t, h.Edit(t.Context(), shop, secret, func() { secret.Data = h.TLSSecret(t, shop.namespace, host, theirs).Data }))
	h.NotAdmitted(t, shop, route, routing.ReasonExtendedValidationFailed, theirs, "holds that host")
	serves(t, f.Hub.Client, shop.namespace)
}

func TestFullQuotaIsReportedOnTheRoute(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	quota := &corev1.ResourceQuota{
		Namespace: shop.namespace, Name: "no-secrets",
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourceSecrets: {}}},
	}
	h.Create(t, f.Hub.Client, quota)
	secret := h.TLSSecret(t, shop.namespace, host)
	h.Eventually(t, func() error {
		return h.IsRefusal(shop.Create(t.Context(), secret.DeepCopy(), client.DryRunAll), "exceeded quota")
	})

	route := shop.create(t, host, "", secured(routev1.TLSConfig{Certificate: string(secret.Data["tls.crt"]), Key: string(secret.Data["tls.key"])}))
	h.NotAdmitted(t, shop, route, v1alpha1.ReasonApplyFailed, "exceeded quota: "+quota.Name)
	h.Must(t, f.Hub.Client.Delete(t.Context(), quota))
	h.Admitted(t, shop, route)
}
