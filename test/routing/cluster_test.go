package routing

import (
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/sandbox/gatewayapi"
	h "banyan.dev/banyan/test/harness"
)

// TestClusterFromBareToForeign takes East through every state that a cluster can be in.
func TestClusterFromBareToForeign(t *testing.T) {
	f := routingFleet(t)
	east, namespace := f.East.Client, h.Namespace(nil, "platform")
	cluster := &v1alpha1.Cluster{Name: f.East.Name}
	setRouting := func(settings *v1alpha1.Routing) {
		h.Must(t, h.Edit(t.Context(), f.Hub.Client, cluster, func() { cluster.Spec.Routing = settings }))
		f.Ready(t, cluster)
	}
	// With no Route in the cluster, no claim stands against a catch-all.
	setRouting(&v1alpha1.Routing{Domain: "apps.example.com"})
	tenant, developer := h.Tenant("team", nil), h.NewUser(t, "developer")
	space := h.Space(tenant, "shop", f.East.Name)
	f.Setup(t, tenant, h.Grant(tenant, "edit", developer.Subject()), space)
	fallback := h.Ingress(space.Name, "traefik", newHost())
	fallback.Spec.DefaultBackend = &fallback.Spec.Rules[0].HTTP.Paths[0].Backend
	for _, catchAll := range []client.Object{fallback, h.Ingress(space.Name, "traefik", ""), h.Ingress(space.Name, "traefik", "*.example.com")} {
		h.Refused(t, developer.In(f.East).Create(t.Context(), catchAll), "covers apps.example.com")
	}
	setRouting(nil)

	route, settings := h.Route(namespace.Name, "", "", "web"), &v1alpha1.Routing{Domain: "apps.example.com"}
	served := route.Name + "-" + namespace.Name + ".apps.example.com/"
	h.Create(t, east, namespace, h.Service(namespace.Name, "web"), route)
	h.NotAdmitted(t, east, route, routing.ReasonRoutingNotConfigured, "spec.routing")

	setRouting(settings.DeepCopy())
	h.NotAdmitted(t, east, route, routing.ReasonGatewayAPIMissing, "HTTPRoute")

	h.Must(t, gatewayapi.Install(t.Context(), east))
	h.Admitted(t, east, route)
	serves(t, east, namespace.Name, served)

	setRouting(nil)
	f.Settle(t)
	serves(t, east, namespace.Name, served)

	// With the mark gone, the CRD is like one that the cluster came with.
	restart := f.KillManager(t)
	crd := hub.CRDMetadata()
	crd.Name = "routes.route.openshift.io"
	h.Must(t, east.Patch(t.Context(), crd, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`))))
	theirs, writes := h.Route(namespace.Name, newHost(), "", "web"), f.RecordWrites(t)
	h.Create(t, east, theirs, h.Ingress(namespace.Name, routing.IngressClass, newHost()))
	restart()
	setRouting(settings.DeepCopy())
	f.Settle(t)
	for _, write := range writes() {
		if write.Cluster == f.East.Name && (write.Namespace == namespace.Name || write.Name == crd.Name) {
			t.Errorf("the manager fought over a foreign API: %s", write)
		}
	}
	h.Gone(t, east, &admissionv1.MutatingAdmissionPolicy{Name: "banyan-route-defaults"})
}

func TestRestartWritesNothingButWhatChangedMeanwhile(t *testing.T) {
	f := routingFleet(t)
	shop, host := newTeam(t, f), newHost()
	secret, ingress := h.TLSSecret(t, shop.namespace, host), h.Ingress(shop.namespace, routing.IngressClass, newHost())
	ingress.Annotations = map[string]string{"nginx.org/hsts": "true"}
	h.Create(t, shop, ingress)
	full := shop.create(t, host, "/a/", annotated(routing.RewriteAnnotation, "/"), secured(routev1.TLSConfig{
		Certificate: string(secret.Data["tls.crt"]), Key: string(secret.Data["tls.key"]),
		DestinationCACertificate: string(secret.Data["ca.crt"]), InsecureEdgeTerminationPolicy: "Redirect",
	}))
	h.Admitted(t, shop, full, shop.create(t, newHost(), "", secured(routev1.TLSConfig{Termination: "passthrough"})))
	h.NotAdmitted(t, shop, shop.create(t, host, "/a/"), routing.ReasonHostAlreadyClaimed)
	hasProblem(t, shop, ingress, "nginx.org/hsts")
	f.RestartWritesNothing(t)

	restart := f.KillManager(t)
	h.Must(t, shop.Delete(t.Context(), ingress))
	h.Must(t, shop.DeleteAllOf(t.Context(), &routev1.Route{}, client.InNamespace(shop.namespace), client.MatchingFields{"spec.host": host}))
	restart()
	serves(t, f.Hub.Client, shop.namespace)
}
