package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/pki"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/sandbox"
)

// Routing has a cluster serve Routes from now on, as those of banyan-sandbox do. Call it before t.Parallel.
func (f *Fleet) Routing(tb testing.TB, cluster *sandbox.Cluster) {
	tb.Helper()
	stored := &v1alpha1.Cluster{Name: cluster.Name}
	if Must(tb, Read(tb.Context(), f.Hub.Client, stored)); stored.Spec.Routing == nil {
		Must(tb, f.ServeRoutes(tb.Context(), cluster))
		f.Ready(tb, stored)
	}
}

// ChangeRouting changes the settings of a cluster that serves Routes, until the test ends.
func (f *Fleet) ChangeRouting(tb testing.TB, cluster *sandbox.Cluster, change func(*v1alpha1.Routing)) {
	tb.Helper()
	stored := &v1alpha1.Cluster{Name: cluster.Name}
	edit := func(change func(*v1alpha1.Routing)) {
		Must(tb, Edit(context.Background(), f.Hub.Client, stored, func() { change(stored.Spec.Routing) }))
		f.Ready(tb, stored)
	}
	var before v1alpha1.Routing
	edit(func(settings *v1alpha1.Routing) {
		before = *settings
		change(settings)
	})
	tb.Cleanup(func() { edit(func(settings *v1alpha1.Routing) { *settings = before }) })
}

// Route returns a Route to a Service. With no host, one is generated.
func Route(namespace, host, path, service string) *routev1.Route {
	return &routev1.Route{
		Namespace: namespace, Name: Name("route"),
		Spec: routev1.RouteSpec{Host: host, Path: path, To: routev1.RouteTargetReference{Name: service}},
	}
}

// Ingress returns an Ingress that sends a whole host to port 80 of the Service web.
func Ingress(namespace, class, host string) *networkingv1.Ingress {
	rule := networkingv1.IngressRule{
		Host: host,
		HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{IngressPath("/", networkingv1.PathTypePrefix, "web")}},
	}
	return &networkingv1.Ingress{
		Namespace: namespace, Name: Name("ingress"),
		Spec: networkingv1.IngressSpec{IngressClassName: &class, Rules: []networkingv1.IngressRule{rule}},
	}
}

// IngressPath sends a path to port 80 of a Service.
func IngressPath(path string, kind networkingv1.PathType, service string) networkingv1.HTTPIngressPath {
	return networkingv1.HTTPIngressPath{Path: path, PathType: &kind, Backend: networkingv1.IngressBackend{
		Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: 80}},
	}}
}

// Service returns a Service with no selector, whose port 80 is named web and leads to 8080.
func Service(namespace, name string) *corev1.Service {
	return &corev1.Service{
		Namespace: namespace, Name: name,
		Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "web", Port: 80, TargetPort: intstr.FromInt32(8080)}}},
	}
}

// TLSSecret returns a Secret with a certificate for these hosts, from a new authority that is also in ca.crt.
func TLSSecret(tb testing.TB, namespace string, hosts ...string) *corev1.Secret {
	tb.Helper()
	authority, err := pki.New(Name("authority"))
	Must(tb, err)
	certificate, key, err := authority.Server(time.Now().Add(time.Hour), hosts...)
	Must(tb, err)
	return &corev1.Secret{
		Namespace: namespace, Name: Name("tls"), Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key, "ca.crt": authority.Certificate},
	}
}

// Admitted waits until Routes are admitted, and leaves them as it read them.
func Admitted(tb testing.TB, c client.Client, routes ...*routev1.Route) {
	tb.Helper()
	for _, route := range routes {
		RouteSays(tb, c, route, routev1.RouteAdmitted, "")
	}
}

// NotAdmitted waits until a Route is refused for this reason, with a message that holds all these parts.
func NotAdmitted(tb testing.TB, c client.Client, route *routev1.Route, reason string, parts ...string) {
	tb.Helper()
	RouteSays(tb, c, route, routev1.RouteAdmitted, reason, parts...)
}

// RouteSays waits until a condition is false for this reason, or true if the reason is empty.
func RouteSays(tb testing.TB, c client.Client, route *routev1.Route, kind routev1.RouteIngressConditionType, reason string, parts ...string) {
	tb.Helper()
	want := corev1.ConditionFalse
	if reason == "" {
		want = corev1.ConditionTrue
	}
	Eventually(tb, func() error {
		if err := Read(context.Background(), c, route); err != nil {
			return err
		}
		got := routing.Condition(route, kind)
		if got.Status != want || got.Reason != reason || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got.Message, part) }) {
			return fmt.Errorf("in Route %s, want %s=%s %s %q, got %+v", route.Name, kind, want, reason, parts, route.Status.Ingress)
		}
		return nil
	})
}
