package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AppTier says what the AppClaims of one tier get, in every cluster. It replaces the built-in tier of its name.
// Changing it rolls the pods of all those claims.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=banyan
// +kubebuilder:validation:XValidation:rule=`self.metadata.name in ['bronze', 'silver', 'gold']`,message="a tier's name is bronze, silver or gold"
// +kubebuilder:printcolumn:name=CPU,type=string,JSONPath=`.spec.requests.cpu`
// +kubebuilder:printcolumn:name=Memory,type=string,JSONPath=`.spec.requests.memory`
// +kubebuilder:printcolumn:name=Spread,type=string,JSONPath=`.spec.spread`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AppTier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the tier's size and spread.
	Spec AppTierSpec `json:"spec"`
}

// AppTierSpec is a tier's size and spread.
// +kubebuilder:validation:XValidation:rule=`quantity(string(self.requests.cpu)).compareTo(quantity(string(self.limits.cpu))) <= 0`,message="requests.cpu is above limits.cpu"
// +kubebuilder:validation:XValidation:rule=`quantity(string(self.requests.memory)).compareTo(quantity(string(self.limits.memory))) <= 0`,message="requests.memory is above limits.memory"
type AppTierSpec struct {
	// Requests is what each pod is sure to get, and is charged to the budget.
	Requests PodSize `json:"requests"`
	// Limits is the most that each pod may use.
	Limits PodSize `json:"limits"`

	// Spread says how far apart a claim's pods are put.
	// +kubebuilder:default=Nodes
	// +optional
	Spread Spread `json:"spread,omitempty"`

	// TargetCPUPercent is the use of the requested CPU at which the autoscaler adds pods.
	// +kubebuilder:default=75
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	TargetCPUPercent int32 `json:"targetCPUPercent,omitempty"`
}

// PodSize is an amount of CPU and memory.
// +kubebuilder:validation:XValidation:rule=`quantity(string(self.cpu)).isGreaterThan(quantity('0')) && quantity(string(self.memory)).isGreaterThan(quantity('0'))`,message="cpu and memory must be above 0"
type PodSize struct {
	// CPU is in cores, such as 250m.
	CPU resource.Quantity `json:"cpu"`
	// Memory is in bytes, such as 512Mi.
	Memory resource.Quantity `json:"memory"`
}

// Spread says how far apart a claim's pods are put, where the cluster has room.
// +kubebuilder:validation:Enum=None;Nodes;Zones
type Spread string

// The spreads. SpreadZones spreads over nodes as well.
const (
	SpreadNone  Spread = "None"
	SpreadNodes Spread = "Nodes"
	SpreadZones Spread = "Zones"
)

// AppTierList is a list of AppTiers.
// +kubebuilder:object:root=true
type AppTierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AppTier `json:"items"`
}

func init() { register(&AppTier{}, &AppTierList{}) }
