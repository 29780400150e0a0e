package v1alpha1

import "strings"

// Labels that isolation selects by.
const (
	// GlobalLabel is "true" on a namespace that reaches every other.
	GlobalLabel = "network.banyan.dev/global"
	// ApartLabel is "true" on a namespace that is set apart from the rest of its tenant.
	ApartLabel = "network.banyan.dev/apart"
	// ExposedLabel, set to "true" on a pod, keeps the cluster's trusted sources reaching it under DefaultDeny.
	ExposedLabel = "network.banyan.dev/exposed"
)

// ConditionIsolated is on a Tenant, and false, while a NetworkPolicy of its own lets in more than its isolation allows.
const (
	ConditionIsolated   = "Isolated"
	ReasonPolicyTooWide = "PolicyTooWide"
)

// TenantNetwork says who reaches a subtree, and by which names.
type TenantNetwork struct {
	// Domains bounds the hosts of the subtree's Routes, Ingresses and Gateway API objects, and closes them to
	// every tenant outside it. A domain includes all the names below it. Leave it out to inherit; [] allows none.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$')`,message="a domain is a lower-case DNS name such as pay.example.com, with no *: it includes the names below it"
	// +optional
	Domains []string `json:"domains,omitzero"`

	// Network says who reaches the subtree's pods.
	// +optional
	Network NetworkSpec `json:"network,omitzero"`
}

// Isolation says how far a namespace's pods are kept from others.
type Isolation string

// The isolations.
const (
	// IsolationTenant lets a tenant's own namespaces reach each other.
	IsolationTenant Isolation = "Tenant"
	// IsolationNamespace separates them from each other too.
	IsolationNamespace Isolation = "Namespace"
	// IsolationGlobal reaches and is reached by all.
	IsolationGlobal Isolation = "Global"
)

// Peer is a tenant's subtree, such as billing, or one of its own namespaces, such as billing/invoices.
// +kubebuilder:validation:MaxLength=120
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?(/[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$`
type Peer string

// Split returns a peer's tenant, and its namespace or "".
func (p Peer) Split() (tenant, namespace string) {
	tenant, namespace, _ = strings.Cut(string(p), "/")
	return tenant, namespace
}

// NetworkSpec says who reaches a subtree's pods.
type NetworkSpec struct {
	// Isolation is Tenant, for each tenant's namespaces to reach each other; Namespace, to separate those too; or Global,
	// to reach and be reached by all, which only a platform admin sets. Leave it out to inherit; a root has Tenant.
	// Nothing below loosens Namespace.
	// +kubebuilder:validation:Enum=Tenant;Namespace;Global
	// +optional
	Isolation Isolation `json:"isolation,omitempty"`

	// AllowFrom lets other subtrees, or single namespaces as tenant/namespace, into this one. It adds to the ancestors'.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +optional
	AllowFrom []Peer `json:"allowFrom,omitempty"`

	// OpenableTo bounds what the tenants and namespaces below may add to allowFrom. Left out, it sets no bound,
	// except beside isolation Namespace, where it allows none as [] does.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +optional
	OpenableTo []Peer `json:"openableTo,omitzero"`
}

// NetworkStatus is what holds for a tenant once its ancestors are counted in, for those who cannot read them.
type NetworkStatus struct {
	// Network is the isolation in force. It is absent for the default.
	// +optional
	Network NetworkInForce `json:"network,omitzero"`
	// Domains are those that the tenant's hosts must lie in. It is absent if there is no bound.
	// +optional
	Domains *[]string `json:"domains,omitempty"`
}

// NetworkInForce is a tenant's isolation, with all that it inherits.
type NetworkInForce struct {
	// Isolation is absent for Tenant.
	// +optional
	Isolation Isolation `json:"isolation,omitempty"`
	// AllowFrom is who else is let in.
	// +listType=atomic
	// +optional
	AllowFrom []Peer `json:"allowFrom,omitempty"`
}

// ClusterNetwork says what every tenant of a cluster lets in.
type ClusterNetwork struct {
	// Network names the sources that reach every tenant, such as gateways, load balancers and monitoring.
	// +optional
	Network TrustSpec `json:"network,omitzero"`
}

// CIDR is a range of addresses, such as 10.0.0.0/16.
// +kubebuilder:validation:MaxLength=43
// +kubebuilder:validation:XValidation:rule=`isCIDR(self) && cidr(self) == cidr(self).masked()`,message="a CIDR is a network and its length, such as 10.0.0.0/16"
type CIDR string

// TrustSpec names the sources that reach every tenant of a cluster.
type TrustSpec struct {
	// TrustedNamespaces reach every tenant, as kube-system always does, and no tenant may take their names.
	// Leave it out to trust every namespace outside the tree.
	// +listType=set
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	TrustedNamespaces []string `json:"trustedNamespaces,omitzero"`

	// TrustedCIDRs reach every tenant, but for the pods' ranges within them. Leave it out to trust every address
	// outside podCIDRs or, without those, every public IPv4 address.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +optional
	TrustedCIDRs []CIDR `json:"trustedCIDRs,omitzero"`

	// PodCIDRs are all the ranges that pods get their addresses from.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +optional
	PodCIDRs []CIDR `json:"podCIDRs,omitempty"`

	// TrustNodes, unless false, lists in every namespace's policy each address of a node that is not trusted already.
	// +optional
	TrustNodes *bool `json:"trustNodes,omitempty"`
}
