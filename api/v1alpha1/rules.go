package v1alpha1

// TenantRules bounds where a subtree's pods run and what they use.
type TenantRules struct{}
