//go:build helm

package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/internal/restore"
	h "banyan.dev/banyan/test/harness"
)

func init() {
	withTheManager = append(withTheManager, step{"Prometheus fills each panel, and raises the alerts that apply", withPrometheus})
}

// startPrometheus returns a function that asks its API.
func startPrometheus(t *testing.T, target string) func(path string, into any) error {
	dir, address := t.TempDir(), freeAddress(t)
	rules, err := filepath.Abs(alertsFile)
	h.Must(t, err)
	h.Must(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil, `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: banyan, static_configs: [{targets: [%q]}]}]`, rules, target), 0o600))
	prometheus := exec.CommandContext(t.Context(), "prometheus", "--web.listen-address="+address, "--log.level=warn")
	prometheus.Dir, prometheus.Stderr, prometheus.SysProcAttr = dir, t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	h.Must(t, prometheus.Start())
	t.Cleanup(func() { _ = prometheus.Wait() })
	return func(path string, into any) error {
		body, err := get(t.Context(), "http://"+address+"/api/v1/"+path)
		return cmp.Or(err, json.Unmarshal([]byte(body), into))
	}
}

func withPrometheus(t *testing.T, s scene) {
	ask := startPrometheus(t, s.metricsAddress)
	// raised waits for exactly these alerts, pending or firing. That of slow changes depends on the machine.
	raised := func(summaries ...string) {
		t.Helper()
		h.Eventually(t, func() error {
			var answer struct {
				Data struct {
					Alerts []struct{ Labels, Annotations map[string]string }
				}
			}
			err := ask("alerts", &answer)
			var got []string
			for _, alert := range answer.Data.Alerts {
				if alert.Labels["alertname"] != "BanyanConvergesSlowly" {
					got = append(got, alert.Annotations["summary"])
				}
			}
			if slices.Sort(got); err == nil && !slices.Equal(got, slices.Sorted(slices.Values(summaries))) {
				return fmt.Errorf("got the alerts %q, want %q", got, summaries)
			}
			return err
		})
	}
	setBudget := func(amount string) {
		h.Must(t, h.Edit(t.Context(), s.Hub.Client, s.tenant, func() { s.tenant.Spec.Budget = cpu(amount) }))
	}

	const lost = "The manager cannot work in cluster lost."
	raised(lost)
	setBudget("500m")
	raised(lost, "Tenant "+s.tenant.Name+" uses 100% of its budget of requests.cpu.")
	setBudget("250m")
	h.Create(t, s.Hub.Client, h.Namespace(h.Tenant("gone", nil), "orphan"))
	over, closed := "Tenant "+s.tenant.Name+" is over its budget of requests.cpu by 250m.", "1 tenant namespaces stay closed in cluster hub."
	raised(lost, over, closed)
	h.Must(t, h.Edit(t.Context(), s.Hub.Client, s.tenant, func() {
		metav1.SetMetaDataAnnotation(&s.tenant.ObjectMeta, restore.StampPrefix+"west", "an-earlier-installation")
	}))
	raised(lost, over, closed, "No quota is raised under the budget of tenant "+s.tenant.Name+".")

	panels, _ := dashboard(t)
	for _, query := range panels {
		query = strings.NewReplacer("$cluster", ".*", "$tenant", ".*", "$__rate_interval", "1m").Replace(query)
		h.Eventually(t, func() error {
			var answer struct {
				Data struct{ Result []json.RawMessage }
			}
			if err := ask("query?query="+url.QueryEscape(query), &answer); err != nil || len(answer.Data.Result) > 0 {
				return err
			}
			return fmt.Errorf("%s gives nothing", query)
		})
	}
}
