package routing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
)

// backendName is what Traefik before 3.7.6 calls a Service. It keeps one backend for each name, so the requests
// for a-b/c would go to the pods of a/b-c.
func backendName(key types.NamespacedName) string {
	return strings.Join(strings.FieldsFunc(key.Namespace+"-"+key.Name, func(character rune) bool { return character == '-' }), "-")
}

// incumbents are the Services with a namesake that were served when the router started, each with the time of its creation.
type incumbents map[types.NamespacedName]int64

// rank is lower for the better right to a backend name.
func (all incumbents) rank(service *Service) int {
	switch created, served := all[service.key]; {
	case service.isStandIn:
		return 0
	case served && created == service.created:
		return 1
	default:
		return 2
	}
}

// serviceAmong picks a Service out of all that share its backend name, or gives nil. The name goes to a stand-in,
// an incumbent, or else the oldest, routed or not, so that no new Route takes it from one that is served.
func serviceAmong(key types.NamespacedName, namesakes []*Service, served incumbents) *Service {
	slices.SortFunc(namesakes, func(a, b *Service) int {
		return cmp.Or(cmp.Compare(served.rank(a), served.rank(b)), cmp.Compare(a.created, b.created), cmp.Compare(a.key.String(), b.key.String()))
	})
	for i, service := range namesakes {
		if service.key == key {
			return &Service{Ports: service.Ports, Ambiguous: i > 0}
		}
	}
	return nil
}

// addStandIns serves each ambiguous Service through a headless copy. Its name comes from the Route's UID,
// so that nobody else can take it first.
func (c *compiler) addStandIns() *Refusal {
	for i, b := range c.backends {
		service := c.Services[b.service]
		if !service.Ambiguous {
			continue
		}
		if service.Spec == nil {
			return refuse(ReasonAmbiguousBackend, "a gateway may take Service %s for one that was there first, whose namespace and name also join to %s; use a Service of another name",
				b.service, backendName(client.ObjectKey{Namespace: c.route.Namespace, Name: b.service}))
		}
		c.backends[i].via = generatedPrefix + stem(b.service, 32) + "-" + digest(c.route.UID, i)
		c.plan.Supports = append(c.plan.Supports, &corev1.Service{
			Namespace: c.route.Namespace, Name: c.backends[i].via, Spec: headless(service.Spec.DeepCopy()),
		})
	}
	return nil
}

// headless keeps what picks the pods and their ports, and leaves an API server nothing to allocate.
func headless(spec *corev1.ServiceSpec) corev1.ServiceSpec {
	for i := range spec.Ports {
		spec.Ports[i].NodePort = 0
	}
	return corev1.ServiceSpec{
		Selector: spec.Selector, Ports: spec.Ports, PublishNotReadyAddresses: spec.PublishNotReadyAddresses,
		IPFamilies: spec.IPFamilies, IPFamilyPolicy: spec.IPFamilyPolicy,
		Type: corev1.ServiceTypeClusterIP, ClusterIP: corev1.ClusterIPNone, ClusterIPs: []string{corev1.ClusterIPNone},
		SessionAffinity: corev1.ServiceAffinityNone, InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyCluster),
	}
}

// readSpec gives nil for a Service whose copy would have no endpoints, and in a member that joined with an earlier
// release, which has not given the rights to make one.
func (r *router) readSpec(ctx context.Context, task fleet.Task, key client.ObjectKey) (*corev1.ServiceSpec, error) {
	var service corev1.Service
	switch err := r.member.Client.Get(ctx, key, &service); {
	case apierrors.IsForbidden(err):
		r.member.EnqueueAfter(rereadInterval, task)
		return nil, nil
	case err != nil || len(service.Spec.Selector) == 0:
		return nil, client.IgnoreNotFound(err)
	default:
		return &service.Spec, nil
	}
}

func (r *router) hasNamesake(key client.ObjectKey) bool {
	return r.services.Count(backendName(key)) > 1
}

// findIncumbents goes by what Routes were compiled to. A Route's spec may have been edited since it was admitted.
func (r *router) findIncumbents(ctx context.Context) error {
	if !slices.ContainsFunc(r.services.All(), func(service *Service) bool { return r.hasNamesake(service.key) }) {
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
		if service, _ := r.services.Get(client.ObjectKey{Namespace: namespace, Name: string(ref.Name)}); service != nil && r.hasNamesake(service.key) {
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
