package v1alpha1

// TenantBudget is a Tenant's part in budgets.
type TenantBudget struct{}

// BudgetStatus is a subtree's use of its budget.
type BudgetStatus struct{}

// SpaceBudget is a Space's part in budgets.
type SpaceBudget struct{}
