package bench

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"k8s.io/client-go/discovery"

	h "banyan.dev/banyan/test/harness"
)

const mebibyte = 1 << 20

func managerProcess(b *testing.B, f *h.Fleet) procfs.Proc {
	b.Helper()
	process, err := procfs.NewProc(f.Manager.PID())
	h.Must(b, err)
	return process
}

// reportMemory gives the most that the manager has had resident, and how much of what it has now is its program's file.
// It returns the rest, in MiB.
func reportMemory(b *testing.B, f *h.Fleet) (own float64) {
	b.Helper()
	status, err := managerProcess(b, f).NewStatus()
	h.Must(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(status.VmHWM)/mebibyte, "peak-MiB")
	b.ReportMetric(float64(status.RssFile)/mebibyte, "program-MiB")
	return float64(status.VmHWM-status.RssFile) / mebibyte
}

// costOf returns the manager's processor time, and the writes to all clusters, while some work is done.
func costOf(b *testing.B, f *h.Fleet, work func()) (processor time.Duration, writes float64) {
	b.Helper()
	used := func() time.Duration {
		stat, err := managerProcess(b, f).Stat()
		h.Must(b, err)
		return time.Duration(stat.CPUTime() * float64(time.Second))
	}
	writes, processor = writesSoFar(b, f), used()
	work()
	processor = used() - processor
	return processor, writesSoFar(b, f) - writes
}

// sumOf adds up a counter of the API servers, over the series whose labels pass a test.
func sumOf(b *testing.B, f *h.Fleet, counter string, pass func(labels map[string]string) bool) (sum float64) {
	b.Helper()
	for _, cluster := range f.Clusters {
		text, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
		h.Must(b, err)
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
		h.Must(b, err)
		for _, metric := range families[counter].GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			if pass(labels) {
				sum += metric.GetCounter().GetValue()
			}
		}
	}
	return sum
}

// writesSoFar leaves out leases, nodes' heartbeats, and requests that store nothing.
func writesSoFar(b *testing.B, f *h.Fleet) float64 {
	b.Helper()
	return sumOf(b, f, "apiserver_request_total", func(labels map[string]string) bool {
		stores := labels["dry_run"] == "" && labels["subresource"] != "token" && !strings.HasSuffix(labels["resource"], "reviews")
		return stores && slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) && !slices.Contains([]string{"leases", "nodes"}, labels["resource"])
	})
}

// reportFlowControl gives how many requests API Priority and Fairness has taken in the manager's level, and how many of them it held back.
func reportFlowControl(b *testing.B, f *h.Fleet) {
	b.Helper()
	ofServiceAccounts := func(labels map[string]string) bool { return labels["priority_level"] == "workload-low" }
	b.ReportMetric(0, "ns/op")
	for unit, counter := range map[string]string{
		"dispatched": "apiserver_flowcontrol_dispatched_requests_total",
		"held-back":  "apiserver_flowcontrol_request_dispatch_no_accommodation_total",
		"rejected":   "apiserver_flowcontrol_rejected_requests_total",
	} {
		b.ReportMetric(sumOf(b, f, counter, ofServiceAccounts), unit)
	}
}

// reportIdle watches a settled fleet for longer than any of the manager's heartbeats takes, and returns the manager's use of the processor.
func reportIdle(b *testing.B, f *h.Fleet) (millicores float64) {
	b.Helper()
	const watched = 20 * time.Second
	f.Settle(b)
	processor, writes := costOf(b, f, func() { <-time.After(watched) })
	b.ReportMetric(0, "ns/op")
	millicores = float64(processor.Milliseconds()) / watched.Seconds()
	b.ReportMetric(millicores, "millicores")
	b.ReportMetric(writes, "writes")
	return millicores
}
