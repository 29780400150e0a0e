//go:build gateway

package gateway

import (
	"fmt"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/routing"
	h "banyan.dev/banyan/test/harness"
)

// Traefik answers 404 where no Route matches, and 503 where one has no backend.
const unmatched, turnedAway = "404", "503"

func TestThroughTraefik(t *testing.T) {
	s := startSite(t)
	t.Run("Together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, site, team){
			"TwoNamespacesShareAHost": twoNamespacesShareAHost,
			"NamesakeServices":        namesakeServices,
			"RewriteTable":            rewriteTable,
			"TrailingSlash":           trailingSlash,
			"Edge":                    edge,
			"Reencrypt":               reencrypt,
			"Passthrough":             passthrough,
			"Wildcard":                wildcard,
			"Headers":                 headers,
			"AllowList":               allowList,
			"Ingress":                 ingress,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				shop := s.newTeam(t)
				shop.deploy(t, "web", nil)
				test(t, s, shop)
			})
		}
	})
	// Alone, because each reload of Traefik starts its round over the backends again.
	t.Run("WeightedSplit", func(t *testing.T) { weightedSplit(t, s.newTeam(t)) })
	// Alone, because Traefik writes the status of five objects a second, and serves no change meanwhile.
	t.Run("MoreThan64Certificates", func(t *testing.T) { manyCertificates(t, s.newTeam(t)) })
}

func newHost() string { return h.Name("www") + ".example.com" }

func withTLS(route *routev1.Route, tls routev1.TLSConfig) *routev1.Route {
	route.Spec.TLS = &tls
	return route
}

func annotated(route *routev1.Route, key, value string) *routev1.Route {
	route.Annotations = map[string]string{key: value}
	return route
}

func twoNamespacesShareAHost(t *testing.T, s site, shop team) {
	other, host, v := s.newTeam(t), newHost(), newVisitor()
	other.deploy(t, "other", nil)
	holder := h.Route(shop.namespace, host, "/a", "web")
	h.Create(t, shop, holder)
	h.Create(t, other, h.Route(other.namespace, host, "/a", "other"), h.Route(other.namespace, host, "/b", "other"))
	v.gets(t, "http://"+host+"/b/x", "other /b/x")
	v.gets(t, "http://"+host+"/a/x", "web /a/x")
	v.gets(t, "http://"+host+"/ab", unmatched)

	h.Must(t, shop.Delete(t.Context(), holder))
	v.gets(t, "http://"+host+"/a/x", "other /a/x")
}

// namesakeServices has the Services shop-eu/web and shop/eu-web, which some releases of Traefik take for one.
func namesakeServices(t *testing.T, s site, shop team) {
	eu, v := s.teamIn(t, shop.namespace+"-eu"), newVisitor()
	eu.deploy(t, "web", nil)
	shop.deploy(t, "eu-web", nil)
	older, newer := h.Route(eu.namespace, newHost(), "", "web"), h.Route(shop.namespace, newHost(), "", "eu-web")
	h.Create(t, shop, newer)
	h.Create(t, eu, older)
	h.NotAdmitted(t, shop, newer, routing.ReasonAmbiguousBackend)
	v.gets(t, "http://"+older.Spec.Host, "web /")
	v.gets(t, "http://"+newer.Spec.Host, unmatched)

	// With a selector it gets a stand-in. No pod here has a real address, so the stand-in is given the Service's endpoints.
	service, endpoints := h.Service(shop.namespace, "eu-web"), &discoveryv1.EndpointSlice{}
	h.Must(t, h.Edit(t.Context(), shop, service, func() { service.Spec.Selector = map[string]string{"app": "web"} }))
	h.Admitted(t, shop, newer)
	var standIns corev1.ServiceList
	h.Must(t, shop.List(t.Context(), &standIns, client.InNamespace(shop.namespace), client.HasLabels{v1alpha1.GeneratedLabel}))
	endpoints.Namespace, endpoints.Name = service.Namespace, service.Name
	h.Must(t, h.Edit(t.Context(), shop.admin, endpoints, func() { endpoints.Labels[discoveryv1.LabelServiceName] = standIns.Items[0].Name }))
	v.gets(t, "http://"+newer.Spec.Host, "eu-web /")
	v.gets(t, "http://"+older.Spec.Host, "web /")
}

func rewriteTable(t *testing.T, _ site, shop team) {
	for _, rule := range []struct {
		path, target string
		answers      map[string]string
	}{
		{"/foo", "/", map[string]string{"/foo": "web /", "/foo/": "web /", "/foo/bar": "web /bar", "/foo/bar/": "web /bar/"}},
		{"/foo", "/bar", map[string]string{"/foo": "web /bar", "/foo/": "web /bar/"}},
		{"/foo", "/baz", map[string]string{"/foo/bar": "web /baz/bar", "/foo/bar/": "web /baz/bar/"}},
		{"/foo/", "/", map[string]string{"/foo": turnedAway, "/foo/": "web /", "/foo/bar": "web /bar"}},
	} {
		host := newHost()
		h.Create(t, shop, annotated(h.Route(shop.namespace, host, rule.path, "web"), routing.RewriteAnnotation, rule.target))
		for request, want := range rule.answers {
			newVisitor().gets(t, "http://"+host+request, want)
		}
	}
}

