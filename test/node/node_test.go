//go:build node

package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

// The steps share one node, and each but the last leaves it as the next needs it.
func TestOnARealNode(t *testing.T) {
	s := startSite(t)
	s.install(t)
	c := s.deploy(t)

	for _, step := range []struct {
		name string
		run  func(*testing.T, *site, company)
	}{
		{"an app runs as its SCC's UID behind its Route", appsAnswer},
		{"packets are dropped across tenants and pass within one", tenantsAreApart},
		{"packets pass after a join", joining},
		{"packets pass to and from a global tenant", global},
		{"packets pass from the gateway", gatewayIsTrusted},
		{"the hub borrows through the Service", lending},
		{"metrics are closed to tenants", metricsAreClosed},
		{"a standby takes over from a leader that is evicted", eviction},
		{"a standby takes over from a leader that hangs", hang},
		{"an upgrade loses no request", upgrade},
		{"the console, which the upgrade switched on, answers at its Service", consoleAnswers},
		{"a cold start comes back", coldStart},
		{"a cold start with a new node comes back", coldStartWithANewNode},
		{"every line of the log is JSON", logsAreJSON},
		{"the apps outlast an uninstall", uninstall},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, s, c) }) {
			return
		}
	}
}

func (s *site) helm(t *testing.T, args ...string) {
	t.Helper()
	_, err := s.Helm(t, append(args, "banyan", h.Chart, "--wait", "--timeout=3m")...)
	h.Must(t, err)
}

func (s *site) install(t *testing.T) {
	h.Create(t, s.Hub.Client, &corev1.Namespace{
		Name: v1alpha1.SystemNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	})
	s.helm(t, "install", "--set=image.repository="+managerRepository+",image.tag=old")

	// With no pause and no second try. Only the webhook makes a home in time for the Grant.
	first := h.Tenant("first", nil)
	h.Create(t, s.Hub.Client, first, h.Grant(first, "view", h.Group("auditors")), h.Tenant("child", first))
	h.Refused(t, s.Hub.Client.Delete(t.Context(), first), "tenancy.banyan.dev")
}

func appsAnswer(t *testing.T, s *site, c company) {
	for _, a := range c.apps() {
		h.Eventually(t, func() error { return s.answers(t, a) })
		if scc := s.podOf(t, a).Annotations["openshift.io/scc"]; scc != "restricted-v2" {
			t.Errorf("the pod in %s has the SCC %q", a.claim.Namespace, scc)
		}
	}
}

func tenantsAreApart(t *testing.T, s *site, c company) {
	s.dropped(t, c.shop, c.bank)
	s.dropped(t, c.bank, c.shop)
	s.passes(t, c.shop, c.cart)
	s.passes(t, c.cart, c.shop)
}

func joining(t *testing.T, s *site, c company) {
	s.dropped(t, c.partner, c.bank)
	s.CLI(t, nil).OK("network", "join", "--to", c.bank.tenant.Name, c.partner.tenant.Name)
	s.passes(t, c.partner, c.bank)
	s.passes(t, c.bank, c.partner)
	s.dropped(t, c.shop, c.partner)

	s.CLI(t, nil).OK("network", "isolate", c.partner.tenant.Name)
	s.dropped(t, c.partner, c.bank)
	s.dropped(t, c.bank, c.partner)
}

func global(t *testing.T, s *site, c company) {
	s.dropped(t, c.shop, c.platform)
	s.dropped(t, c.platform, c.bank)
	s.CLI(t, nil).OK("network", "global", c.platform.tenant.Name)
	s.passes(t, c.shop, c.platform)
	s.passes(t, c.platform, c.bank)
	s.dropped(t, c.shop, c.bank)
}

