package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ConditionReady is true when an object is in force in every cluster that it concerns.
const ConditionReady = "Ready"

// Reasons of the Ready condition.
const (
	ReasonInForce            = "InForce"
	ReasonProgressing        = "Progressing"
	ReasonApplyFailed        = "ApplyFailed"
	ReasonClusterUnreachable = "ClusterUnreachable"
	ReasonParentMissing      = "ParentMissing"
	ReasonTenantMissing      = "TenantMissing"
	ReasonInvalid            = "Invalid"
	ReasonRoleMissing        = "RoleMissing"
	ReasonExpired            = "Expired"
	ReasonNoCluster          = "NoCluster"
	ReasonNameTaken          = "NameTaken"
	ReasonNamespaceClosed    = "NamespaceClosed"
	// ReasonDeleting on a Space records that the manager has found its deletion to be deliberate.
	ReasonDeleting = "Deleting"

	ReasonKubeconfigInvalid  = "KubeconfigInvalid"
	ReasonUnsupportedVersion = "UnsupportedVersion"
	ReasonPaused             = "Paused"
	ReasonDuplicateCluster   = "DuplicateCluster"
)

// Status is the part of a status that every kind has.
type Status struct {
	// Conditions holds Ready, which is true when the object is in force in every cluster that it concerns.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Reporter is an object with a Ready condition.
// +kubebuilder:object:generate=false
type Reporter interface {
	metav1.Object
	runtime.Object
	CommonStatus() *Status
}

// Ready returns an object's Ready condition, or nil if it has none for its present generation.
func Ready(object Reporter) *metav1.Condition {
	ready := meta.FindStatusCondition(object.CommonStatus().Conditions, ConditionReady)
	if ready == nil || ready.ObservedGeneration != object.GetGeneration() {
		return nil
	}
	return ready
}

// IsReady reports whether an object, as it is now, is in force.
func IsReady(object Reporter) bool {
	ready := Ready(object)
	return ready != nil && ready.Status == metav1.ConditionTrue
}
