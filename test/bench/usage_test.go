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

// memoryOf returns the most that the manager has had resident, and how much of what it has now is its program's file, in MiB.
func memoryOf(b *testing.B, f *h.Fleet) (peak, program float64) {
	b.Helper()
	status, err := managerProcess(b, f).NewStatus()
	h.Must(b, err)
	return float64(status.VmHWM) / mebibyte, float64(status.RssFile) / mebibyte
}

func reportMemory(b *testing.B, f *h.Fleet) {
	b.Helper()
	peak, program := memoryOf(b, f)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(program, "program-MiB")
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

// writesSoFar counts from the API servers' metrics. It leaves out leases, nodes' heartbeats, and requests that store nothing.
func writesSoFar(b *testing.B, f *h.Fleet) (writes float64) {
	b.Helper()
	for _, cluster := range f.Clusters {
		text, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
		h.Must(b, err)
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
		h.Must(b, err)
		for _, metric := range families["apiserver_request_total"].GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			stores := labels["dry_run"] == "" && labels["subresource"] != "token" && !strings.HasSuffix(labels["resource"], "reviews")
			if stores && slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) && !slices.Contains([]string{"leases", "nodes"}, labels["resource"]) {
				writes += metric.GetCounter().GetValue()
			}
		}
	}
	return writes
}

// reportIdle watches a settled fleet for longer than any of the manager's heartbeats takes.
func reportIdle(b *testing.B, f *h.Fleet) {
	b.Helper()
	const watched = 20 * time.Second
	f.Settle(b)
	processor, writes := costOf(b, f, func() { <-time.After(watched) })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(processor.Milliseconds())/watched.Seconds(), "millicores")
	b.ReportMetric(writes, "writes")
}
