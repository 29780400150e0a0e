// Package routing tests Routes and Ingresses on real API servers, as the tenants who write them.
// The hub serves Routes. East starts with neither a routing domain nor Gateway API.
package routing

import (
	"fmt"
	"slices"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

func routingFleet(t *testing.T) *h.Fleet {
	t.Helper()
	f := h.Shared(t)
	f.Routing(t, f.Hub)
	return f
}

func parallel(t *testing.T) *h.Fleet {
	t.Helper()
	f := routingFleet(t)
	t.Parallel()
	return f
}

// A team is a tenant with one namespace on the hub, which has the Service web. Its client is a developer's.
type team struct {
	client.Client
	tenant    *v1alpha1.Tenant
	developer *h.User
	namespace string
}

func newTeam(t *testing.T, f *h.Fleet) team {
	t.Helper()
	tenant, developer := h.Tenant("team", nil), h.NewUser(t, "developer")
	space := h.Space(tenant, "shop", f.Hub.Name)
	f.Setup(t, tenant, h.Grant(tenant, "edit", developer.Subject()), space)
	h.Eventually(t, func() error { return developer.In(f.Hub).Create(t.Context(), h.Service(space.Name, "web")) })
	return team{developer.In(f.Hub), tenant, developer, space.Name}
}

func (m team) create(t *testing.T, host, path string, changes ...func(*routev1.Route)) *routev1.Route {
	t.Helper()
	route := h.Route(m.namespace, host, path, "web")
	for _, change := range changes {
		change(route)
	}
	h.Create(t, m, route)
	return route
}

func annotated(key, value string) func(*routev1.Route) {
	return func(route *routev1.Route) { route.Annotations = map[string]string{key: value} }
}

func secured(tls routev1.TLSConfig) func(*routev1.Route) {
	return func(route *routev1.Route) { route.Spec.TLS = &tls }
}

func wildcard(route *routev1.Route) { route.Spec.WildcardPolicy = routev1.WildcardPolicySubdomain }

func newHost() string { return h.Name("www") + ".example.com" }

// serves waits until a namespace's HTTPRoutes send exactly these hosts and paths to a backend.
func serves(t *testing.T, admin client.Client, namespace string, want ...string) {
	t.Helper()
	slices.Sort(want)
	h.Eventually(t, func() error {
		var list gatewayv1.HTTPRouteList
		if err := admin.List(t.Context(), &list, client.InNamespace(namespace)); err != nil {
			return err
		}
		var got []string
		for _, route := range list.Items {
			for _, rule := range route.Spec.Rules {
				if len(rule.BackendRefs) > 0 {
					got = append(got, string(route.Spec.Hostnames[0])+*rule.Matches[0].Path.Value)
				}
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("namespace %s serves %q, want %q", namespace, got, want)
		}
		return nil
	})
}
