// Package install tests what the chart ships: its switches, its alerts and dashboard, and with the tag helm, the chart itself.
package install

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

const sccDefinition = "securitycontextconstraints.security.openshift.io"

func TestMain(m *testing.M) { h.Main(m, 0) }

func isSCCDefinition(object *unstructured.Unstructured) bool {
	return object.GetName() == sccDefinition
}

// hubWithoutSCCs has the manifests as the chart installs them with that API switched off, and no manager.
func hubWithoutSCCs(t *testing.T) *h.Fleet {
	f := h.Bare(t, t.TempDir(), "")
	objects, err := manifests.Hub()
	h.Must(t, err)
	h.Must(t, manifests.Apply(t.Context(), f.Hub.Client, slices.DeleteFunc(objects, isSCCDefinition)))
	kubeconfig, err := cluster.ManagerKubeconfig(t.Context(), f.Hub.Config, "")
	h.Must(t, err)
	h.Must(t, os.WriteFile(f.ManagerKubeconfig(), kubeconfig, 0o600))
	return f
}

// startManager runs `banyan manager` in this process, which can hold only one: its metrics are global.
func startManager(t *testing.T, f *h.Fleet, flags ...string) {
	ended := make(chan h.Outcome, 1)
	go func() { ended <- h.NewCLI(t, f.ManagerKubeconfig()).Run(append([]string{"manager"}, flags...)...) }()
	t.Cleanup(func() {
		if outcome := <-ended; t.Failed() {
			t.Log(outcome.Stderr)
		}
	})
}

func freeAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	h.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
