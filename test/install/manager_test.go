package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

// A scene is a running manager with one tenant, whose one pod takes 500m of a budget of 2 CPUs.
type scene struct {
	*h.Fleet
	metricsAddress string
	tenant         *v1alpha1.Tenant
	namespace      string
	developer      *h.User
	pod            *corev1.Pod
}

// withTheManager has the steps that need a manager. A build tag may add some.
var withTheManager = []step{
	{"no cluster serves OpenShift's APIs", withoutOpenShift},
	{"metrics have the budgets and the clusters", metricsHaveFigures},
	{"alerts and the dashboard name only what is served", queriesNameServedMetrics},
}

type step struct {
	name string
	run  func(*testing.T, scene)
}

func TestAManagerWithTheChartsSwitches(t *testing.T) {
	t.Parallel()
	s := scene{Fleet: hubWithoutSCCs(t), metricsAddress: freeAddress(t), tenant: h.Tenant("shop", nil), developer: h.NewUser(t, "developer")}
	refused := func(flags ...string) h.Outcome {
		return h.NewCLI(t, s.ManagerKubeconfig()).Run(append([]string{"manager"}, flags...)...)
	}
	h.Says(t, refused("--lease-duration=1s").Stderr, "give it 5s or more")
	h.Eventually(t, func() error {
		if outcome := refused(); outcome.Status == cli.ExitFine || !strings.Contains(outcome.Stderr, "pass --no-scc-api") {
			return fmt.Errorf("want a manager to refuse a hub that has lost its SCCs, got %+v", outcome)
		}
		return nil
	})

	health := freeAddress(t)
	startManager(t, s.Fleet, "--no-route-api", "--no-scc-api", "--metrics-address", s.metricsAddress, "--health-address", health)
	h.Eventually(t, func() error {
		_, err := get(t.Context(), "http://"+health+"/readyz")
		return err
	})
	s.Ready(t, &v1alpha1.Cluster{Name: v1alpha1.HubCluster})

	s.tenant.Spec.Budget = cpu("2")
	space := h.Space(s.tenant, "shop")
	s.Setup(t, s.tenant, h.Grant(s.tenant, "edit", s.developer.Subject()), space)
	s.Listed(t, s.tenant, space.Name)
	s.namespace, s.pod = space.Name, h.Pod(space.Name)
	s.pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m")}
	h.Eventually(t, func() error { return s.developer.In(s.Hub).Create(t.Context(), s.pod) })

	for _, step := range withTheManager {
		t.Run(step.name, func(t *testing.T) { step.run(t, s) })
	}
}

func cpu(amount string) v1alpha1.Amounts {
	return v1alpha1.AmountsOf(corev1.ResourceList{corev1.ResourceRequestsCPU: resource.MustParse(amount)})
}

func withoutOpenShift(t *testing.T, s scene) {
	groups, err := discovery.NewDiscoveryClientForConfigOrDie(s.Hub.Config).ServerGroups()
	h.Must(t, err)
	if served := metav1.ExtractGroupVersions(groups); slices.ContainsFunc(served, func(api string) bool { return strings.Contains(api, "openshift") }) {
		t.Errorf("the hub serves %v", served)
	}

	developer := s.developer.In(s.Hub)
	if scc := s.pod.Annotations["openshift.io/scc"]; scc != "restricted-v2" {
		t.Errorf("a pod got the SCC %q", scc)
	}
	privileged := h.Pod(s.namespace)
	privileged.Spec.HostNetwork = true
	h.Refused(t, developer.Create(t.Context(), privileged), "security context constraint")
	h.Says(t, s.CLI(t, nil).OK("describe", "namespace", s.namespace), "restricted-v2")

	claim := &platformv1.AppClaim{
		Namespace: s.namespace, Name: "web",
		Spec: platformv1.AppClaimSpec{Tier: platformv1.Bronze, Replicas: 1, MaxReplicas: 1, Image: "registry.example.com/web:1"},
	}
	h.Create(t, developer, claim)
	s.Ready(t, claim)
	h.Must(t, h.Edit(t.Context(), developer, claim, func() { claim.Spec.Expose = &platformv1.Expose{} }))
	s.Reports(t, claim, v1alpha1.ReasonApplyFailed, "does not serve Routes")
	h.Must(t, developer.Delete(t.Context(), claim))
}

// scrape waits until the manager's metrics have all these lines.
func (s scene) scrape(t *testing.T, lines ...string) (page string) {
	t.Helper()
	h.Eventually(t, func() (err error) {
		page, err = get(t.Context(), "http://"+s.metricsAddress+"/metrics")
		for _, line := range lines {
			if !strings.Contains(page, "\n"+line+"\n") {
				err = errors.Join(err, fmt.Errorf("the metrics lack %s", line))
			}
		}
		return err
	})
	return page
}

func metricsHaveFigures(t *testing.T, s scene) {
	child := h.Tenant("child", s.tenant)
	s.Setup(t, child)
	h.Create(t, s.Hub.Client, &v1alpha1.Cluster{
		Name: "lost",
		Spec: v1alpha1.ClusterSpec{KubeconfigSecretRef: &v1alpha1.SecretKeyReference{Namespace: v1alpha1.SystemNamespace, Name: "missing"}},
	})
	ofTenant := func(metric string, tenant *v1alpha1.Tenant) string {
		return fmt.Sprintf(`%s{resource="requests.cpu",tenant=%q}`, metric, tenant.Name)
	}
	page := s.scrape(t,
		ofTenant("banyan_budget_limit", s.tenant)+" 2",
		ofTenant("banyan_budget_used", s.tenant)+" 0.5",
		ofTenant("banyan_budget_used", child)+" 0",
		fmt.Sprintf(`banyan_budget_held{tenant=%q} 0`, s.tenant.Name),
		`banyan_cluster_connected{cluster="hub",reason="InForce"} 1`,
		`banyan_cluster_connected{cluster="lost",reason="KubeconfigInvalid"} 0`,
		`banyan_namespaces{cluster="hub",state="open"} 1`,
		`banyan_tasks{cluster="hub",state="failing"} 0`)
	for _, line := range []string{ofTenant("banyan_budget_limit", child), `banyan_convergence_lag_seconds_count{cluster="hub"} 0`} {
		if strings.Contains(page, line) {
			t.Errorf("the metrics have %s", line)
		}
	}
}
