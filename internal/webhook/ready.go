package webhook

import (
	"net/http"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// Registered is a replica's readiness, whether or not it leads: an install is done when some leader has registered
// the webhook. Once it has passed it asks no more, so that an outage of the hub does not count against the pod.
func Registered(hub client.Reader) healthz.Checker {
	var seen atomic.Bool
	return func(request *http.Request) error {
		if seen.Load() {
			return nil
		}
		if err := hub.Get(request.Context(), client.ObjectKey{Name: ConfigurationName}, &admissionv1.ValidatingWebhookConfiguration{}); err != nil {
			return err
		}
		seen.Store(true)
		return nil
	}
}
