package hub

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// Record sets one of an object's conditions to the verdict.
func (v Verdict) Record(object v1alpha1.Reporter, conditionType string) {
	condition := metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, ObservedGeneration: object.GetGeneration(),
		Reason: v.Reason, Message: fmt.Sprintf("%.*s", maxMessage, v.Message),
	}
	if v.InForce() {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&object.CommonStatus().Conditions, condition)
}
