package budget

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/tree"
)

var (
	usedMetric = prometheus.NewDesc("banyan_budget_used",
		"What the tenant's subtree uses in all clusters of a resource that it or an ancestor limits, in cores, bytes or objects.", []string{"tenant", "resource"}, nil)
	limitMetric = prometheus.NewDesc("banyan_budget_limit",
		"The tenant's own budget of a resource, in cores, bytes or objects.", []string{"tenant", "resource"}, nil)
	heldMetric = prometheus.NewDesc("banyan_budget_held",
		"1 while no quota under the tenant's budget is raised, because a restored hub has yet to hear from a member.", []string{"tenant"}, nil)
)

// Metrics gives the figures of each Tenant's status, so that a dashboard and kubectl agree.
func Metrics(h *hub.Hub) prometheus.Collector {
	return prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		tenants := h.Read(func(t *tree.Tree) []*v1alpha1.Tenant { return slices.Collect(t.In[*v1alpha1.Tenant]("")) })
		for _, tenant := range tenants {
			if len(tenant.Spec.Budget) > 0 {
				var held float64
				if meta.IsStatusConditionTrue(tenant.Status.Conditions, restore.ConditionBudgetsHeld) {
					held = 1
				}
				metrics <- prometheus.MustNewConstMetric(heldMetric, prometheus.GaugeValue, held, tenant.Name)
			}
			for _, use := range tenant.Status.Budget {
				gauge := func(description *prometheus.Desc, amount resource.Quantity) {
					metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, amount.AsApproximateFloat64(), tenant.Name, string(use.Resource))
				}
				gauge(usedMetric, use.Used)
				if use.Limit != nil {
					gauge(limitMetric, *use.Limit)
				}
			}
		}
	})
}
