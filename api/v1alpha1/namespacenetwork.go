package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NamespaceNetwork sets one namespace apart from its tenant, or opens it to others. It lives in the tenant's home,
// and holds for the tenant's own namespace of its name in every cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule=`self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')`,message="a NamespaceNetwork's name is its namespace's: at most 63 lower-case letters, digits and dashes"
// +kubebuilder:printcolumn:name=Isolation,type=string,JSONPath=`.spec.isolation`
// +kubebuilder:printcolumn:name="Allow from",type=string,JSONPath=`.spec.allowFrom`
// +kubebuilder:printcolumn:name="Default deny",type=boolean,JSONPath=`.spec.defaultDeny`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type NamespaceNetwork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how the namespace differs from its tenant.
	// +optional
	Spec NamespaceNetworkSpec `json:"spec,omitzero"`
	// Status says whether that is in force.
	// +optional
	Status Status `json:"status,omitzero"`
}

// NamespaceNetworkSpec says how one namespace differs from its tenant.
type NamespaceNetworkSpec struct {
	// Isolation is Namespace to set it apart, from the tenant's other namespaces and from those that the tenant lets in,
	// or Global, which only a platform admin sets. Leave it out for the tenant's.
	// +kubebuilder:validation:Enum=Namespace;Global
	// +optional
	Isolation Isolation `json:"isolation,omitempty"`

	// AllowFrom lets subtrees, or single namespaces as tenant/namespace, into this one, within what the tenant is openable to.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +optional
	AllowFrom []Peer `json:"allowFrom,omitempty"`

	// DefaultDeny leaves it to the namespace's own NetworkPolicies to let in those whom its isolation allows.
	// The cluster's trusted sources still reach the pods that are labelled network.banyan.dev/exposed=true.
	// +optional
	DefaultDeny bool `json:"defaultDeny,omitempty"`
}

// CommonStatus implements Reporter.
func (n *NamespaceNetwork) CommonStatus() *Status { return &n.Status }

// NamespaceNetworkList is a list of NamespaceNetworks.
// +kubebuilder:object:root=true
type NamespaceNetworkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NamespaceNetwork `json:"items"`
}

func init() { register(&NamespaceNetwork{}, &NamespaceNetworkList{}) }
