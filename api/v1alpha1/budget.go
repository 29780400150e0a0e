package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// ResourceNamespaces is the one name in a budget that a ResourceQuota does not have.
// A namespace counts once for each cluster that it is in.
const ResourceNamespaces corev1.ResourceName = "namespaces"

// ConditionOverBudget is true while a tenant, or one above it, uses more than its budget.
const ConditionOverBudget = "OverBudget"

// Reasons of the OverBudget condition.
const (
	ReasonWithinBudget       = "WithinBudget"
	ReasonOverBudget         = "OverBudget"
	ReasonAncestorOverBudget = "AncestorOverBudget"
)

// Amount is a quantity that is not negative, such as 20, 500m or 64Gi.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE]|[eE][0-9]{1,2})?$`
type Amount struct {
	resource.Quantity `json:"-"`
}

// Amounts has an amount for each of some resources.
// +kubebuilder:validation:MaxProperties=64
type Amounts map[corev1.ResourceName]Amount

// AmountsOf converts a ResourceQuota's limits.
func AmountsOf(list corev1.ResourceList) Amounts {
	amounts := make(Amounts, len(list))
	for name, quantity := range list {
		amounts[name] = Amount{quantity}
	}
	return amounts
}

// TenantBudget is a Tenant's part in budgets.
type TenantBudget struct {
	// Budget limits the whole subtree, in all clusters together. It takes every name that a ResourceQuota takes,
	// and "namespaces". The budgets of all ancestors hold beside it, and it may not be larger than any of them.
	// +optional
	Budget Amounts `json:"budget,omitempty"`

	// ContainerDefaults are for containers in the subtree that state no requests or limits. The nearest setting wins.
	// +optional
	ContainerDefaults ContainerDefaults `json:"containerDefaults,omitzero"`
}

// SpaceBudget is a Space's part in budgets.
type SpaceBudget struct {
	// Reserve is a part of the budget that the namespace keeps in each of its clusters, and that is never lent away.
	// +optional
	Reserve Amounts `json:"reserve,omitempty"`

	// ContainerDefaults are for containers that state no requests or limits. They win over the tenant's.
	// +optional
	ContainerDefaults ContainerDefaults `json:"containerDefaults,omitzero"`
}

// ContainerDefaults fill in what a container leaves out. They take cpu, memory and ephemeral-storage.
type ContainerDefaults struct {
	// Requests are 100m of cpu and 128Mi of memory where a budget needs them and nobody has set them.
	// +optional
	Requests Amounts `json:"requests,omitempty"`
	// Limits are 500m of cpu and 512Mi of memory where a budget needs them and nobody has set them.
	// +optional
	Limits Amounts `json:"limits,omitempty"`
}

// BudgetStatus is a subtree's use of its budget.
type BudgetStatus struct {
	// Budget has an entry for each resource that the tenant or an ancestor limits. It is a few seconds behind.
	// +listType=atomic
	// +optional
	Budget []BudgetUse `json:"budget,omitempty"`
}

// BudgetUse is a subtree's use of one resource.
type BudgetUse struct {
	// Resource is its name in a budget.
	Resource corev1.ResourceName `json:"resource"`
	// Used is what the subtree uses in all clusters.
	Used resource.Quantity `json:"used"`
	// Limit is the tenant's own budget, if it has one.
	// +optional
	Limit *resource.Quantity `json:"limit,omitempty"`
	// Tightest is the budget that has the least left: the tenant's own or an ancestor's.
	Tightest TightestBudget `json:"tightest"`
	// Clusters divides Used among the clusters that have a part in it.
	// +listType=atomic
	// +optional
	Clusters []ClusterUse `json:"clusters,omitempty"`
}

// TightestBudget names the budget that stops a subtree first.
type TightestBudget struct {
	// Tenant has the budget.
	Tenant string `json:"tenant"`
	// Limit is that tenant's budget.
	Limit resource.Quantity `json:"limit"`
}

// ClusterUse is a subtree's use of one resource in one cluster.
type ClusterUse struct {
	// Name is the cluster's name.
	Name string `json:"name"`
	// Used is what the subtree uses there.
	Used resource.Quantity `json:"used"`
	// Unreachable is true while the cluster is out of reach. All that it holds then counts as used.
	// +optional
	Unreachable bool `json:"unreachable,omitempty"`
}
