package v1alpha1

// TenantSharing is what a Tenant hands down to its namespaces.
type TenantSharing struct{}
