package bench

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

var scaleTenants = flag.Int("tenants", 2000, "the tenants of BenchmarkAtScale, which has five namespaces and two Grants for each")

// BenchmarkAtScale opens namespaces in a large company, and reports how its manager restarts.
func BenchmarkAtScale(b *testing.B) {
	f := h.New(b, 1)
	createAll := func(c client.Client, objects []client.Object) {
		group, ctx := errgroup.WithContext(b.Context())
		group.SetLimit(requestsAtATime)
		for _, object := range objects {
			group.Go(func() error { return c.Create(ctx, object) })
		}
		h.Must(b, group.Wait())
	}
	// Three children to a tenant make 2,000 of them eight levels deep.
	const fanOut = 3
	tenants := []*v1alpha1.Tenant{h.Tenant("unit", nil)}
	for i := 1; i < *scaleTenants; i++ {
		tenants = append(tenants, h.Tenant("unit", tenants[(i-1)/fanOut]))
	}
	var nodes, grants, namespaces []client.Object
	for _, tenant := range tenants {
		nodes = append(nodes, tenant)
		grants = append(grants, h.Grant(tenant, "owner", h.Group(tenant.Name+"-leads")), h.Grant(tenant, "edit", h.Group(tenant.Name)))
		for range 5 {
			namespaces = append(namespaces, h.Namespace(tenant, "app"))
		}
	}
	load := h.Timed(func() {
		createAll(f.Hub.Client, nodes)
		createAll(f.Hub.Client, grants)
		createAll(f.East.Client, namespaces)
		f.Settle(b)
	})
	serving := h.Timed(f.KillManager(b))
	settled := serving + h.Timed(func() { f.Settle(b) })

	newTeamIn(b, f).compareOpening()
	b.ReportMetric(load.Seconds(), "load-s")
	b.ReportMetric(serving.Seconds(), "restart-serving-s")
	b.ReportMetric(settled.Seconds(), "restart-settled-s")
	reportPeakMemory(b, f)
}

// reportPeakMemory reads the most that the manager has had resident, from Linux's /proc.
func reportPeakMemory(b *testing.B, f *h.Fleet) {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.Manager.PID()))
	h.Must(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(peak, &kibibytes)
	h.Must(b, err)
	b.ReportMetric(kibibytes/1024, "manager-MiB")
}
