package manager

import (
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/webhook"
)

// served is a replica's readiness, whether or not it leads: an install or upgrade is done when the webhook is
// registered, and among pods when one that is not on its way out leads. Once it has passed it asks no more,
// so that an outage of the hub does not count against the pod.
func served(hub client.Reader, inPod bool) healthz.Checker {
	var seen atomic.Bool
	return func(request *http.Request) error {
		if seen.Load() {
			return nil
		}
		ctx := request.Context()
		if err := hub.Get(ctx, client.ObjectKey{Name: webhook.ConfigurationName}, &admissionv1.ValidatingWebhookConfiguration{}); err != nil {
			return err
		}
		if inPod {
			var leaders corev1.PodList
			if err := hub.List(ctx, &leaders, client.InNamespace(v1alpha1.SystemNamespace), client.HasLabels{LeaderLabel}); err != nil {
				return err
			}
			if !slices.ContainsFunc(leaders.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil }) {
				return errors.New("no replica leads")
			}
		}
		seen.Store(true)
		return nil
	}
}
