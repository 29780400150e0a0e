package audit

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

const (
	banyan  = "- {apiVersion: banyan.dev/v1alpha1, kind: "
	rbacAPI = "- {apiVersion: rbac.authorization.k8s.io/v1, kind: "
)

var company = []string{
	banyan + `Cluster, metadata: {name: east, labels: {env: prod}}}`,
	banyan + `Tenant, metadata: {name: acme}}`,
	banyan + `Tenant, metadata: {name: pay}, spec: {parent: acme}}`,
	banyan + `Tenant, metadata: {name: data}, spec: {parent: acme}}`,
	banyan + `Space, metadata: {name: shop, namespace: banyan-pay}, spec: {clusters: {matchLabels: {env: prod}}}}`,
	banyan + `Grant, metadata: {name: ops, namespace: banyan-acme}, spec: {role: edit, subjects: [{kind: Group, name: ops}]}}`,
	banyan + `Grant, metadata: {name: team, namespace: banyan-pay}, spec: {role: edit, subjects: [{kind: Group, name: ops}, {kind: ServiceAccount, namespace: ci, name: bot, cluster: east}]}}`,
	banyan + `Grant, metadata: {name: dev, namespace: banyan-pay}, spec: {role: edit, clusters: {matchLabels: {env: dev}}, subjects: [{kind: Group, name: ops}]}}`,
	banyan + `Grant, metadata: {name: past, namespace: banyan-pay}, spec: {role: edit, expiresAt: "2020-01-01T00:00:00Z", subjects: [{kind: Group, name: ops}]}}`,
	rbacAPI + `ClusterRole, metadata: {name: widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [{verbs: [get], apiGroups: [example.com], resources: [widgets]}]}`,
	rbacAPI + `Role, metadata: {name: db}, rules: [{verbs: [get], apiGroups: [""], resources: [secrets], resourceNames: [db]}]}`,
	rbacAPI + `RoleBinding, metadata: {name: db}, roleRef: {kind: Role, name: db}, subjects: [{kind: ServiceAccount, name: app}]}`,
	rbacAPI + `RoleBinding, metadata: {name: root, namespace: tools}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: "system:serviceaccounts:ci"}]}`,
}

func fleetOf(t *testing.T, scope Scope, items ...string) *Fleet {
	t.Helper()
	documents, err := manifest.Parse("f", strings.NewReader("apiVersion: v1\nkind: List\nitems:\n"+strings.Join(items, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	fleet, err := FromFiles(documents, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), scope)
	if err != nil {
		t.Fatal(err)
	}
	return fleet
}

// paths words the answers that are not about Kubernetes' or Banyan's own programs.
func paths(report Report) (lines []string) {
	for _, a := range report.Answers {
		through := a.Binding.Name
		if a.Grant != nil {
			through = a.Grant.Name + ":" + strings.Join(a.Grant.Path, "/")
		}
		if a.Origin != ByKubernetes && a.Subject.Namespace != v1alpha1.SystemNamespace {
			lines = append(lines, fmt.Sprintf("%s %s/%s %s %s", a.Subject, a.Cluster, a.Namespace, through, slices.Concat(a.Sources, a.Names)))
		}
	}
	return lines
}

func TestWhoCanOnFiles(t *testing.T) {
	const root = "group:system:serviceaccounts:ci hub/tools root []"
	shop := func(source string) []string {
		return []string{"group:ops east/shop ops:acme/pay " + source, "group:ops east/shop team:pay " + source, "serviceaccount:ci/bot@east east/shop team:pay " + source}
	}
	for _, test := range []struct {
		verb, resource, name string
		scope                Scope
		want                 []string
	}{
		{"get", "secrets", "", Scope{}, append(shop("[system:aggregate-to-edit]"), "serviceaccount:default/app hub/default db [db]", root)},
		{"get", "secret", "other", Scope{Clusters: []string{"hub"}}, []string{root}},
		{"get", "widgets.example.com", "", Scope{Tenant: "pay"}, shop("[widgets@hub]")},
		{"get", "secrets", "", Scope{Tenant: "data"}, nil},
		{"create", "po/exec", "", Scope{Namespace: "tools"}, []string{root}},
		{"create", "routes", "", Scope{Tenant: "pay"}, shop("[banyan:aggregate-to-edit:routes]")},
		{"delete", "nodes", "", Scope{}, nil},
		{"get", "/metrics", "", Scope{}, nil},
		{"create", "ns", "", Scope{}, nil},
		{"delete", "ns", "", Scope{}, []string{root}},
		{"delete", "ns", "default", Scope{}, nil},
		{"bind", "clusterroles", "view", Scope{}, []string{root}},
		{"get", "tenants", "data", Scope{}, []string{"group:ops hub/ ops: []"}},
	} {
		fleet := fleetOf(t, test.scope, company...)
		resource, err := fleet.Resolve(test.resource)
		report := fleet.WhoCan(t.Context(), Question{test.verb, resource, test.name})
		if got := paths(report); err != nil || len(report.Gaps) > 0 || !slices.Equal(got, test.want) {
			t.Errorf("%s %s %s in %+v: got %q, gaps %v, %v; want %q", test.verb, test.resource, test.name, test.scope, got, report.Gaps, err, test.want)
		}
	}
}

func TestAServiceAccountHoldsRolesInItsOwnClusterAlone(t *testing.T) {
	fleet := fleetOf(t, Scope{}, company...)
	for cluster, want := range map[string]string{"east": "serviceaccount:ci/bot@east east/shop team:pay", "hub": "group:system:serviceaccounts:ci hub/tools root"} {
		got := paths(fleet.Access(v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: "ci", Name: "bot", Cluster: cluster}, nil))
		if len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("of %s: got %q, want %q", cluster, got, want)
		}
	}
}

