package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Escrow records how much of the budgets above them one tenant's own namespaces hold in each cluster. It is named
// after the tenant. The manager writes it before it hands room out, and goes by it while a cluster is out of reach.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type Escrow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Clusters has an entry for each cluster that holds anything, by its name.
	// +optional
	Clusters map[string]Holding `json:"clusters,omitempty"`
}

// Holding is the most that a tenant's namespaces can use in one cluster.
type Holding struct {
	// ClusterUID is the UID of the Cluster. If that has another, the record comes from a backup and may be too low.
	ClusterUID types.UID `json:"clusterUID"`
	// Held is the sum over the namespaces of their quota or their use, whichever is larger.
	// +optional
	Held corev1.ResourceList `json:"held,omitempty"`
}

// EscrowList is a list of Escrows.
// +kubebuilder:object:root=true
type EscrowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Escrow `json:"items"`
}

func init() { register(&Escrow{}, &EscrowList{}) }
