package routing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/domain"
)

// Direct is one host that an Ingress or one of Gateway API's routes asks another controller for.
type Direct struct{ Kind, Namespace, Host string }

// DirectOf is directHosts and servedElsewhere in Go.
func DirectOf(object client.Object) []Direct {
	var kind string
	var hosts []gatewayv1.Hostname
	var served bool
	switch object := object.(type) {
	case *networkingv1.Ingress:
		kind, served = "Ingress", !isOurIngress(object) || ptr.Deref(object.Spec.IngressClassName, IngressClass) != IngressClass
		for _, rule := range object.Spec.Rules {
			hosts = append(hosts, gatewayv1.Hostname(cmp.Or(rule.Host, domain.AnyHost)))
		}
		if object.Spec.DefaultBackend != nil {
			hosts = append(hosts, domain.AnyHost)
		}
	case *gatewayv1.HTTPRoute:
		kind, hosts, served = httpRouteKind, object.Spec.Hostnames, leavesMesh(object.Spec.ParentRefs)
	case *gatewayv1.GRPCRoute:
		kind, hosts, served = grpcRouteKind, object.Spec.Hostnames, leavesMesh(object.Spec.ParentRefs)
	case *gatewayv1.TLSRoute:
		kind, hosts, served = tlsRouteKind, object.Spec.Hostnames, leavesMesh(object.Spec.ParentRefs)
	}
	if !served {
		return nil
	}
	if len(hosts) == 0 {
		hosts = []gatewayv1.Hostname{domain.AnyHost}
	}
	direct := make([]Direct, len(hosts))
	for i, host := range hosts {
		direct[i] = Direct{kind, object.GetNamespace(), string(host)}
	}
	return direct
}

func leavesMesh(parents []gatewayv1.ParentReference) bool {
	return slices.ContainsFunc(parents, func(parent gatewayv1.ParentReference) bool { return ptr.Deref(parent.Kind, gatewayKind) != "Service" })
}

// String does not name the object, which the reader of another namespace's Route may not see.
func (d Direct) String() string {
	if d.Host == domain.AnyHost {
		return fmt.Sprintf("another namespace's %s asks for every host", d.Kind)
	}
	return fmt.Sprintf("another namespace's %s asks for %s", d.Kind, d.Host)
}

// couldClaim reports whether keptHostsGuard takes such a wildcard, from a tenant with or without domains.
// One catch-all must not shut out every Route.
func (d Direct) couldClaim(routing *v1alpha1.Routing, hasDomains bool) bool {
	return !isWildcard(d.Host) || ((routing.Wildcards || hasDomains) && !covers(d.Host, "*."+routing.Domain))
}

func isWildcard(host string) bool { return strings.HasPrefix(host, "*") }

// directIndex counts, by host, the objects that ask for it.
type directIndex map[string]map[Direct]int

func (index directIndex) count(all []Direct, by int) {
	for _, d := range all {
		if index[d.Host] == nil {
			index[d.Host] = map[Direct]int{}
		}
		if index[d.Host][d] += by; index[d.Host][d] == 0 {
			delete(index[d.Host], d)
		}
		if len(index[d.Host]) == 0 {
			delete(index, d.Host)
		}
	}
}

// against returns, sorted, what other namespaces ask for of a claim's requests.
func (index directIndex) against(claim *Claim) (rivals []Direct) {
	hosts := []string{domain.AnyHost}
	for pattern := claim.Host; pattern != ""; pattern = wildcardOver(pattern) {
		hosts = append(hosts, pattern)
	}
	if isWildcard(claim.Host) {
		for host := range index {
			if host != claim.Host && covers(claim.Host, host) {
				hosts = append(hosts, host)
			}
		}
	}
	for _, host := range hosts {
		for d := range index[host] {
			if d.Namespace != claim.Route.Namespace {
				rivals = append(rivals, d)
			}
		}
	}
	slices.SortFunc(rivals, func(a, b Direct) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Kind, b.Kind)) })
	return rivals
}
