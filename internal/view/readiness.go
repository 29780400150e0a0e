package view

import "banyan.dev/banyan/api/v1alpha1"

// Readiness is an object's Ready condition, for its present generation.
type Readiness struct {
	Ready   bool   `json:"ready"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// ReadinessOf also speaks for an object that has no such condition yet, or is being deleted.
func ReadinessOf(object v1alpha1.Reporter) Readiness {
	ready := v1alpha1.Ready(object)
	switch {
	case object.GetDeletionTimestamp() != nil && (ready == nil || v1alpha1.IsReady(object)):
		return Readiness{Reason: v1alpha1.ReasonDeleting, Message: "it is being deleted"}
	case ready == nil:
		return Readiness{Reason: v1alpha1.ReasonProgressing, Message: "the manager has yet to report on it"}
	default:
		return Readiness{v1alpha1.IsReady(object), ready.Reason, ready.Message}
	}
}

// Word suits a table.
func (r Readiness) Word() string {
	if r.Ready {
		return "Ready"
	}
	return r.Reason
}
