package appclaim

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/internal/hub"
)

// A child is all that is remembered of an object that a claim has become. It is zero for one that does not exist.
type child struct {
	digest string
	owner  types.UID
	// trouble is what the object's own status says is wrong.
	trouble hub.Verdict

	// rollout is a Deployment's.
	rollout rollout
	// url is a Route's, once it is admitted.
	url string
}

type rollout struct {
	// observed is false while the counts are those of an earlier spec.
	observed                                 bool
	asked, existing, updated, ready, serving int32
}

func observeChild(object client.Object) child {
	seen := child{digest: storedDigest(object)}
	if owner := metav1.GetControllerOf(object); owner != nil {
		seen.owner = owner.UID
	}
	switch object := object.(type) {
	case *appsv1.Deployment:
		status := object.Status
		seen.trouble = deploymentTrouble(status)
		seen.rollout = rollout{
			observed: status.ObservedGeneration >= object.Generation, asked: *object.Spec.Replicas,
			existing: status.Replicas, updated: status.UpdatedReplicas, ready: status.ReadyReplicas, serving: status.AvailableReplicas,
		}
	case *routev1.Route:
		seen.url, seen.trouble = admission(object)
	}
	return seen
}

func deploymentTrouble(status appsv1.DeploymentStatus) (trouble hub.Verdict) {
	for _, condition := range status.Conditions {
		switch {
		case condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue:
			return refusal("a new pod", condition.Message)
		case condition.Type == appsv1.DeploymentProgressing && condition.Status == corev1.ConditionFalse:
			trouble = hub.Verdict{Reason: platformv1.ReasonRolloutStalled, Message: "new pods do not get ready; check the port and the readiness probe"}
		}
	}
	return trouble
}

// refusalPreamble matches how an API server begins a refusal. It names a pod that never existed.
var refusalPreamble = regexp.MustCompile(`^\S+ "[^"]*" is (?:forbidden|invalid): (?:ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request: )?`)

// refusal words an API server's answer for someone who never made the request.
func refusal(what, answer string) hub.Verdict {
	cause := refusalPreamble.ReplaceAllString(answer, "")
	if quota, ok := strings.CutPrefix(cause, "exceeded quota: "); ok {
		return hub.Verdict{
			Reason:  platformv1.ReasonOverBudget,
			Message: fmt.Sprintf("%s does not fit in quota %s; free some, or ask for a larger budget", what, quota),
		}
	}
	return hub.Verdict{Reason: platformv1.ReasonRefused, Message: what + " was refused: " + cause}
}

// admission returns a Route's URL if any router serves it, or else why the first does not.
func admission(route *routev1.Route) (url string, trouble hub.Verdict) {
	scheme := "https://"
	if route.Spec.TLS == nil {
		scheme = "http://"
	}
	for _, ingress := range route.Status.Ingress {
		for _, condition := range ingress.Conditions {
			switch {
			// A Route's status has no generation, so only the host tells a verdict on an earlier spec.
			case condition.Type != routev1.RouteAdmitted || (route.Spec.Host != "" && ingress.Host != route.Spec.Host):
			case condition.Status == corev1.ConditionTrue:
				return scheme + ingress.Host, hub.Verdict{}
			case condition.Reason == "HostAlreadyClaimed":
				trouble = cmp.Or(trouble, hub.Verdict{
					Reason:  platformv1.ReasonHostTaken,
					Message: fmt.Sprintf("host %s is taken: %s; choose another in expose.host", ingress.Host, condition.Message),
				})
			default:
				trouble = cmp.Or(trouble, hub.Verdict{Reason: platformv1.ReasonNotExposed, Message: "the Route is not served: " + condition.Message})
			}
		}
	}
	return "", trouble
}

// A troubledPod is all that is remembered of a pod that does not run. It is zero for any other.
type troubledPod struct {
	claim   client.ObjectKey
	image   string
	trouble hub.Verdict
}

func observePod(object client.Object) troubledPod {
	pod := object.(*corev1.Pod)
	trouble := podTrouble(pod.Status)
	if trouble.Reason == "" || pod.DeletionTimestamp != nil {
		return troubledPod{}
	}
	claim := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[platformv1.ClaimLabel]}
	return troubledPod{claim, pod.Annotations[imageAnnotation], trouble}
}

func podTrouble(status corev1.PodStatus) hub.Verdict {
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return hub.Verdict{Reason: platformv1.ReasonUnschedulable, Message: "no node can take a pod: " + condition.Message}
		}
	}
	for _, containers := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for _, container := range containers {
			if trouble := containerTrouble(container); trouble.Reason != "" {
				return trouble
			}
		}
	}
	return hub.Verdict{}
}

// containerTrouble leaves out the container's own last words, which are for those who may read its logs.
func containerTrouble(container corev1.ContainerStatus) hub.Verdict {
	waiting, ended := container.State.Waiting, cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	switch {
	case waiting == nil || waiting.Reason == "CrashLoopBackOff":
		if container.Ready || container.RestartCount == 0 || ended == nil {
			return hub.Verdict{}
		}
		return hub.Verdict{
			Reason:  platformv1.ReasonStartFailed,
			Message: fmt.Sprintf("container %s keeps ending, last with exit code %d (%s)", container.Name, ended.ExitCode, ended.Reason),
		}
	case strings.Contains(waiting.Reason, "Image"):
		return hub.Verdict{Reason: platformv1.ReasonImagePullFailed, Message: fmt.Sprintf("image %s cannot be pulled: %s", container.Image, waiting.Message)}
	case strings.HasSuffix(waiting.Reason, "Error"):
		return hub.Verdict{Reason: platformv1.ReasonStartFailed, Message: fmt.Sprintf("container %s cannot start: %s", container.Name, waiting.Message)}
	default:
		return hub.Verdict{}
	}
}