func TestFilesThatAreNotTheWholeStorySaySo(t *testing.T) {
	fleet := fleetOf(t, Scope{}, append(slices.Clone(company[1:]),
		banyan+`Tenant, metadata: {name: orphan}, spec: {parent: elsewhere}}`,
		banyan+`Grant, metadata: {name: a, namespace: banyan-orphan}, spec: {role: view, subjects: [{kind: Group, name: a}]}}`,
		banyan+`Grant, metadata: {name: b, namespace: banyan-pay}, spec: {role: dba, subjects: [{kind: Group, name: b}]}}`)...)
	got := fmt.Sprint(fleet.Gaps())
	for _, want := range []string{"lack Tenant elsewhere", "lack role dba", "no cluster suits Space shop"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}

func TestAMisspeltKindIsNotPassedOver(t *testing.T) {
	for _, item := range []string{rbacAPI + "Rolebinding}", banyan + "grant}"} {
		documents, err := manifest.Parse("f", strings.NewReader(strings.TrimPrefix(item, "- ")))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := FromFiles(documents, time.Now(), Scope{}); err == nil || !strings.HasPrefix(err.Error(), "f:1: ") {
			t.Errorf("%s: got %v, want an error at its line", item, err)
		}
	}
}

func TestResolve(t *testing.T) {
	fleet := fleetOf(t, Scope{}, `- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: geese.example.com},
    spec: {scope: Cluster, names: {kind: Goose}}}`)
	for text, want := range map[string]string{
		"deploy/scale": "deployments.apps/scale true", "Deployment.v1.apps": "deployments.apps true", "NetworkPolicy": "networkpolicies.networking.k8s.io true",
		"events": "events true", "events.events.k8s.io": "events.events.k8s.io true", "users": "users false", "grant": "grants.banyan.dev true",
		"goose": "geese.example.com false", "things.a.b.example.com": "things.a.b.example.com true", "*": "*.* true", "secretz": " false", "": " false",
	} {
		if got, err := fleet.Resolve(text); fmt.Sprint(got, " ", got.Namespaced) != want || (err != nil) != (want == " false") {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestCSVKeepsUsersTextAsText(t *testing.T) {
	for name, want := range map[string]string{
		"dev@example.com": "dev@example.com", `a,"b"`: `a,"b"`, "élan": "élan", "marketing-1x": "marketing-1x",
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t'=1", "a;=1": "a;'=1", "a\n=1": "a\n'=1",
		"007": "'007", "109876543210987654321": "'109876543210987654321", "mar-1": "'mar-1", "TRUE": "'TRUE",
	} {
		var out strings.Builder
		report := Report{Answers: []Answer{{Subject: v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: name}, Binding: Ref{Name: name}}}, Gaps: []Gap{{Cluster: "west", Reason: "down"}}}
		if err := report.WriteCSV(&out); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		cell := func(row int, column string) string { return rows[row][slices.Index(rows[0], column)] }
		if err != nil || cell(1, "subject") != want || cell(1, "binding") != want || cell(2, "origin")+cell(2, "cluster")+cell(2, "note") != "Gapwestdown" {
			t.Errorf("%q: got %q, %v; want %q", name, rows, err, want)
		}
	}
}

func TestNobodyOffboardsThemselvesOrTheManager(t *testing.T) {
	caller := authenticationv1.UserInfo{Username: "me", Groups: []string{"admins"}}
	for subject, refused := range map[v1alpha1.Subject]bool{
		{Kind: v1alpha1.UserKind, Name: "me"}:                 true,
		{Kind: v1alpha1.GroupKind, Name: "admins"}:            true,
		{Kind: v1alpha1.UserKind, Name: v1alpha1.ManagerUser}: true,
		{Kind: v1alpha1.UserKind, Name: "admins"}:             false,
		{Kind: v1alpha1.GroupKind, Name: "me"}:                false,
	} {
		if err := CheckOffboard(caller, []v1alpha1.Subject{subject}); (err != nil) != refused {
			t.Errorf("%s: got %v", subject, err)
		}
	}
}
