package harness

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/webhook"
)

// idleInARow outlasts the moment in which a write is on its way back to the manager as an event.
const idleInARow = 12

// Settle waits until the manager has nothing left to do. Parallel tests on the same fleet would keep it busy.
func (f *Fleet) Settle(tb testing.TB) {
	tb.Helper()
	var configuration admissionv1.ValidatingWebhookConfiguration
	Must(tb, f.Hub.Client.Get(tb.Context(), client.ObjectKey{Name: webhook.ConfigurationName}, &configuration))
	endpoint := configuration.Webhooks[0].ClientConfig
	address, err := url.Parse(*endpoint.URL)
	Must(tb, err)
	address.Path = webhook.IdlePath
	https, err := rest.HTTPClientFor(&rest.Config{CAData: endpoint.CABundle})
	Must(tb, err)
	// Each that stayed open would count towards the manager's memory.
	defer utilnet.CloseIdleConnectionsFor(https.Transport)
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, address.String(), nil)
	Must(tb, err)

	idle := 0
	Eventually(tb, func() error {
		response, err := https.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if idle++; response.StatusCode != http.StatusOK {
			idle = 0
		}
		if idle < idleInARow {
			return fmt.Errorf("the manager is still busy: %s", response.Status)
		}
		return nil
	})
}
