package routing

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"banyan.dev/banyan/internal/pki"
)

// ruleFrom reads "host/path type service port".
func ruleFrom(t *testing.T, text string) (rule networkingv1.IngressRule) {
	t.Helper()
	var where string
	path := networkingv1.HTTPIngressPath{PathType: new(networkingv1.PathType), Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{}}}
	if _, err := fmt.Sscan(text, &where, path.PathType, &path.Backend.Service.Name, &path.Backend.Service.Port.Number); err != nil {
		t.Fatal(err)
	}
	slash := strings.Index(where, "/")
	rule.Host, path.Path = where[:slash], where[slash:]
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}}
	return rule
}

func TestConvert(t *testing.T) {
	const site = "a.x.com/ Prefix web 80"
	type entries = []networkingv1.IngressTLS
	for _, test := range []struct {
		rules         []string
		tls           entries
		termination   string
		want, problem string
	}{
		{rules: []string{"a.x.com/foo/ Prefix both 81"}, want: "a.x.com/foo admin"},
		{rules: []string{"a.x.com/foo/ Exact web 80"}, want: "a.x.com/foo/ Exact"},
		{rules: []string{"*.x.com/ Prefix web 80"}, want: "wildcard.x.com/ Subdomain"},
		{rules: []string{site}, tls: entries{{Hosts: []string{"b.x.com"}, SecretName: "b"}}, want: "a.x.com/"},
		{rules: []string{site}, tls: entries{{SecretName: "all"}, {Hosts: []string{"a.x.com"}, SecretName: "a"}}, want: "a.x.com/ edge a"},
		{rules: []string{site}, tls: entries{{Hosts: []string{"*.x.com"}, SecretName: "wild"}}, want: "a.x.com/ edge wild"},
		{rules: []string{site}, tls: entries{{}}, want: "a.x.com/ edge"},
		{rules: []string{site, "a.x.com/b Prefix web 80"}, termination: "passthrough", want: "a.x.com passthrough", problem: "cannot tell paths apart"},
		{rules: []string{site}, termination: "other", want: "a.x.com/ edge weightless", problem: "must be edge"},
		{rules: []string{site, site}, want: "a.x.com/", problem: "twice"},
		{rules: []string{"/ Prefix web 80"}, problem: "without a host"},
		{rules: []string{"a.x.com/ Prefix web 8080"}, want: "a.x.com/ weightless", problem: "no Service web with port 8080"},
	} {
		ingress := &networkingv1.Ingress{Annotations: map[string]string{TerminationAnnotation: test.termination}}
		ingress.Spec.TLS = test.tls
		for _, rule := range test.rules {
			ingress.Spec.Rules = append(ingress.Spec.Rules, ruleFrom(t, rule))
		}
		routes, problems := Convert(ingress, func(name string) *Service { return services[name] }, nil)
		var words []string
		for _, route := range routes {
			words = append(words, route.Spec.Host+route.Spec.Path, route.Annotations[PathTypeAnnotation],
				strings.TrimPrefix(string(route.Spec.WildcardPolicy), "None"), string(terminationOf(route)), externalCertificateOf(route))
			if route.Spec.Port != nil {
				words = append(words, route.Spec.Port.TargetPort.String())
			}
			if *route.Spec.To.Weight == 0 {
				words = append(words, "weightless")
			}
		}
		got := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
		if got != test.want || (problems == nil) != (test.problem == "") || !strings.Contains(sentences(problems), test.problem) {
			t.Errorf("%+v: got %q and the problems %q", test, got, problems)
		}
	}
}

func TestConvertTakesOnlyCertificatesFromTheAuthoritysSecret(t *testing.T) {
	authority, err := pki.New("pods")
	if err != nil {
		t.Fatal(err)
	}
	ingress := &networkingv1.Ingress{
		Annotations: map[string]string{TerminationAnnotation: "reencrypt", DestinationCAAnnotation: "ca"},
		Spec:        networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{ruleFrom(t, "a.x.com/ Prefix web 80")}},
	}
	service := func(name string) *Service { return services[name] }
	routes, _ := Convert(ingress, service, &corev1.Secret{Data: map[string][]byte{"tls.crt": append(authority.Key, authority.Certificate...)}})
	if got := routes[0].Spec.TLS.DestinationCACertificate; got != string(authority.Certificate) {
		t.Errorf("the Route got %q", got)
	}
	if routes, problems := Convert(ingress, service, nil); *routes[0].Spec.To.Weight != 0 || !strings.Contains(sentences(problems), "does not exist") {
		t.Errorf("without the Secret, got %v and %q", routes, problems)
	}
}
