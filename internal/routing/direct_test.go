package routing

import (
	"fmt"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

func TestWhatIsServedWithoutARoute(t *testing.T) {
	ingress := func(class *string, annotation string, hosts ...string) client.Object {
		object := &networkingv1.Ingress{Spec: networkingv1.IngressSpec{IngressClassName: class}}
		object.Annotations = map[string]string{legacyClassAnnotation: annotation}
		for _, host := range hosts {
			object.Spec.Rules = append(object.Spec.Rules, networkingv1.IngressRule{Host: host})
		}
		return object
	}
	under := func(kind gatewayv1.Kind) gatewayv1.CommonRouteSpec {
		return gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{{Kind: &kind}}}
	}
	for i, test := range []struct {
		object client.Object
		want   string
	}{
		{ingress(nil, "", "x.com", ""), "[x.com *]"},
		{ingress(new("nginx"), ""), "[*]"},
		{&networkingv1.Ingress{Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: "x.com"}}, DefaultBackend: &networkingv1.IngressBackend{}}}, "[x.com *]"},
		{ingress(new(IngressClass), "", "x.com"), "[]"},
		{ingress(new(IngressClass), "nginx", "x.com"), "[x.com]"},
		{ingress(new("nginx"), IngressClass, "x.com"), "[x.com]"},
		{&gatewayv1.HTTPRoute{Spec: gatewayv1.HTTPRouteSpec{CommonRouteSpec: under("Gateway")}}, "[*]"},
		{&gatewayv1.HTTPRoute{Spec: gatewayv1.HTTPRouteSpec{CommonRouteSpec: under("Service")}}, "[]"},
		{&gatewayv1.TLSRoute{Spec: gatewayv1.TLSRouteSpec{CommonRouteSpec: under("ListenerSet"), Hostnames: []gatewayv1.Hostname{"*.x.com"}}}, "[*.x.com]"},
	} {
		if got := hostsOf(DirectOf(test.object)); got != test.want {
			t.Errorf("row %d: got %s, want %s", i, got, test.want)
		}
	}
}

func hostsOf(all []Direct) string {
	var hosts []string
	for _, d := range all {
		hosts = append(hosts, d.Host)
	}
	return fmt.Sprint(hosts)
}

func TestWhichDirectObjectsAClaimMeets(t *testing.T) {
	var all []Direct
	for _, host := range []string{"*", "*.x.com", "a.x.com", "a.x.com", "b.a.x.com", "y.org"} {
		all = append(all, Direct{"Ingress", "b", host})
	}
	index := directIndex{}
	index.count(all, 1)
	index.count(all[2:3], -1)
	for claim, want := range map[string]string{
		"a x.com": "[*]", "a a.x.com": "[* *.x.com a.x.com]", "a *.a.x.com": "[* *.x.com b.a.x.com]", "b a.x.com": "[]",
	} {
		if got := hostsOf(index.against(claimFrom(0, claim))); got != want {
			t.Errorf("%s: got %s, want %s", claim, got, want)
		}
	}
	if index.count(append(all[:2], all[3:]...), -1); len(index) > 0 {
		t.Errorf("left over: %v", index)
	}
}

func TestNoCatchAllShutsOutRoutes(t *testing.T) {
	for host, want := range map[string][2]bool{"x.com": {true, true}, "*.x.com": {false, true}, "*.example.com": {}, "*.apps.example.com": {}, "*": {}} {
		for i, on := range []bool{false, true} {
			byCluster := (Direct{Host: host}).couldClaim(&v1alpha1.Routing{Domain: "apps.example.com", Wildcards: on}, false)
			byDomains := (Direct{Host: host}).couldClaim(&v1alpha1.Routing{Domain: "apps.example.com"}, on)
			if byCluster != want[i] || byDomains != want[i] {
				t.Errorf("%s: got %t with wildcards=%t, and %t with domains=%[3]t", host, byCluster, on, byDomains)
			}
		}
	}
}

func TestAGeneratedHostBelongsToTheLongestNamespace(t *testing.T) {
	namespaces := map[string]*tree.Namespace{"web": {}, "my-web": {}}
	for host, want := range map[string]string{
		"api-web.apps.com": "web", "api-my-web.apps.com": "my-web", "my-web.apps.com": "web", "api-your-web.apps.com": "web",
		"web.apps.com": "", "www.api-web.apps.com": "", "api-web.other.com": "",
	} {
		if got := generatedFor(host, "apps.com", func(name string) *tree.Namespace { return namespaces[name] }); got != namespaces[want] {
			t.Errorf("%s is not for %q", host, want)
		}
	}
}

func TestWhichServiceHasABackendName(t *testing.T) {
	older := &Service{key: types.NamespacedName{Namespace: "a", Name: "b--c"}, created: 1}
	newer := &Service{key: types.NamespacedName{Namespace: "a-b", Name: "c"}, created: 2}
	if backendName(older.key) != backendName(newer.key) {
		t.Fatalf("the names are %s and %s", backendName(older.key), backendName(newer.key))
	}
	both := []*Service{newer, older}
	if serviceAmong(newer.key, []*Service{older}, nil) != nil {
		t.Error("a namesake stands in for a Service that does not exist")
	}
	standIn := &Service{key: newer.key, created: 3, isStandIn: true}
	if !serviceAmong(older.key, []*Service{older, standIn}, incumbents{older.key: older.created}).Ambiguous {
		t.Error("a Service takes the name of a stand-in")
	}
	for name, test := range map[string]struct {
		served incumbents
		holder *Service
	}{
		"none is served":         {nil, older},
		"the newer is served":    {incumbents{newer.key: newer.created}, newer},
		"both are served":        {incumbents{older.key: older.created, newer.key: newer.created}, older},
		"it has been re-created": {incumbents{newer.key: 0}, older},
	} {
		for _, service := range []*Service{older, newer} {
			if got := serviceAmong(service.key, both, test.served).Ambiguous; got != (service != test.holder) {
				t.Errorf("%s: %s has Ambiguous=%t", name, service.key, got)
			}
		}
	}
}
