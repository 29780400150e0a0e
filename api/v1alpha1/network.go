package v1alpha1

// TenantNetwork says who reaches a subtree, and by which names.
type TenantNetwork struct{}

// ClusterNetwork says what every tenant of a cluster lets in.
type ClusterNetwork struct{}