func trailingSlash(t *testing.T, _ site, shop team) {
	host, v := newHost(), newVisitor()
	shop.deploy(t, "root", nil)
	h.Create(t, shop, h.Route(shop.namespace, host, "/foo/", "web"), annotated(h.Route(shop.namespace, host, "", "root"), routing.RewriteAnnotation, "/v2"))
	v.gets(t, "http://"+host+"/foo/", "web /foo/")
	v.gets(t, "http://"+host+"/foo", "root /v2/foo")
	v.gets(t, "http://"+host+"/bar", "root /v2/bar")
}

func weightedSplit(t *testing.T, shop team) {
	host, v := newHost(), newVisitor()
	shop.deploy(t, "web", nil)
	shop.deploy(t, "canary", nil)
	route := h.Route(shop.namespace, host, "", "web")
	route.Spec.To.Weight, route.Spec.AlternateBackends = new(int32(90)), []routev1.RouteTargetReference{{Name: "canary", Weight: new(int32(10))}}
	h.Create(t, shop, route)
	v.gets(t, "http://"+host, "canary /")

	answers := map[string]int{}
	for range 500 {
		answer, _, err := v.get(t.Context(), "http://"+host)
		h.Must(t, err)
		answers[answer]++
	}
	if canary := answers["canary /"]; canary < 35 || canary > 65 || canary+answers["web /"] != 500 {
		t.Errorf("want about 450 and 50, got %v", answers)
	}

	h.Must(t, h.Edit(t.Context(), shop, route, func() { *route.Spec.To.Weight, *route.Spec.AlternateBackends[0].Weight = 0, 0 }))
	v.gets(t, "http://"+host, turnedAway)
}

func edge(t *testing.T, s site, shop team) {
	host, shared := newHost(), h.Name("www")+".default.example.com"
	secret := h.TLSSecret(t, shop.namespace, host)
	v := newVisitor(secret, s.defaultCertificate)
	for path, policy := range map[string]routev1.InsecureEdgeTerminationPolicyType{"/none": "", "/allow": "Allow", "/redirect": "Redirect"} {
		h.Create(t, shop, withTLS(h.Route(shop.namespace, host, path, "web"), routev1.TLSConfig{
			Certificate: string(secret.Data["tls.crt"]), Key: string(secret.Data["tls.key"]), InsecureEdgeTerminationPolicy: policy,
		}))
		v.gets(t, "https://"+host+path, "web "+path)
	}
	v.gets(t, "http://"+host+"/allow", "web /allow")
	v.gets(t, "http://"+host+"/redirect?x=1", "302 https://"+host+"/redirect?x=1")
	v.gets(t, "http://"+host+"/none", unmatched)

	h.Create(t, shop, withTLS(h.Route(shop.namespace, shared, "", "web"), routev1.TLSConfig{}))
	v.gets(t, "https://"+shared, "web /")
}

func reencrypt(t *testing.T, s site, shop team) {
	host, v := h.Name("www")+".default.example.com", newVisitor(s.defaultCertificate)
	pods := h.TLSSecret(t, shop.namespace, "secure."+shop.namespace+".svc")
	shop.deploy(t, "secure", pods)
	route := withTLS(h.Route(shop.namespace, host, "", "secure"), routev1.TLSConfig{Termination: "reencrypt", DestinationCACertificate: string(pods.Data["ca.crt"])})
	h.Create(t, shop, route)
	v.gets(t, "https://"+host, "secure /")

	stranger := h.TLSSecret(t, shop.namespace, host)
	h.Must(t, h.Edit(t.Context(), shop, route, func() { route.Spec.TLS.DestinationCACertificate = string(stranger.Data["ca.crt"]) }))
	v.gets(t, "https://"+host, "500")
}

// passthrough's visitor trusts only a certificate that the cluster has never seen.
func passthrough(t *testing.T, _ site, shop team) {
	host := newHost()
	pods := h.TLSSecret(t, shop.namespace, host)
	shop.deploy(t, "secure", pods)
	h.Create(t, shop, withTLS(h.Route(shop.namespace, host, "", "secure"), routev1.TLSConfig{Termination: "passthrough", InsecureEdgeTerminationPolicy: "Redirect"}))
	newVisitor(pods).gets(t, "https://"+host+"/x", "secure /x")
	newVisitor().gets(t, "http://"+host+"/x", "302 https://"+host+"/x")
}

func wildcard(t *testing.T, _ site, shop team) {
	parent := newHost()
	secret := h.TLSSecret(t, shop.namespace, "*."+parent)
	shop.deploy(t, "own", nil)
	route := withTLS(h.Route(shop.namespace, "www."+parent, "", "web"), routev1.TLSConfig{
		ExternalCertificate: &routev1.LocalObjectReference{Name: secret.Name}, InsecureEdgeTerminationPolicy: "Allow",
	})
	route.Spec.WildcardPolicy = routev1.WildcardPolicySubdomain
	h.Create(t, shop, secret, route, h.Route(shop.namespace, "own."+parent, "", "own"))
	v := newVisitor(secret)
	v.gets(t, "https://anything."+parent, "web /")
	v.gets(t, "http://else."+parent, "web /")
	v.gets(t, "http://own."+parent, "own /")
	v.gets(t, "http://"+parent, unmatched)
}

