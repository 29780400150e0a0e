package appclaim

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
)

// A scene is what there is of a claim in its cluster.
type scene struct {
	// failure says why an object could not be written.
	failure                    hub.Verdict
	deployment, service, route child
	pods                       []troubledPod
}

// describe fills in a claim's status.
func (s scene) describe(claim *platformv1.AppClaim) {
	status := &claim.Status
	status.Replicas, status.ReadyReplicas = s.deployment.rollout.existing, s.deployment.rollout.ready
	status.Selector, status.URL = "", ""
	if s.deployment.owner == claim.UID {
		status.Selector = labels.Set(podLabels(claim)).String()
	}
	if claim.Spec.Expose != nil {
		status.URL = s.route.url
	} else if s.service.owner == claim.UID {
		status.URL = fmt.Sprintf("http://%s.%s.svc:%d", claim.Name, claim.Namespace, portOf(claim))
	}
	s.verdict(claim).Record(claim, v1alpha1.ConditionReady)
}

func (s scene) verdict(claim *platformv1.AppClaim) hub.Verdict {
	if claim.Spec.Image == "" {
		return hub.Verdict{Reason: platformv1.ReasonWaitingForImage, Message: "waiting for an image: nothing runs until spec.image is set"}
	}
	pods := s.podsVerdict(claim)
	switch {
	case s.failure.Reason != "":
		return s.failure
	case !pods.InForce() && pods.Reason != v1alpha1.ReasonProgressing, claim.Spec.Expose == nil:
		return pods
	case s.route.trouble.Reason != "":
		return s.route.trouble
	case pods.InForce() && s.route.url == "":
		return hub.Verdict{Reason: v1alpha1.ReasonProgressing, Message: "waiting for a router to admit the Route"}
	default:
		return pods
	}
}

func (s scene) podsVerdict(claim *platformv1.AppClaim) hub.Verdict {
	r := s.deployment.rollout
	// The autoscaler changes the Deployment's spec too, and that is no reason to doubt a claim that is ready.
	if !r.observed && !v1alpha1.IsReady(claim) {
		return hub.Verdict{Reason: v1alpha1.ReasonProgressing, Message: "starting a rollout"}
	}
	trouble := s.deployment.trouble
	if trouble.Reason == "" || trouble.Reason == platformv1.ReasonRolloutStalled {
		trouble = cmp.Or(s.podTrouble(claim), trouble)
	}
	switch {
	case r.updated < r.existing:
		return cmp.Or(trouble, hub.Verdict{Reason: v1alpha1.ReasonProgressing, Message: "replacing pods of an earlier version"})
	case r.serving < claim.Spec.Replicas:
		return cmp.Or(trouble, hub.Verdict{Reason: v1alpha1.ReasonProgressing, Message: "waiting for pods to get ready"})
	case trouble.Reason != "":
		return hub.Verdict{Reason: v1alpha1.ReasonInForce, Message: fmt.Sprintf("the app runs with %d of %d pods; %s", r.serving, r.asked, trouble.Message)}
	default:
		return hub.Verdict{Reason: v1alpha1.ReasonInForce, Message: "the app runs"}
	}
}

// podTrouble picks the same one in whatever order the pods come, and passes over those of an image that has been replaced.
func (s scene) podTrouble(claim *platformv1.AppClaim) (first hub.Verdict) {
	for _, pod := range s.pods {
		if pod.image == claim.Spec.Image && (first.Reason == "" || pod.trouble.Message < first.Message) {
			first = pod.trouble
		}
	}
	return first
}
