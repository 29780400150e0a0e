package routing

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

var services = map[string]*Service{
	"web":      {Ports: []Port{{Number: 80, Target: 8080}}},
	"both":     {Ports: []Port{{"http", 80, 8080}, {"admin", 81, 9090}}},
	"external": {},
}

func compile(t *testing.T, route *routev1.Route, kinds sets.Set[string]) Plan {
	t.Helper()
	s := Surroundings{Routing: &v1alpha1.Routing{Domain: "apps.example.com"}, Kinds: kinds, Services: services, Allows: func(string) error { return nil }}
	route.Spec.Host, route.Spec.To.Name = "www.example.com", "web"
	var refusal *Refusal
	if s.Claim, refusal = ClaimOf(route, s.Routing, s.Allows); refusal != nil {
		t.Fatal(refusal)
	}
	return Compile(route, s)
}

func TestEachTerminationCompilesToItsKinds(t *testing.T) {
	for _, test := range []struct {
		tls  *routev1.TLSConfig
		want string
	}{
		{nil, "HTTPRoute"},
		{&routev1.TLSConfig{}, "HTTPRoute"},
		{&routev1.TLSConfig{InsecureEdgeTerminationPolicy: "Redirect"}, "HTTPRoute HTTPRoute"},
		{&routev1.TLSConfig{Termination: "Reencrypt"}, "BackendTLSPolicy HTTPRoute"},
		{&routev1.TLSConfig{Termination: "passthrough"}, "Gateway TLSRoute"},
	} {
		route := &routev1.Route{Name: strings.Repeat("long.", 50) + "x", Spec: routev1.RouteSpec{TLS: test.tls}}
		plan := compile(t, route, sets.KeySet(gatewayObjects))
		var kinds []string
		for _, object := range slices.Concat(plan.Supports, plan.Routes) {
			kinds = append(kinds, reflect.TypeOf(object).Elem().Name())
			if name := object.GetName(); len(name) > 63 || validation.IsDNS1123Subdomain(name) != nil {
				t.Errorf("%q is no name for an object", name)
			}
		}
		if got := strings.Join(kinds, " "); got != test.want {
			t.Fatalf("%+v compiles to %q, want %q", test.tls, got, test.want)
		}
		for _, kind := range kinds {
			if plan := compile(t, route, sets.KeySet(gatewayObjects).Delete(kind)); plan.Refusal == nil || !strings.Contains(plan.Refusal.Message, kind) {
				t.Errorf("without %s, %+v gives %+v", kind, test.tls, plan)
			}
		}
	}
}

func TestAnnotations(t *testing.T) {
	const served, reported, refused = "served", "reported", "refused"
	for annotation, want := range map[string]string{
		"argocd.argoproj.io/sync-wave=0":                                  served,
		"haproxy.router.openshift.io/balance=roundrobin":                  served,
		"haproxy.router.openshift.io/ip_allowlist=":                       served,
		RewriteAnnotation + "=/":                                          served,
		HSTSAnnotation + "=max-age=1":                                     reported,
		"haproxy.router.openshift.io/balance=source":                      reported,
		"haproxy.router.openshift.io/rate-limit-connections=true":         reported,
		"router.openshift.io/cookie_name=a":                               reported,
		"nginx.ingress.kubernetes.io/rewrite-target=/":                    reported,
		PathTypeAnnotation + "=exact":                                     reported,
		RewriteAnnotation + "=bar":                                        refused,
		"haproxy.router.openshift.io/ip_allowlist=192.0.2.1":              refused,
		"haproxy.router.openshift.io/ip_whitelist=192.0.2.1":              refused,
		"nginx.ingress.kubernetes.io/whitelist-source-range=192.0.2.0/24": refused,
		"nginx.ingress.kubernetes.io/auth-url=https://sso.example.com":    refused,
		"kubernetes.io/ingress.class=banyan":                              served,
		"kubernetes.io/ingress.allow-http=false":                          reported,
		"alb.ingress.kubernetes.io/scheme=internet-facing":                served,
		"alb.ingress.kubernetes.io/scheme=internal":                       refused,
		"alb.ingress.kubernetes.io/mutual-authentication=[]":              refused,
		"haproxy-ingress.github.io/oauth=oauth2_proxy":                    refused,
		"nginx.ingress.kubernetes.io/enable-modsecurity=true":             refused,
		"traefik.ingress.kubernetes.io/router.entrypoints=internal":       refused,
		"nginx.org/basic-auth-secret=users":                               refused,
		"traefik.ingress.kubernetes.io/router.middlewares=sso":            refused,
	} {
		key, value, _ := strings.Cut(annotation, "=")
		plan := compile(t, &routev1.Route{Annotations: map[string]string{key: value}}, sets.KeySet(gatewayObjects))
		got := served
		if plan.Refusal != nil && strings.Contains(plan.Refusal.Message, key) && plan.Routes == nil {
			got = refused
		} else if strings.Contains(sentences(plan.Ignored), key) {
			got = reported
		}
		if got != want {
			t.Errorf("%s is %s, want %s", annotation, got, want)
		}
	}
}

