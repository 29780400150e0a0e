package budget

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// written reads "pods=10 requests.cpu=500m".
func written(text string) v1alpha1.Amounts {
	list := corev1.ResourceList{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(value)
	}
	return v1alpha1.AmountsOf(list)
}

func tenant(name, parent, budget string) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{Name: name}
	tenant.Spec.Parent, tenant.Spec.Budget = parent, written(budget)
	return tenant
}

func expect(t *testing.T, name string, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
		t.Errorf("%s: got %v, want %q", name, err, refusal)
	}
}

func TestNamesAndAmountsOfABudget(t *testing.T) {
	for budget, refusal := range map[string]string{
		"cpu=1500m memory=1Gi ephemeral-storage=1G limits.cpu=1 limits.memory=1 limits.ephemeral-storage=1":       "",
		"pods=0 services=1 services.nodeports=1 services.loadbalancers=1 secrets=1 configmaps=1 namespaces=1":     "",
		"persistentvolumeclaims=1 replicationcontrollers=1 resourcequotas=1 requests.storage=1Ei":                 "",
		"requests.nvidia.com/gpu=8 hugepages-2Mi=1Gi requests.hugepages-1Gi=1Gi":                                  "",
		"a.storageclass.storage.k8s.io/requests.storage=1 a.storageclass.storage.k8s.io/persistentvolumeclaims=1": "",
		"gpu.deviceclass.resource.k8s.io/devices=1 requests.deviceclass.resource.kubernetes.io/gpu=1":             "",
		"count/pods=1 count/endpoints=1 count/jobs.batch=1 count/appclaims.platform.labhub.io=1":                  "",

		"gpus=1":                               "no ResourceQuota counts it",
		"storage=1":                            "no ResourceQuota counts it",
		"limits.storage=1":                     "no ResourceQuota counts it",
		"hugepages-big=1":                      "no ResourceQuota counts it",
		"a.storageclass.storage.k8s.io/size=1": "no ResourceQuota counts it",
		"limits.nvidia.com/gpu=1":              "as requests.nvidia.com/gpu",
		"count/deployments=1":                  "no such resource",
		"count/Widgets.example.com=1":          "no such resource",
		"a/b/c=1":                              "a/b/c",
		"cpu=1 requests.cpu=2":                 "one resource",
		"pods=500m":                            "multiple of 1 ",
		"cpu=0.0001":                           "multiple of 1m",
		"memory=2Ei":                           "to 1Ei",
		"cpu=1e99":                             "from 0 to",
	} {
		expect(t, budget, CheckTenant(tree.New(time.Now()), nil, tenant("acme", "", budget)), refusal)
	}
}

func TestAChildAloneMayNotPassAnAncestor(t *testing.T) {
	company := tree.New(time.Now(), tenant("acme", "", "cpu=10"), tenant("retail", "acme", ""), tenant("data", "acme", "cpu=10"), tenant("lab", "", ""))
	tests := []struct {
		name          string
		before, after *v1alpha1.Tenant
		refusal       string
	}{
		{"siblings may be promised more together", nil, tenant("new", "acme", "cpu=10 pods=99"), ""},
		{"a grandparent binds, by either name", nil, tenant("new", "retail", "requests.cpu=11"), `tenant "acme" above it has only 10`},
		{"what the parent lowered stays editable", tenant("old", "acme", "cpu=20"), tenant("old", "acme", "cpu=15 pods=1"), ""},
		{"but may not grow", tenant("old", "acme", "cpu=20"), tenant("old", "acme", "cpu=21"), "only 10"},
		{"a move is judged anew", tenant("old", "lab", "cpu=20"), tenant("old", "acme", "cpu=20"), "only 10"},
	}
	for _, test := range tests {
		expect(t, test.name, CheckTenant(company, test.before, test.after), test.refusal)
	}
}

// oneNamespace is a census in which only east has a namespace.
type oneNamespace struct{ *tree.Namespace }

func (c oneNamespace) Of(cluster, tenant string) []*tree.Namespace {
	if cluster == "east" && tenant == c.Tenant() {
		return []*tree.Namespace{c.Namespace}
	}
	return nil
}

func (c oneNamespace) Named(cluster, name string) *tree.Namespace {
	if cluster == "east" && name == c.Name {
		return c.Namespace
	}
	return nil
}

