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
	few, many := routeAdmitter(b, f, f.East, space.Name, 10), routeAdmitter(b, f, f.West, space.Name, 5000)
	f.Settle(b)
	h.Compare(b, few, many)
}

// routeAdmitter fills a namespace with Routes, and returns a function that times one more and removes it.
func routeAdmitter(b *testing.B, f *h.Fleet, cluster *sandbox.Cluster, namespace string, present int) func() time.Duration {
	b.Helper()
	f.Routing(b, cluster)
	h.Create(b, cluster.Client, h.Service(namespace, "web"))
	var group errgroup.Group
	group.SetLimit(8)
	for range present {
		group.Go(func() error { return cluster.Client.Create(b.Context(), h.Route(namespace, "", "", "web")) })
	}
	h.Must(b, group.Wait())

	// A new host waits for the API server to load its policies, which it does once a second. So an untimed Route finds
	// that moment, and the timed ones begin at moments that are spread evenly over the second after it.
	var offset time.Duration
	return func() time.Duration {
		first, second := h.Route(namespace, "", "", "web"), h.Route(namespace, "", "", "web")
		admit(b, cluster, first)
		offset = (offset + 618*time.Millisecond) % time.Second
		time.Sleep(offset)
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
