package check

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/budget"
)

// exceedsQuota refuses a new object that a ResourceQuota of the files would refuse though nothing were used yet.
func (s state) exceedsQuota(kind *admit.Kind, object client.Object) (findings admit.Findings) {
	var evaluator quota.Evaluator
	switch object.(type) {
	case *corev1.Pod:
		evaluator = evaluators.NewPodEvaluator(nil, clock.RealClock{})
	case *corev1.PersistentVolumeClaim:
		evaluator = evaluators.NewPersistentVolumeClaimEvaluator(nil)
	case *corev1.Service:
		evaluator = evaluators.NewServiceEvaluator(nil)
	default:
		return nil
	}
	request := admission.NewAttributesRecord(object, nil, kind.GroupVersionKind, object.GetNamespace(), object.GetName(), kind.Resource, "", admission.Create, nil, false, nil)
	for _, stored := range admit.List[*corev1.ResourceQuota](s.model.stored(s.keptIn()), object.GetNamespace()) {
		if stored.Name == budget.QuotaName {
			continue // It holds only what is lent for now, and charge judges by the budget itself.
		}
		unused := *stored
		unused.Status = corev1.ResourceQuotaStatus{Hard: stored.Spec.Hard, Used: corev1.ResourceList{}}
		for name := range stored.Spec.Hard {
			unused.Status.Used[name] = resource.Quantity{}
		}
		_, err := resourcequota.CheckRequest([]corev1.ResourceQuota{unused}, request, evaluator, nil)
		findings.Refuse(resourcequota.PluginName, err)
	}
	return findings
}
