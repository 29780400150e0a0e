package view

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"banyan.dev/banyan/api/v1alpha1"
)

// Share is the part that a subtree uses of its own budget or, if it has none, of the tightest above it.
func Share(use v1alpha1.BudgetUse) float64 {
	return use.Used.AsApproximateFloat64() / max(cmp.Or(use.Limit, &use.Tightest.Limit).AsApproximateFloat64(), math.SmallestNonzeroFloat32)
}

// Fullest returns the resource with the largest Share. There must be one.
func Fullest(uses []v1alpha1.BudgetUse) v1alpha1.BudgetUse {
	return slices.MaxFunc(uses, func(a, b v1alpha1.BudgetUse) int { return cmp.Compare(Share(a), Share(b)) })
}

// OverBudget says which budget a tenant, or one above it, has passed. It is empty if none.
func OverBudget(tenant *v1alpha1.Tenant) string {
	if conditions := tenant.Status.Conditions; meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionOverBudget) {
		return meta.FindStatusCondition(conditions, v1alpha1.ConditionOverBudget).Message
	}
	return ""
}