func headers(t *testing.T, s site, shop team) {
	set := func(name, value string) routev1.RouteHTTPHeader {
		return routev1.RouteHTTPHeader{Name: name, Action: routev1.RouteHTTPHeaderActionUnion{Type: routev1.Set, Set: &routev1.RouteSetHTTPHeader{Value: value}}}
	}
	host, v := h.Name("www")+".default.example.com", newVisitor(s.defaultCertificate)
	route := withTLS(h.Route(shop.namespace, host, "", "web"), routev1.TLSConfig{InsecureEdgeTerminationPolicy: "Allow"})
	route.Spec.HTTPHeaders = &routev1.RouteHTTPHeaders{Actions: routev1.RouteHTTPHeaderActions{
		Request:  []routev1.RouteHTTPHeader{set("X-Share", "100%%"), set("Host", "inside.example.com"), set("X-Client-Cert", "%[ssl_c_der,base64]")},
		Response: []routev1.RouteHTTPHeader{set("X-Frame-Options", "DENY"), {Name: "X-Powered-By", Action: routev1.RouteHTTPHeaderActionUnion{Type: routev1.Delete}}},
	}}
	h.Create(t, shop, annotated(route, routing.HSTSAnnotation, "max-age=31536000;includeSubDomains"))

	got := v.gets(t, "https://"+host, "web /")
	for name, want := range map[string]string{
		"Got-X-Share": "100%", "Got-Host": "inside.example.com", "Got-X-Client-Cert": "",
		"X-Frame-Options": "DENY", "X-Powered-By": "", "Strict-Transport-Security": "max-age=31536000;includeSubDomains",
	} {
		if got.Get(name) != want {
			t.Errorf("header %s is %q, want %q", name, got.Get(name), want)
		}
	}
	if hsts := v.gets(t, "http://"+host, "web /").Get("Strict-Transport-Security"); hsts != "" {
		t.Errorf("plain HTTP got the HSTS header %q", hsts)
	}
	h.RouteSays(t, shop, route, routing.ConditionSettingsHonored, routing.ReasonUnsupportedSetting, "X-Client-Cert")
}

func allowList(t *testing.T, _ site, shop team) {
	host, v := newHost(), newVisitor()
	h.Create(t, shop, annotated(h.Route(shop.namespace, host, "/admin", "web"), "haproxy.router.openshift.io/ip_whitelist", "203.0.113.0/24"),
		h.Route(shop.namespace, host, "", "web"))
	v.gets(t, "http://"+host+"/shop", "web /shop")
	v.gets(t, "http://"+host+"/admin/users", turnedAway)
}

// ingress goes as ACME does: the challenge is answered before there is a certificate, and again when it is renewed.
func ingress(t *testing.T, _ site, shop team) {
	const challenge = "/.well-known/acme-challenge/token"
	host := newHost()
	secret := h.TLSSecret(t, shop.namespace, host)
	shop.deploy(t, "solver", nil)
	site, solver := h.Ingress(shop.namespace, routing.IngressClass, host), h.Ingress(shop.namespace, routing.IngressClass, host)
	site.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{host}, SecretName: secret.Name}}
	solver.Spec.Rules[0].HTTP.Paths[0] = h.IngressPath(challenge, networkingv1.PathTypeExact, "solver")
	h.Create(t, shop, site, solver)
	v := newVisitor(secret)
	v.gets(t, "http://"+host+challenge, "solver "+challenge)

	h.Create(t, shop, secret)
	v.gets(t, "https://"+host+"/x", "web /x")
	v.gets(t, "http://"+host+challenge+"/x", "302 https://"+host+challenge+"/x")
	v.gets(t, "http://"+host+challenge, "solver "+challenge)

	renewed := h.TLSSecret(t, shop.namespace, host)
	h.Must(t, h.Edit(t.Context(), shop, secret, func() { secret.Data = renewed.Data }))
	newVisitor(renewed).gets(t, "https://"+host+"/x", "web /x")
}

func manyCertificates(t *testing.T, shop team) {
	shop.deploy(t, "web", nil)
	secrets := map[string]*corev1.Secret{}
	for i := range 66 {
		host := fmt.Sprintf("site-%d.example.com", i)
		secret := h.TLSSecret(t, shop.namespace, host)
		secrets[host] = secret
		h.Create(t, shop, secret, withTLS(h.Route(shop.namespace, host, "", "web"), routev1.TLSConfig{ExternalCertificate: &routev1.LocalObjectReference{Name: secret.Name}}))
	}
	for host, secret := range secrets {
		newVisitor(secret).gets(t, "https://"+host, "web /")
	}
}
