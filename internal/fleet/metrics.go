package fleet

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	connectedMetric = prometheus.NewDesc("banyan_cluster_connected",
		"1 while the manager works in the cluster, and otherwise 0 with the reason.", []string{"cluster", "reason"}, nil)
	tasksMetric = prometheus.NewDesc("banyan_tasks",
		"Tasks that are pending or failing.", []string{"cluster", "state"}, nil)
	namespacesMetric = prometheus.NewDesc("banyan_namespaces",
		"Namespaces that are labelled for a tenant.", []string{"cluster", "state"}, nil)
)

func newLagMetric() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "banyan_convergence_lag_seconds",
		Help:    "Time from when the manager learns of a change until it is in force in the cluster.",
		Buckets: prometheus.ExponentialBuckets(0.005, 4, 9),
	}, []string{"cluster"})
}

// Describe implements prometheus.Collector.
func (f *Fleet) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- connectedMetric
	descriptions <- tasksMetric
	descriptions <- namespacesMetric
	f.lag.Describe(descriptions)
}

// Collect implements prometheus.Collector.
func (f *Fleet) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	f.mu.RLock()
	clusters := slices.Collect(maps.Keys(f.links))
	f.mu.RUnlock()
	for _, cluster := range clusters {
		member, health := f.Member(cluster)
		if !health.Connected() {
			gauge(connectedMetric, 0, cluster, health.Reason)
			continue
		}
		gauge(connectedMetric, 1, cluster, health.Reason)
		pending, failing := member.queue.count()
		gauge(tasksMetric, pending, cluster, "pending")
		gauge(tasksMetric, failing, cluster, "failing")
		open, closed := 0, 0
		for _, namespace := range member.Namespaces.All() {
			if namespace.Open() {
				open++
			} else if namespace.Tenant() != "" {
				closed++
			}
		}
		gauge(namespacesMetric, open, cluster, "open")
		gauge(namespacesMetric, closed, cluster, "closed")
	}
	f.lag.Collect(metrics)
}
