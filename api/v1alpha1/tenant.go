package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Tenant is one node of the company's tree. What is set on it holds for everything below it, in every cluster.
// The owners of its parent write it. What its own owners manage lives in its home, the namespace banyan-<name> on the hub.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.parent`
// +kubebuilder:validation:XValidation:rule=`self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?$')`,message="a tenant's name is at most 56 lower-case letters, digits and dashes"
// +kubebuilder:validation:XValidation:rule=`self.metadata.name != 'system'`,message="the name system is reserved: its home would be banyan-system"
// +kubebuilder:printcolumn:name=Parent,type=string,JSONPath=`.spec.parent`
// +kubebuilder:printcolumn:name="Display name",type=string,JSONPath=`.spec.displayName`
// +kubebuilder:printcolumn:name=Path,type=string,priority=1,JSONPath=`.status.path`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec places the tenant in the tree and bounds its subtree.
	// +optional
	Spec TenantSpec `json:"spec,omitzero"`
	// Status says where the tenant stands and whether it is in force.
	// +optional
	Status TenantStatus `json:"status,omitzero"`
}

// TenantSpec places a tenant in the tree and bounds its subtree.
type TenantSpec struct {
	// Parent is the tenant above this one. Leave it out for a root. Changing it moves the whole subtree,
	// which takes an owner of both parents.
	// +kubebuilder:validation:MaxLength=56
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	// +optional
	Parent string `json:"parent,omitempty"`

	// DisplayName is the name that people read.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[^\x00-\x1f\x7f-\x9f]*$`
	// +optional
	DisplayName string `json:"displayName,omitempty"`

	// Clusters selects, by their labels, the clusters that the subtree may use. A cluster must match the
	// selectors of every ancestor too. Leave it out to inherit.
	// +optional
	Clusters *metav1.LabelSelector `json:"clusters,omitempty"`

	TenantBudget  `json:",inline"`
	TenantRules   `json:",inline"`
	TenantNetwork `json:",inline"`
	TenantSharing `json:",inline"`
}

// TenantStatus says where a tenant stands.
type TenantStatus struct {
	Status        `json:",inline"`
	BudgetStatus  `json:",inline"`
	RulesStatus   `json:",inline"`
	NetworkStatus `json:",inline"`

	// Path is the tenant's ancestry from the root, such as acme/retail/payments.
	// +optional
	Path string `json:"path,omitempty"`
	// Clusters are the clusters that the tenant may use.
	// +listType=set
	// +optional
	Clusters []string `json:"clusters,omitempty"`
}

// CommonStatus implements Reporter.
func (t *Tenant) CommonStatus() *Status { return &t.Status.Status }

// TenantList is a list of Tenants.
// +kubebuilder:object:root=true
type TenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Tenant `json:"items"`
}

func init() { register(&Tenant{}, &TenantList{}) }
