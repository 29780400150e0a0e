package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Labels and annotations of shared objects and their copies.
const (
	// ShareLabel, set to "true" on an object in a home, has it copied to every namespace of the subtree.
	ShareLabel = "banyan.dev/share"
	// ShareNamespacesAnnotation narrows that to the namespaces that a label selector picks, written as for kubectl -l.
	ShareNamespacesAnnotation = "banyan.dev/share-namespaces"
	// ShareClustersAnnotation narrows it to the clusters that such a selector picks.
	ShareClustersAnnotation = "banyan.dev/share-clusters"
	// SharedByLabel on a copy names the tenant whose home holds the original.
	SharedByLabel = "banyan.dev/shared-by"
)

// ConditionShared is on a Tenant that shares objects. It is true when every copy is in place.
const ConditionShared = "Shared"

// TenantSharing is what a Tenant hands down to its namespaces.
type TenantSharing struct {
	// NamespaceLabels are put on every namespace of the subtree, where tenants cannot change them. A key that an
	// ancestor sets keeps the ancestor's value. Keys of Banyan, Kubernetes and OpenShift are refused.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
}

// SharedKind lets tenants share one more namespaced kind. Its name is the resource's, as a CRD's is:
// issuers.cert-manager.io, or podtemplates. The manager gives itself the rights to copy that kind.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type SharedKind struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Status says whether every cluster takes copies of the kind.
	// +optional
	Status Status `json:"status,omitzero"`
}

// CommonStatus implements Reporter.
func (k *SharedKind) CommonStatus() *Status { return &k.Status }

// SharedKindList is a list of SharedKinds.
// +kubebuilder:object:root=true
type SharedKindList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SharedKind `json:"items"`
}

func init() { register(&SharedKind{}, &SharedKindList{}) }
