package manager

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/hub"
)

func registerMetrics(h *hub.Hub) error {
	return errors.Join(
		metrics.Registry.Register(h.Fleet),
		metrics.Registry.Register(budget.Metrics(h)),
		metrics.Registry.Register(collectors.NewGoCollector()),
		metrics.Registry.Register(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})))
}
