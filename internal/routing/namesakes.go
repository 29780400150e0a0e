package routing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// backendName is what Traefik before 3.7.6 calls a Service. It keeps one backend for each name, so the requests
// for a-b/c would go to the pods of a/b-c.
func backendName(key types.NamespacedName) string {
	return strings.Join(strings.FieldsFunc(key.Namespace+"-"+key.Name, func(character rune) bool { return character == '-' }), "-")
}

// incumbents are the Services with a namesake that were served when the router started, each with the time of its creation.
type incumbents map[types.NamespacedName]int64

func (all incumbents) standingOf(service *Service) Standing {
	if created, served := all[service.key]; served && created == service.created {
		return Holding
	}
	return Waiting
}

// serviceAmong picks a Service out of all that share its backend name, or gives nil. The name goes to an incumbent, or
// else to the oldest, routed or not, so that no new Route takes it from one that is served.
func serviceAmong(key types.NamespacedName, namesakes []*Service, served incumbents) *Service {
	slices.SortFunc(namesakes, func(a, b *Service) int {
		return cmp.Or(cmp.Compare(served.standingOf(a), served.standingOf(b)), cmp.Compare(a.created, b.created), cmp.Compare(a.key.String(), b.key.String()))
	})
	for i, service := range namesakes {
		if service.key == key {
			return &Service{Ports: service.Ports, Ambiguous: i > 0}
		}
	}
	return nil
}

// findIncumbents goes by what Routes were compiled to. A Route's spec may have been edited since it was admitted.
func (r *router) findIncumbents(ctx context.Context) error {
	hasNamesake := func(service *Service) bool { return r.services.Count(backendName(service.key)) > 1 }
	if !slices.ContainsFunc(r.services.All(), hasNamesake) {
		return nil
	}
	var httpRoutes gatewayv1.HTTPRouteList
	var tlsRoutes gatewayv1.TLSRouteList
	for kind, list := range map[string]client.ObjectList{httpRouteKind: &httpRoutes, tlsRouteKind: &tlsRoutes} {
		if !r.kinds.Has(kind) {
			continue
		}
		if err := r.member.Client.List(ctx, list, client.HasLabels{v1alpha1.GeneratedLabel}); err != nil {
			return err
		}
	}

	r.incumbents = incumbents{}
	add := func(namespace string, ref gatewayv1.BackendRef) {
		if service, _ := r.services.Get(client.ObjectKey{Namespace: namespace, Name: string(ref.Name)}); service != nil && hasNamesake(service) {
			r.incumbents[service.key] = service.created
		}
	}
	for _, route := range httpRoutes.Items {
		for _, rule := range route.Spec.Rules {
			for _, ref := range rule.BackendRefs {
				add(route.Namespace, ref.BackendRef)
			}
		}
	}
	for _, route := range tlsRoutes.Items {
		for _, rule := range route.Spec.Rules {
			for _, ref := range rule.BackendRefs {
				add(route.Namespace, ref)
			}
		}
	}
	return nil
}