func TestSpacesMustFit(t *testing.T) {
	space := func(name, reserve string) *v1alpha1.Space {
		space := &v1alpha1.Space{Namespace: "banyan-team", Name: name}
		space.Spec.Reserve = written(reserve)
		return space
	}
	known := oneNamespace{&tree.Namespace{
		Name: "shop", Labels: map[string]string{v1alpha1.TenantLabel: "team"}, Annotations: map[string]string{v1alpha1.SpaceAnnotation: "team"},
	}}
	shop := space("shop", "cpu=3")
	tests := []struct {
		name, budget  string
		before, after *v1alpha1.Space
		refusal       string
	}{
		{"a namespace counts once, made or not", "namespaces=4", nil, space("new", ""), ""},
		{"one in each cluster is too many", "namespaces=3", nil, space("new", ""), "already has 2, counting each cluster, and this would add 2"},
		{"a Space past the budget stays editable", "namespaces=1 cpu=1", shop, space("shop", "cpu=2"), ""},
		{"reserves fill the budget", "cpu=10", nil, space("new", "cpu=2"), ""},
		{"reserves pass it", "cpu=10", nil, space("new", "cpu=2100m"), "comes to 4200m requests.cpu over its clusters"},
		{"a Space's own reserve counts once", "cpu=10", shop, space("shop", "cpu=5"), ""},
		{"namespaces cannot be reserved", "", nil, space("new", "namespaces=1"), "cannot name namespaces"},
	}
	for _, test := range tests {
		company := tree.New(time.Now(), tenant("acme", "", test.budget), tenant("team", "acme", ""), shop,
			&v1alpha1.Cluster{Name: "east"}, &v1alpha1.Cluster{Name: "west"})
		expect(t, test.name, CheckSpace(company, test.before, test.after, known), test.refusal)
	}
}

func TestContainerDefaultsAreChecked(t *testing.T) {
	expect(t, "fine", checkDefaults(v1alpha1.ContainerDefaults{Requests: written("cpu=1"), Limits: written("cpu=1 memory=1Gi")}), "")
	expect(t, "a quota's name", checkDefaults(v1alpha1.ContainerDefaults{Requests: written("requests.cpu=1")}), "takes only cpu")
	expect(t, "upside down", checkDefaults(v1alpha1.ContainerDefaults{Requests: written("cpu=2"), Limits: written("cpu=1")}), "more than its limit")
}

func TestTheWebhookIsGivenOnlyToClustersThatCouldReachIt(t *testing.T) {
	tests := []struct {
		server, webhook string
		want            bool
	}{
		{"https://127.0.0.1:6443", "https://127.0.0.1:9443/lend", true},
		{"https://east.example.com", "https://127.0.0.1:9443/lend", false},
		{"https://east.example.com", "https://[::1]:9443/lend", false},
		{"https://east.example.com", "https://localhost:9443/lend", false},
		{"https://east.example.com", "https://:9443/lend", false},
		{"https://east.example.com", "https://banyan.banyan-system.svc:9443/lend", false},
		{"https://east.example.com", "https://banyan.example.com:9443/lend", true},
	}
	for _, test := range tests {
		if got := reaches(test.server, test.webhook); got != test.want {
			t.Errorf("%s reaches %s: got %t", test.server, test.webhook, got)
		}
	}
}

func TestRefusalsAreReadFromEvents(t *testing.T) {
	const message = `Error creating: pods "a" is forbidden: exceeded quota: %s, requested: %s, used: pods=1, limited: pods=1`
	tests := []struct {
		quota, requested string
		want             amounts
	}{
		{QuotaName, "pods=1,requests.cpu=1500m,requests.memory=1Gi", amounts{"pods": 1, "requests.cpu": 1500, "requests.memory": 1 << 30}},
		{QuotaName, "pods=1e-999999999,requests.cpu=1", amounts{"requests.cpu": 1000}},
		{"their-own", "pods=1", nil},
	}
	for _, test := range tests {
		if got := refusalOf(&corev1.Event{Message: fmt.Sprintf(message, test.quota, test.requested)}); !maps.Equal(got.requested, test.want) {
			t.Errorf("%s: got %v, want %v", test.requested, got.requested, test.want)
		}
	}
}

func TestAnUpdateIsChargedForWhatItAdds(t *testing.T) {
	claim := func(size string) []byte {
		return fmt.Appendf(nil, `{"spec": {"resources": {"requests": {"storage": %q}}}}`, size)
	}
	got, err := chargeFor(corev1.Resource("persistentvolumeclaims"), claim("1Gi"), claim("3Gi"))
	if maps.DeleteFunc(got, func(_ corev1.ResourceName, count int64) bool { return count == 0 }); err != nil || !maps.Equal(got, amounts{"requests.storage": 2 << 30}) {
		t.Errorf("got %v, %v", got, err)
	}
}
