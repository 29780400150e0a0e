//go:build kubectl

package arrive

import (
	"os/exec"
	"strings"
	"testing"

	h "banyan.dev/banyan/test/harness"
)

func TestKubectlAppliesTheRepositoryTwiceAndChangesNothing(t *testing.T) {
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		t.Run(name, func(t *testing.T) {
			f, cache := h.New(t, 1), t.TempDir()
			f.Routing(t, f.East)
			kubectl := func(verb string, d folder) string {
				arguments := []string{verb, "--kubeconfig", f.Kubeconfig(), "--cache-dir", cache, "--context", d.cluster.Name, "--as", d.user, "-f", d.path}
				output, err := exec.CommandContext(t.Context(), "kubectl", append(arguments, flags...)...).CombinedOutput()
				if err != nil {
					t.Fatalf("kubectl %s -f %s: %v\n%s", verb, d.path, err, output)
				}
				return string(output)
			}
			applied := map[folder]bool{}
			deploy(t, f, func(d folder) {
				if applied[d] {
					kubectl("diff", d)
				}
				if output := kubectl("apply", d); applied[d] && strings.Contains(output, " configured") {
					t.Errorf("applying %s again:\n%s", d.path, output)
				}
				applied[d] = true
			})
		})
	}
}