func TestBackends(t *testing.T) {
	for _, test := range []struct {
		services   []string
		port       string
		want       string
		unresolved int
	}{
		{[]string{"web"}, "", "web:80*100", 0},
		{[]string{"web"}, "8080", "web:80*100", 0},
		{[]string{"web"}, "80", "", 1},
		{[]string{"both"}, "admin", "both:81*100", 0},
		{[]string{"web", "both"}, "", "web:80*200 both:80*100 both:81*100", 0},
		{[]string{"gone", "external", "web"}, "", "web:80*100", 2},
	} {
		route := &routev1.Route{Spec: routev1.RouteSpec{To: routev1.RouteTargetReference{Name: test.services[0]}}}
		for _, name := range test.services[1:] {
			route.Spec.AlternateBackends = append(route.Spec.AlternateBackends, routev1.RouteTargetReference{Name: name})
		}
		if test.port != "" {
			route.Spec.Port = &routev1.RoutePort{TargetPort: intstr.Parse(test.port)}
		}
		backends, unresolved := backendsOf(route, services)
		var got []string
		for _, ref := range backendRefs(backends) {
			got = append(got, fmt.Sprintf("%s:%d*%d", ref.Name, *ref.Port, *ref.Weight))
		}
		if strings.Join(got, " ") != test.want || len(unresolved) != test.unresolved {
			t.Errorf("%+v: got %q and %q", test, got, unresolved)
		}
	}
}

func TestNamesOfACertificateAreReadAsAGatewayDoes(t *testing.T) {
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "Shop Inc.,a.example.com"}, DNSNames: []string{"B.example.com..", "localhost"}}
	if got, want := namesOf(leaf), []string{"a.example.com", "b.example.com"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClaimGuardsStayWithinTheLimitsOfCELAndEtcd(t *testing.T) {
	holders := map[string]string{}
	for i := range 50_000 {
		holders[fmt.Sprintf("%0253d", i)] = strings.Repeat("n", 63)
	}
	listed, names := 0, sets.New[string]()
	for _, object := range ClaimGuards(holders) {
		if guard, ok := object.(*admissionv1.ValidatingAdmissionPolicy); ok {
			if guard.Size() > 750<<10 || names.Has(guard.Name) {
				t.Errorf("%s has %d bytes, or is there twice", guard.Name, guard.Size())
			}
			names.Insert(guard.Name)
			for _, variable := range guard.Spec.Variables {
				if listed += strings.Count(variable.Expression, `:"nnn`); len(variable.Expression) > policy.MaxExpression {
					t.Errorf("%s has %d characters", variable.Name, len(variable.Expression))
				}
			}
		}
	}
	if listed != len(holders) {
		t.Errorf("the guards list %d hosts of %d", listed, len(holders))
	}
}
