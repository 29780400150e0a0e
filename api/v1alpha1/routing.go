package v1alpha1

// ClusterRouting says how a cluster serves Routes.
type ClusterRouting struct{}
