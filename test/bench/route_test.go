package bench

import (
	"errors"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// BenchmarkRouteAdmission times a Route from its creation until it is admitted: "bare" in a cluster that has 10 Routes,
// and "banyan" in one that has 5,000. It has a fleet of its own, so that they weigh on no other benchmark.
func BenchmarkRouteAdmission(b *testing.B) {
	f := h.New(b, 2)
	tenant := h.Tenant("routes", nil)
	space := h.Space(tenant, "routes")
	f.Setup(b, tenant, space)
	fillWithRoutes(b, f, f.East, space.Name, 10)
	fillWithRoutes(b, f, f.West, space.Name, 5000)
	f.Settle(b)
	// A new host waits for the API server to load its policies, which it does once a second, and that hides any work
	// that takes less. A new path of a host that is held waits for nothing.
	for _, path := range []struct{ name, second string }{{"NewHost", ""}, {"NewPath", "/second"}} {
		b.Run(path.name, func(b *testing.B) {
			h.Compare(b, secondRoute(b, f.East, space.Name, path.second), secondRoute(b, f.West, space.Name, path.second))
		})
	}
}

func fillWithRoutes(b *testing.B, f *h.Fleet, cluster *sandbox.Cluster, namespace string, count int) {
	b.Helper()
	f.Routing(b, cluster)
	h.Create(b, cluster.Client, h.Service(namespace, "web"))
	var group errgroup.Group
	group.SetLimit(8)
	for range count {
		group.Go(func() error { return cluster.Client.Create(b.Context(), h.Route(namespace, "", "", "web")) })
	}
	h.Must(b, group.Wait())
}

// secondRoute returns a function that admits two Routes and times the second, which so begins just after the policies
// were loaded. With a path, it has the host of the first.
func secondRoute(b *testing.B, cluster *sandbox.Cluster, namespace, path string) func() time.Duration {
	return func() time.Duration {
		first, second := h.Route(namespace, "", "", "web"), h.Route(namespace, "", path, "web")
		if admit(b, cluster, first); path != "" {
			second.Spec.Host = first.Spec.Host
		}
		took := admit(b, cluster, second)
		h.Must(b, errors.Join(cluster.Client.Delete(b.Context(), first), cluster.Client.Delete(b.Context(), second)))
		return took
	}
}

// admit creates a Route, and returns how long it took to be admitted.
func admit(b *testing.B, cluster *sandbox.Cluster, route *routev1.Route) time.Duration {
	b.Helper()
	changes, err := cluster.Client.Watch(b.Context(), &routev1.RouteList{}, client.InNamespace(route.Namespace),
		client.MatchingFields{"metadata.name": route.Name}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	h.Must(b, err)
	defer changes.Stop()
	return h.Timed(func() {
		h.Create(b, cluster.Client, route)
		for change := range changes.ResultChan() {
			if seen, ok := change.Object.(*routev1.Route); ok && routing.Condition(seen, routev1.RouteAdmitted).Status == corev1.ConditionTrue {
				return
			}
		}
		b.Fatalf("the watch ended before Route %s was admitted", route.Name)
	})
}
