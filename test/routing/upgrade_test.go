package routing

import (
	"slices"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/routing"
	h "banyan.dev/banyan/test/harness"
)

func TestServedRoutesKeepTheirServicesFromOlderNamesakes(t *testing.T) {
	f := routingFleet(t)
	admin := f.Hub.Client
	newer := h.Namespace(nil, "shop")
	// It also sorts first, and so is the older within one second.
	older := &corev1.Namespace{Name: newer.Name + "-eu"}
	plain, passthrough := h.Route(newer.Name, newHost(), "", "eu-web"), h.Route(newer.Name, newHost(), "", "eu-db")
	passthrough.Spec.TLS = &routev1.TLSConfig{Termination: routev1.TLSTerminationPassthrough}
	h.Create(t, admin, older, newer, h.Service(newer.Name, "eu-web"), h.Service(newer.Name, "eu-db"), plain, passthrough)
	h.Admitted(t, admin, plain, passthrough)
	f.Settle(t)

	// This leaves what the first release served: Routes to Services that have older namesakes.
	restart := f.KillManager(t)
	h.Must(t, admin.DeleteAllOf(t.Context(), &corev1.Service{}, client.InNamespace(newer.Name)))
	h.Create(t, admin, h.Service(older.Name, "web"), h.Service(older.Name, "db"))
	h.Create(t, admin, h.Service(newer.Name, "eu-web"), h.Service(newer.Name, "eu-db"))
	writes := f.RecordWrites(t)
	restart()

	for _, service := range []string{"web", "db"} {
		rival := h.Route(older.Name, newHost(), "", service)
		h.Create(t, admin, rival)
		h.NotAdmitted(t, admin, rival, routing.ReasonAmbiguousBackend, service)
	}
	f.Settle(t)
	for _, write := range writes() {
		if write.Namespace == newer.Name {
			t.Errorf("a served Route was touched: %s", write)
		}
	}
}

func TestRoutesAreServedWithTheRightsOfTheFirstRelease(t *testing.T) {
	f := routingFleet(t)
	role := &rbacv1.ClusterRole{Name: "banyan:manager"}
	h.Must(t, h.Read(t.Context(), f.Hub.Client, role))
	current, first := role.DeepCopy().Rules, role.DeepCopy().Rules
	first = slices.DeleteFunc(first, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "grpcroutes") })
	first[slices.IndexFunc(first, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "endpointslices") })].Verbs = []string{"list"}
	first[slices.IndexFunc(first, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "services") })].Verbs = []string{"list", "watch"}
	restartWith := func(rules []rbacv1.PolicyRule) {
		restart := f.KillManager(t)
		h.Must(t, h.Edit(t.Context(), f.Hub.Client, role, func() { role.Rules = rules }))
		restart()
	}
	restartWith(first)
	defer restartWith(current)

	shop := newTeam(t, f)
	h.Admitted(t, shop, shop.create(t, newHost(), ""))

	older, ambiguous := &corev1.Namespace{Name: shop.namespace + "-eu"}, h.Service(shop.namespace, "eu-web")
	ambiguous.Spec.Selector = map[string]string{"app": "web"}
	h.Create(t, f.Hub.Client, older, h.Service(older.Name, "web"), ambiguous)
	h.NotAdmitted(t, shop, shop.create(t, newHost(), "", func(route *routev1.Route) { route.Spec.To.Name = ambiguous.Name }), routing.ReasonAmbiguousBackend)
}
