package harness

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
)

// Chart is the Helm chart, as seen from a test's folder.
const Chart = "../../charts/banyan"

// Bare starts a hub with nothing of Banyan's in it. With an address, it listens there for real nodes.
func Bare(tb testing.TB, dir, address string) *Fleet {
	tb.Helper()
	fleet, err := start(sandbox.Options{Dir: dir, Bare: true, Address: address})
	Must(tb, err)
	tb.Cleanup(fleet.Stop)
	return fleet
}

// Helm runs the helm on the PATH as the hub's admin, in banyan-system unless the arguments say otherwise.
func (f *Fleet) Helm(tb testing.TB, args ...string) (string, error) {
	helm := exec.CommandContext(tb.Context(), "helm", args...)
	helm.Env = []string{"HOME=" + f.Dir(), "KUBECONFIG=" + f.Kubeconfig(), "HELM_NAMESPACE=" + v1alpha1.SystemNamespace}
	var complaints strings.Builder
	helm.Stderr = &complaints
	output, err := helm.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w\n%s", strings.Join(args, " "), err, &complaints)
	}
	return string(output), nil
}
