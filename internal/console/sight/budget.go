package sight

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
)

const (
	// nearlyFull is the percentage from which a gauge warns.
	nearlyFull = 85
	// maxParts is how many colours a divided bar has. The last stands for all the rest.
	maxParts = 6
)

// Gauge is the use of one resource against a limit.
type Gauge struct {
	Label, Used, Limit string
	// Of names the ancestor whose limit it is, if it is not the tenant's own.
	Of      string
	Percent float64
	Tone    Tone
}

// NewGauge draws use against a limit.
func NewGauge(name corev1.ResourceName, used, limit resource.Quantity) Gauge {
	g := Gauge{Label: Label(name), Used: Amount(name, used), Limit: Amount(name, limit), Tone: Good, Percent: percent(used.AsApproximateFloat64(), limit.AsApproximateFloat64())}
	if used.Cmp(limit) > 0 {
		g.Tone = Bad
	} else if g.Percent >= nearlyFull {
		g.Tone = Warn
	}
	return g
}

func percent(part, whole float64) float64 {
	if part <= 0 {
		return 0
	}
	return math.Round(1000*part/max(part, whole)) / 10
}

func gaugeOf(use v1alpha1.BudgetUse) Gauge {
	g := NewGauge(use.Resource, use.Used, *cmp.Or(use.Limit, &use.Tightest.Limit))
	if use.Limit == nil {
		g.Of = use.Tightest.Tenant
	}
	return g
}

// Everyday are the resources that most budgets are about, in the order in which people look for them.
var Everyday = []corev1.ResourceName{corev1.ResourceRequestsCPU, corev1.ResourceRequestsMemory, corev1.ResourcePods, v1alpha1.ResourceNamespaces}

// Rank orders resources: the everyday ones, and then the rest by name.
func Rank(a, b corev1.ResourceName) int {
	place := func(name corev1.ResourceName) int { return slices.Index(append(slices.Clip(Everyday), name), name) }
	return cmp.Or(place(a)-place(b), cmp.Compare(a, b))
}

func inReadingOrder(uses []v1alpha1.BudgetUse) []v1alpha1.BudgetUse {
	return slices.SortedFunc(slices.Values(uses), func(a, b v1alpha1.BudgetUse) int { return Rank(a.Resource, b.Resource) })
}

var labelsOfResources = map[corev1.ResourceName]string{
	corev1.ResourceRequestsCPU: "CPU", corev1.ResourceRequestsMemory: "Memory", corev1.ResourceRequestsStorage: "Storage",
	corev1.ResourcePods: "Pods", v1alpha1.ResourceNamespaces: "Namespaces",
}

// Label is a resource's everyday name, if it has one.
func Label(name corev1.ResourceName) string {
	return cmp.Or(labelsOfResources[budget.Canonical(name)], string(name))
}

// Amount rounds a quantity for reading: 4.5 for 4500m of CPU, and 1.5Gi for 1536Mi.
func Amount(name corev1.ResourceName, quantity resource.Quantity) string {
	value, unit, precision := quantity.AsApproximateFloat64(), "", 1000.0
	if strings.HasSuffix(string(name), "memory") || strings.HasSuffix(string(name), "storage") {
		for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
			if value >= 1024 {
				value, unit, precision = value/1024, larger, 10
			}
		}
	}
	return strconv.FormatFloat(math.Round(value*precision)/precision, 'f', -1, 64) + unit
}

// Budget is a subtree's use of one resource, divided in two ways.
type Budget struct {
	Gauge

	// Tightest says which ancestor's budget has less left than the tenant's own.
	Tightest           string
	ByChild, ByCluster []Part
}

// Part is one stretch of a divided bar, in percent of the limit.
type Part struct {
	Name, Used    string
	From, Percent float64

	amount resource.Quantity
}

func (s Sight) budgets(tenant *v1alpha1.Tenant, children []string) []Budget {
	budgets := make([]Budget, len(tenant.Status.Budget))
	for i, use := range inReadingOrder(tenant.Status.Budget) {
		var byChild, byCluster []Part
		own := use.Used.DeepCopy()
		for _, child := range children {
			for _, below := range s.stored(child).Status.Budget {
				if below.Resource == use.Resource {
					byChild = append(byChild, Part{Name: child, amount: below.Used})
					own.Sub(below.Used)
				}
			}
		}
		for _, cluster := range use.Clusters {
			name := cluster.Name
			if cluster.Unreachable {
				name += " (held, out of reach)"
			}
			byCluster = append(byCluster, Part{Name: name, amount: cluster.Used})
		}
		budgets[i] = Budget{Gauge: gaugeOf(use), ByCluster: divide(use, byCluster)}
		if len(children) > 0 {
			budgets[i].ByChild = divide(use, append(byChild, Part{Name: "its own", amount: own}))
		}
		if use.Limit != nil && use.Tightest.Tenant != tenant.Name {
			budgets[i].Tightest = use.Tightest.Tenant
		}
	}
	return budgets
}

// divide lays the parts end to end. A few keep their order, and so their colours from bar to bar. Of many, the largest come first.
func divide(use v1alpha1.BudgetUse, parts []Part) []Part {
	parts = slices.DeleteFunc(parts, func(part Part) bool { return part.amount.Sign() <= 0 })
	if len(parts) > maxParts {
		slices.SortStableFunc(parts, func(a, b Part) int { return b.amount.Cmp(a.amount) })
		rest := Part{Name: fmt.Sprint(len(parts)-maxParts+1, " more")}
		for _, part := range parts[maxParts-1:] {
			rest.amount.Add(part.amount)
		}
		parts = append(parts[:maxParts-1], rest)
	}
	from, whole := 0.0, max(cmp.Or(use.Limit, &use.Tightest.Limit).AsApproximateFloat64(), use.Used.AsApproximateFloat64())
	for i := range parts {
		part := &parts[i]
		// The least that is used must show.
		part.Used, part.From, part.Percent = Amount(use.Resource, part.amount), from, max(0.6, percent(part.amount.AsApproximateFloat64(), whole))
		from = math.Round(10*(from+part.Percent)) / 10
	}
	return parts
}
