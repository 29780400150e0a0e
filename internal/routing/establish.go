package routing

import (
	"context"
	"maps"
	"slices"

	routev1 "github.com/openshift/api/route/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// Banyan cannot stop another controller from serving what is stored. So a namespace gets a host in two steps:
// admission closes the host to other namespaces' direct objects, and then none of them may be there already.
// From then on the claim is established, and only an older Route displaces it.

// directKinds returns the kinds by which a host can be served without a Route.
func (r *router) directKinds() []client.Object {
	kinds := []client.Object{&networkingv1.Ingress{}}
	for kind, object := range map[string]client.Object{httpRouteKind: &gatewayv1.HTTPRoute{}, grpcRouteKind: &gatewayv1.GRPCRoute{}, tlsRouteKind: &gatewayv1.TLSRoute{}} {
		if r.kinds.Has(kind) {
			kinds = append(kinds, object)
		}
	}
	return kinds
}

func (r *router) followDirect(ctx context.Context, kind client.Object) error {
	mirror := &fleet.Mirror[[]Direct, struct{}]{Object: kind, Selector: "!" + v1alpha1.GeneratedLabel, Trim: DirectOf, Changed: r.directChanged}
	err := mirror.Start(ctx, r.member.Client)
	// A member that joined with an earlier release has not given this right. The mirror fills once it does.
	if _, grpc := kind.(*gatewayv1.GRPCRoute); grpc && apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (r *router) directChanged(event fleet.Event[[]Direct]) {
	if slices.Equal(event.Before, event.After) {
		return
	}
	r.mu.Lock()
	r.direct.count(event.After, 1)
	r.direct.count(event.Before, -1)
	judging := r.ledger != nil
	r.mu.Unlock()
	if !judging {
		return
	}
	changed := slices.Concat(event.Before, event.After)
	r.member.Enqueue(routeTasks(slices.DeleteFunc(r.allRoutes(), func(route *routev1.Route) bool {
		host := HostOf(route, r.routing.Domain)
		return route.Spec.WildcardPolicy != routev1.WildcardPolicySubdomain &&
			!slices.ContainsFunc(changed, func(d Direct) bool { return covers(d.Host, host) })
	}))...)
}

// claimOf is ClaimOf, but for a host that is spoken for. The caller holds the lock.
func (r *router) claimOf(route *routev1.Route) (*Claim, *Refusal) {
	claim, refusal := ClaimOf(route, r.routing, r.hostRule(route))
	if refusal != nil {
		return nil, refusal
	}
	if claim.Established = claim.Established || r.ledger.established(claim); claim.Established {
		return claim, nil
	}
	if r.isAnothersGenerated(route.Namespace, claim.Host) {
		return nil, refuse(ReasonHostAlreadyClaimed, "%s is a generated host of another tenant's namespace; rename the Route, or give another spec.host", claim.Host)
	}
	for _, rival := range r.direct.against(claim) {
		if r.keepsHost(rival) {
			return nil, refuse(ReasonHostAlreadyClaimed, "%s, and was there first", rival)
		}
	}
	holder, guarded := r.guarded[claim.Host]
	claim.Established = guarded && (holder == route.Namespace || holder == "")
	return claim, nil
}

// keepsHost reports whether a Route in a direct object's place would hold its host.
func (r *router) keepsHost(d Direct) bool {
	inItsPlace := &routev1.Route{Namespace: d.Namespace}
	tenant := r.member.Namespaces.Named(d.Namespace).Tenant()
	hasDomains := r.hub.Read(func(t *tree.Tree) bool { return domain.Owns(t.Path(tenant)) })
	return d.couldClaim(r.routing, hasDomains) && r.hostRule(inItsPlace)(d.Host) == nil && !r.isAnothersGenerated(d.Namespace, d.Host)
}

// isAnothersGenerated reports whether a tenant's namespace asks for a generated host of a namespace outside that tenant.
func (r *router) isAnothersGenerated(name, host string) bool {
	namespace, owner := r.member.Namespaces.Named(name), generatedFor(host, r.routing.Domain, r.member.Namespaces.Named)
	return r.routing.NamespaceOwnership != v1alpha1.OwnershipInterNamespaceAllowed && namespace.Tenant() != "" && !namespace.Warn() &&
		owner != nil && owner.Tenant() != namespace.Tenant()
}

// contestants returns what may take requests from an established claim. The platform's catch-alls are meant to be there.
func (r *router) contestants(claim *Claim) []Direct {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(r.direct.against(claim), func(d Direct) bool {
		return isWildcard(d.Host) && r.member.Namespaces.Named(d.Namespace).Tenant() == ""
	})
}

// syncClaimGuards returns when the API server guards every host that is held, and lets the Routes that wait for that go on.
func (r *router) syncClaimGuards(ctx context.Context, task fleet.Task) error {
	if r.routing == nil {
		return nil
	}
	r.mu.Lock()
	holders := r.ledger.holders()
	maps.DeleteFunc(r.guarded, func(host, holder string) bool {
		next, held := holders[host]
		return !held || next != holder
	})
	r.mu.Unlock()
	if err := r.member.Sync(ctx, fleet.Set{Task: task}, ClaimGuards(holders)); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guarded = holders
	for route, claim := range r.ledger.claims {
		if !claim.Established && r.ledger.holds(claim) {
			r.member.EnqueuePrompt(taskFor(routeTask, route))
		}
	}
	return nil
}