// Every visit comes from the gateway's pod. This shows that it is Banyan's policy that lets them in.
func gatewayIsTrusted(t *testing.T, s *site, c company) {
	trust := func(namespace string) {
		hub := theHub()
		h.Must(t, h.Edit(t.Context(), s.Hub.Client, hub, func() { hub.Spec.Network.TrustedNamespaces = []string{namespace} }))
	}
	trust("monitoring")
	h.Eventually(t, func() error {
		if _, err := c.bank.visit(t.Context(), "whoami"); !strings.Contains(fmt.Sprint(err), "502 Bad Gateway") {
			return fmt.Errorf("want the gateway to be shut out, got %v", err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
	trust("traefik")
	appsAnswer(t, s, c)
}

func theHub() *v1alpha1.Cluster {
	return &v1alpha1.Cluster{Name: v1alpha1.HubCluster}
}

// The lender fails open, so only a refusal of its own shows that the API server reaches it.
func lending(t *testing.T, s *site, c company) {
	tenant := h.Tenant("frugal", nil)
	tenant.Spec.Budget = v1alpha1.Amounts{corev1.ResourcePods: {}}
	space := h.Space(tenant, "empty")
	s.Setup(t, tenant, space)
	h.Eventually(t, func() error {
		return h.IsRefusal(s.Hub.Client.Create(t.Context(), h.Pod(space.Name)), "budget.banyan.dev", tenant.Name)
	})
	h.Must(t, s.admitsPods(t.Context(), c.shop))
}

func metricsAreClosed(t *testing.T, s *site, c company) {
	leader := s.leader(t)
	fromShop := func(url string) string {
		got, err := c.shop.visit(t.Context(), "call?"+url)
		h.Must(t, err)
		return got
	}
	metrics := "http://" + leader.Status.PodIP + ":8080/metrics"
	h.Says(t, fromShop("http://"+leader.Status.PodIP+":8081/healthz"), "ok")
	h.Says(t, fromShop(metrics), noAnswer)

	scraper := h.Pod(metav1.NamespaceDefault)
	scraper.Spec.RestartPolicy = corev1.RestartPolicyNever
	scraper.Spec.Containers[0].Image = busyboxImage
	scraper.Spec.Containers[0].Args = []string{"sh", "-c",
		"until /busybox wget -q -O - " + metrics + " | /busybox grep ^banyan_budget > /dev/termination-log; do /busybox sleep 1; done"}
	h.Create(t, s.Hub.Client, scraper)
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), s.Hub.Client, scraper); err != nil || scraper.Status.Phase == corev1.PodSucceeded {
			return err
		}
		return fmt.Errorf("a pod outside the tree has not scraped: %v", scraper.Status.ContainerStatuses)
	})
	h.Says(t, scraper.Status.ContainerStatuses[0].State.Terminated.Message, fmt.Sprintf(`banyan_budget_used{resource="pods",tenant=%q} 2`, c.shop.tenant.Name))
	h.Must(t, s.Hub.Client.Delete(t.Context(), scraper))
}

const consoleHost = "console.example.com"

func consoleAnswers(t *testing.T, s *site, _ company) {
	service := h.Service(v1alpha1.SystemNamespace, "banyan-console")
	h.Must(t, h.Read(t.Context(), s.Hub.Client, service))
	page, err := get(t.Context(), "http://"+service.Spec.ClusterIP+"/sign-in", consoleHost)
	h.Must(t, err)
	h.Says(t, page, `name="token"`)
}

func logsAreJSON(t *testing.T, s *site, _ company) {
	files, err := filepath.Glob(filepath.Join(s.disk, "log", "pods", "*_"+s.leader(t).Name+"_*", "manager", "*.log"))
	h.Must(t, err)
	var messages []string
	for _, file := range files {
		log, err := os.ReadFile(file)
		h.Must(t, err)
		for line := range strings.Lines(string(log)) {
			var entry struct{ Msg string }
			// The runtime puts a time, a stream and a flag before each line.
			if err := json.Unmarshal([]byte(strings.SplitN(line, " ", 4)[3]), &entry); err != nil {
				t.Errorf("%v: %s", err, line)
			}
			messages = append(messages, entry.Msg)
		}
	}
	h.Says(t, strings.Join(messages, "\n"), "Serving the webhook")
}

func uninstall(t *testing.T, s *site, c company) {
	_, err := s.Helm(t, "uninstall", "banyan", "--wait")
	h.Must(t, err)
	// It refuses until the lease is given up or runs out.
	h.Eventually(t, func() error {
		if outcome := s.CLI(t, nil).Run("uninstall", "--yes"); outcome.Status != cli.ExitFine {
			return errors.New(outcome.Stderr)
		}
		return s.takesTenants(t.Context())
	})
	appsAnswer(t, s, c)
	tenantsAreApart(t, s, c)
}
