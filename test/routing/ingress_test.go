package routing

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/routing"
	h "banyan.dev/banyan/test/harness"
)

func hasProblem(t *testing.T, c client.Client, ingress *networkingv1.Ingress, part string) {
	t.Helper()
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), c, ingress); err != nil || strings.Contains(ingress.Annotations[routing.ProblemsAnnotation], part) {
			return err
		}
		return fmt.Errorf("want a problem that says %q, got %q", part, ingress.Annotations)
	})
}

// showsOnly waits until an Ingress has no problem, and these addresses.
func showsOnly(t *testing.T, c client.Client, ingress *networkingv1.Ingress, addresses ...string) {
	t.Helper()
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), c, ingress); err != nil {
			return err
		}
		same := func(got networkingv1.IngressLoadBalancerIngress, want string) bool { return got.Hostname == want }
		if problems := ingress.Annotations[routing.ProblemsAnnotation]; problems != "" || !slices.EqualFunc(ingress.Status.LoadBalancer.Ingress, addresses, same) {
			return fmt.Errorf("want only the addresses %q, got %v and the problems %q", addresses, ingress.Status, problems)
		}
		return nil
	})
}

func TestIngressBecomesOneRouteForEachPath(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	secret, ingress := h.TLSSecret(t, shop.namespace, host), h.Ingress(shop.namespace, routing.IngressClass, host)
	const challenge = "/.well-known/acme-challenge/token"
	paths := &ingress.Spec.Rules[0].HTTP.Paths
	*paths = append(*paths, h.IngressPath(challenge, networkingv1.PathTypeExact, "web"))
	ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{host}, SecretName: secret.Name}}
	ingress.Annotations = map[string]string{routing.HSTSAnnotation: "max-age=600"}
	h.Create(t, shop, secret, ingress, h.Ingress(shop.namespace, "nginx", newHost()))
	serves(t, f.Hub.Client, shop.namespace, host+"/", host+challenge)
	showsOnly(t, shop, ingress, "router."+f.Hub.RoutingDomain())

	var routes routev1.RouteList
	h.Must(t, shop.List(t.Context(), &routes, client.InNamespace(shop.namespace)))
	if len(routes.Items) != 2 {
		t.Fatalf("want two Routes, got %d", len(routes.Items))
	}
	for _, route := range routes.Items {
		if tls := route.Spec.TLS; tls.Key != "" || tls.ExternalCertificate.Name != secret.Name ||
			route.Annotations[routing.HSTSAnnotation] != "max-age=600" || !metav1.IsControlledBy(&route, ingress) {
			t.Errorf("want the Ingress's annotation, owner and Secret, and no key, got %+v", route)
		}
	}

	const clientCertificates = "nginx.ingress.kubernetes.io/auth-tls-verify-client"
	h.Must(t, h.Edit(t.Context(), shop, ingress, func() { ingress.Annotations[clientCertificates] = "on" }))
	hasProblem(t, shop, ingress, clientCertificates)
	serves(t, f.Hub.Client, shop.namespace)

	h.Must(t, shop.Delete(t.Context(), ingress))
	h.Gone(t, shop, &routes.Items[0])
	h.Gone(t, shop, &routes.Items[1])
}

func TestUnusableSecretIsReportedOnTheIngress(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	secret, ingress := h.TLSSecret(t, shop.namespace, host), h.Ingress(shop.namespace, routing.IngressClass, host)
	opaque := secret.DeepCopy()
	opaque.Type = corev1.SecretTypeOpaque
	ingress.Spec.TLS = []networkingv1.IngressTLS{{SecretName: secret.Name}}
	h.Create(t, shop, opaque, ingress)

	hasProblem(t, shop, ingress, "Secret "+secret.Name+" has type Opaque")
	h.Eventually(t, func() error {
		var events corev1.EventList
		err := shop.List(t.Context(), &events, client.InNamespace(shop.namespace),
			client.MatchingFields{"involvedObject.uid": string(ingress.UID), "reason": routing.ReasonIncompleteIngress})
		if err == nil && !slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return strings.Contains(event.Message, secret.Name) }) {
			return fmt.Errorf("no event names the Secret: %v", events.Items)
		}
		return err
	})
	serves(t, f.Hub.Client, shop.namespace)

	h.Must(t, shop.Delete(t.Context(), opaque))
	h.Create(t, shop, secret)
	showsOnly(t, shop, ingress, "router."+f.Hub.RoutingDomain())
	serves(t, f.Hub.Client, shop.namespace, host+"/")
}

func TestIngressThatLeavesTheClassIsLetGo(t *testing.T) {
	f := parallel(t)
	shop, host := newTeam(t, f), newHost()
	ingress := h.Ingress(shop.namespace, routing.IngressClass, host)
	ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: newHost()})
	h.Create(t, shop, ingress)
	hasProblem(t, shop, ingress, "has no paths")
	serves(t, f.Hub.Client, shop.namespace, host+"/")

	h.Must(t, h.Edit(t.Context(), shop, ingress, func() { ingress.Spec.IngressClassName = new("nginx") }))
	serves(t, f.Hub.Client, shop.namespace)
	showsOnly(t, shop, ingress)
}

func TestIngressKeepsItsHostThroughEdits(t *testing.T) {
	f := parallel(t)
	shop, other, host := newTeam(t, f), newTeam(t, f), newHost()
	ingress := h.Ingress(shop.namespace, routing.IngressClass, host)
	h.Create(t, shop, ingress)
	serves(t, f.Hub.Client, shop.namespace, host+"/")
	waiting := other.create(t, host, "")
	h.NotAdmitted(t, other, waiting, routing.ReasonHostAlreadyClaimed)
	// Claims are dated in seconds, so the edits must come in a later one.
	h.Eventually(t, func() error {
		if time.Since(waiting.CreationTimestamp.Time) < time.Second {
			return errors.New("it is still the same second")
		}
		return nil
	})

	h.Must(t, h.Edit(t.Context(), shop, ingress, func() {
		ingress.Annotations = map[string]string{routing.TerminationAnnotation: "reencrypt", routing.DestinationCAAnnotation: "missing"}
	}))
	hasProblem(t, shop, ingress, "nothing is served")
	serves(t, f.Hub.Client, shop.namespace)

	h.Must(t, h.Edit(t.Context(), shop, ingress, func() { ingress.Annotations, ingress.Spec.Rules[0].HTTP.Paths[0].Path = nil, "/v2" }))
	showsOnly(t, shop, ingress, "router."+f.Hub.RoutingDomain())
	serves(t, f.Hub.Client, shop.namespace, host+"/v2")

	forged := other.create(t, host, "/forged", annotated("banyan.dev/claimed-since", "1"))
	h.NotAdmitted(t, other, forged, routing.ReasonHostAlreadyClaimed)
	h.NotAdmitted(t, other, waiting, routing.ReasonHostAlreadyClaimed)
	serves(t, f.Hub.Client, shop.namespace, host+"/v2")
}
