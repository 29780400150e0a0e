package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Cluster is one Kubernetes cluster of the fleet. Tenants, Grants and Spaces select it by its labels.
// The hub registers itself as "hub"; `banyan join` adds the others.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule=`self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')`,message="a cluster's name is at most 63 lower-case letters, digits and dashes"
// +kubebuilder:validation:XValidation:rule=`(self.metadata.name == 'hub') != (has(self.spec) && has(self.spec.kubeconfigSecretRef))`,message="every cluster needs spec.kubeconfigSecretRef, except hub, which takes none"
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Dedicated to",type=string,JSONPath=`.spec.tenant`
// +kubebuilder:printcolumn:name=Cordoned,type=boolean,JSONPath=`.spec.cordoned`
// +kubebuilder:printcolumn:name=Server,type=string,priority=1,JSONPath=`.status.server`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how to reach the cluster and who may use it.
	// +optional
	Spec ClusterSpec `json:"spec,omitzero"`
	// Status is what the manager last saw of the cluster.
	// +optional
	Status ClusterStatus `json:"status,omitzero"`
}

// ClusterSpec says how to reach a cluster and who may use it.
type ClusterSpec struct {
	// KubeconfigSecretRef names the Secret on the hub that holds the manager's kubeconfig for this cluster.
	// A changed Secret is picked up. The kubeconfig may not run a program or name a file.
	// +optional
	KubeconfigSecretRef *SecretKeyReference `json:"kubeconfigSecretRef,omitempty"`

	// Server is the API server's URL, where the kubeconfig's own is of no use from the hub. On the hub's
	// Cluster it is only the address that `banyan kubeconfig` hands out.
	// +kubebuilder:validation:Pattern=`^https://\S+$`
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Server string `json:"server,omitempty"`

	// Tenant dedicates the cluster to one subtree. No other tenant may use it.
	// +kubebuilder:validation:MaxLength=56
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	// +optional
	Tenant string `json:"tenant,omitempty"`

	// Cordoned stops new tenant namespaces here. Those that exist go on as before.
	// +optional
	Cordoned bool `json:"cordoned,omitempty"`

	// RequireTenant refuses every new namespace outside the tree, to admins too, except ExemptNamespaces
	// and names that begin with kube- or banyan-.
	// +optional
	RequireTenant bool `json:"requireTenant,omitempty"`

	// ExemptNamespaces lists the names that RequireTenant lets by. A trailing * matches any ending.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9][-a-z0-9]*\*?$`
	// +optional
	ExemptNamespaces []string `json:"exemptNamespaces,omitempty"`

	ClusterNetwork `json:",inline"`
	ClusterRouting `json:",inline"`
}

// SecretKeyReference names one key of a Secret on the hub.
type SecretKeyReference struct {
	// Namespace holds the Secret.
	// +kubebuilder:default=banyan-system
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Key holds the kubeconfig. Left out, it is "value", as Cluster API writes it, or else "config", as vCluster does.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// ClusterStatus is what the manager last saw of a cluster.
type ClusterStatus struct {
	Status `json:",inline"`

	// ID is the UID of the cluster's kube-system namespace. It changes when the cluster is re-created.
	// +optional
	ID string `json:"id,omitempty"`
	// Version is the API server's version.
	// +optional
	Version string `json:"version,omitempty"`
	// Server is the API server's URL.
	// +optional
	Server string `json:"server,omitempty"`
	// Revision counts the batches of changes that the hub has made in the cluster.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// PausedAt is set while the cluster has seen changes that this hub does not know of, as after a restore.
	// Nothing is written to it until `banyan resume`.
	// +optional
	PausedAt string `json:"pausedAt,omitempty"`
}

// CommonStatus implements Reporter.
func (c *Cluster) CommonStatus() *Status { return &c.Status.Status }

// ClusterList is a list of Clusters.
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cluster `json:"items"`
}

func init() { register(&Cluster{}, &ClusterList{}) }
