package roles

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"banyan.dev/banyan/internal/manifest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clusterRoles reads documents that leave out their apiVersion and kind.
func clusterRoles(t *testing.T, text string) []Role {
	t.Helper()
	text = strings.ReplaceAll(text+"\n---\n", "\n---\n", "\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\n---\n")
	documents, err := manifest.Parse("f", strings.NewReader(text))
	must(t, err)
	roles, err := InFiles(documents)
	must(t, err)
	return roles
}

func TestLint(t *testing.T) {
	roles := clusterRoles(t, `metadata: {name: old}
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
  - matchLabels: {nothing: here}
rules:
- {verbs: [get], apiGroups: [batch], resources: [jobs, scheduledjobs]}
- {verbs: [get], apiGroups: [apps, extensions], resources: [deployments, deployments/scale]}
- {verbs: [use], apiGroups: [policy], resources: [podsecuritypolicies]}
- {verbs: [get], apiGroups: [""], resources: [pods]}
- {verbs: [get], apiGroups: [""], resources: [pods]}
- {verbs: ["*"], apiGroups: [""], resources: [secrets]}
- {verbs: [get], apiGroups: [""], resources: [configmaps], resourceNames: ["*"]}
- {verbs: [sign], apiGroups: [certificates.k8s.io], resources: [signers], resourceNames: [example.com/*]}
- {verbs: [impersonate], apiGroups: [""], resources: [users, groups]}
- {verbs: [use], apiGroups: [security.openshift.io], resources: [securitycontextconstraints]}
- {verbs: [get], apiGroups: [metrics.k8s.io, monitoring.coreos.com], resources: [pods, servicemonitors]}`)

	var got []string
	for _, f := range Lint(roles, Stock().With(roles)) {
		got = append(got, fmt.Sprint(f.Line, " ", f.Problem))
	}
	want := []string{"7 removed-api", "8 removed-api", "9 removed-api", "11 redundant", "12 wildcard", "13 wildcard", "5 empty-selector"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLintFindsOnlyWhatUpgradesLeftInKubernetesOwnRoles(t *testing.T) {
	set := Stock()
	upgraded := set["system:aggregate-to-edit"].DeepCopy()
	upgraded.Rules = append(upgraded.Rules, rules("get batch scheduledjobs")...)
	set[upgraded.Name] = upgraded
	var all []Role
	for _, role := range set.Aggregated().Sorted() {
		role = role.DeepCopy()
		role.Kind = ClusterKind
		all = append(all, Role{ClusterRole: role})
	}
	if got := Lint(all, set); len(got) != 1 || got[0].Role != "ClusterRole "+upgraded.Name || !strings.Contains(got[0].Message, "use cronjobs.batch") {
		t.Errorf("got %v, want the one rule, where it is written", got)
	}
}

func TestShowFollowsAggregationThroughACycle(t *testing.T) {
	roles := clusterRoles(t, `metadata: {name: top, labels: {in: middle}}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {in: top}}]}
---
metadata: {name: middle, labels: {in: top}}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {in: middle}}]}
---
metadata: {name: near, labels: {in: top}}
rules: [{verbs: [list, get], apiGroups: [apps], resources: [deployments/scale]}]
---
metadata: {name: far, labels: {in: middle}}
rules:
- {verbs: [get], apiGroups: [apps], resources: [deployments/scale]}
- {verbs: [get], apiGroups: [""], resources: [secrets], resourceNames: [db]}
- {verbs: [get], nonResourceURLs: [/metrics]}`)
	set := Set{}.With(roles)
	top, err := Find(roles, set, "", "top")
	must(t, err)
	got, err := Show(top, set)
	must(t, err)
	get := []string{"get"}
	if want := []Row{
		{"/metrics", "", get, "far"},
		{"deployments.apps/scale", "", get, "far"},
		{"deployments.apps/scale", "", []string{"get", "list"}, "near"},
		{"secrets", "db", get, "far"},
	}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShowAddsWhatFilesAggregateToARoleFromACluster(t *testing.T) {
	roles := clusterRoles(t, `metadata: {name: top}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {in: top}}]}
rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]
---
metadata: {name: new, labels: {in: top}}
rules: [{verbs: [get], apiGroups: [""], resources: [secrets]}]`)
	got, err := Show(roles[0], Set{}.With(roles))
	must(t, err)
	if want := []Row{{"pods", "", []string{"get"}, "top"}, {"secrets", "", []string{"get"}, "new"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
