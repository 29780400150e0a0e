package budget

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

const (
	// QuotaName is the ResourceQuota that holds a namespace's part of its budgets.
	QuotaName = "banyan-budget"
	// DefaultsName is the LimitRange that fills in what containers leave out.
	DefaultsName = "banyan-defaults"
	// BoundLabel is "true" on a namespace that has the quota.
	BoundLabel = "budget.banyan.dev/bound"
)

// A quota on one of these refuses a container that does not state it.
var (
	fallbackRequests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
	fallbackLimits   = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("512Mi")}
)

// Govern gives a governed namespace its defaults. Its quota depends on what others use, so the manager adds that.
func Govern(_ *tree.Tree, want *desired.Namespace) {
	if len(quotaNames(Limited(want.Path), want.Existing)) > 0 {
		want.Labels[BoundLabel] = "true"
	}
	want.Limits = append(want.Limits, defaults(want)...)
}

func defaults(want *desired.Namespace) []client.Object {
	if want.Existing.Warn() {
		return nil
	}
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	// A nearer request lifts a farther limit, and a nearer limit lowers a farther request.
	apply := func(set v1alpha1.ContainerDefaults) {
		for name, request := range set.Requests {
			requests[name] = request.Quantity.DeepCopy()
			if limit, ok := limits[name]; ok && limit.Cmp(request.Quantity) < 0 {
				limits[name] = request.Quantity.DeepCopy()
			}
		}
		for name, limit := range set.Limits {
			limits[name] = limit.Quantity.DeepCopy()
			if request, ok := requests[name]; !ok || request.Cmp(limit.Quantity) > 0 {
				requests[name] = limit.Quantity.DeepCopy()
			}
		}
	}

	limited := Limited(want.Path)
	for name := range fallbackRequests {
		if slices.Contains(limited, limitsPrefix+name) {
			limits[name] = fallbackLimits[name].DeepCopy()
		}
		if slices.Contains(limited, limitsPrefix+name) || slices.Contains(limited, requestsPrefix+name) {
			requests[name] = fallbackRequests[name].DeepCopy()
		}
	}
	for _, tenant := range want.Path {
		apply(tenant.Spec.ContainerDefaults)
	}
	if want.Space != nil {
		apply(want.Space.Spec.ContainerDefaults)
	}
	if len(requests) == 0 {
		return nil
	}
	return []client.Object{&corev1.LimitRange{
		Namespace: want.Name, Name: DefaultsName,
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: requests, Default: limits}}},
	}}
}
