package plan

import (
	"slices"
	"strings"
	"testing"

	"banyan.dev/banyan/internal/manifest"
)

func filesOf(t *testing.T, items []string) Files {
	t.Helper()
	documents, err := manifest.Parse("f", strings.NewReader("---\n{"+strings.Join(items, "}\n---\n{")+"}"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := ReadFiles(documents)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestBetweenPassesNoLossInSilence(t *testing.T) {
	tenant := func(name, spec string) string {
		return ours + "Tenant, metadata: {name: " + name + "}, spec: {" + spec + "}"
	}
	shop := func(spec string) string {
		return ours + "Space, metadata: {name: shop, namespace: banyan-pay}, spec: {" + spec + "}"
	}
	grant := func(role string) string {
		return ours + "Grant, metadata: {name: g, namespace: banyan-pay}, spec: {role: " + role + ", subjects: [{kind: User, name: ann}]}"
	}
	tags := func(spec string) string {
		return ours + "Guardrail, metadata: {name: tags, namespace: banyan-pay}, spec: {policy: no-latest-tag, " + spec + "}"
	}
	const home = `apiVersion: v1, kind: Namespace, metadata: {name: banyan-pay}`
	const secret = `apiVersion: v1, kind: Secret, metadata: {name: pull, namespace: banyan-pay, labels: {banyan.dev/share: "true"}}`
	pay, prod, dev := tenant("pay", ""), "clusters: {matchLabels: {env: prod}}", "clusters: {matchLabels: {env: dev}}"

	for name, test := range map[string]struct{ both, before, after, want []string }{
		"a Space of a tenant that is elsewhere": {
			both: []string{grant("edit")}, before: []string{shop("deletionPolicy: Delete")}, want: []string{`Not: all below tenant "pay", which the files lack`},
		},
		"a Grant of a role that is elsewhere": {
			both: []string{pay, shop("")}, before: []string{grant("dba")}, want: []string{`Not: the Grants of ClusterRole "dba", which the files lack`},
		},
		"a move from under such a Grant": {
			both: []string{pay, grant("dba")}, before: []string{tenant("team", "parent: pay")}, after: []string{tenant("team", "")},
			want: []string{`Not: the Grants of ClusterRole "dba", which the files lack`},
		},
		"another selector, and no Cluster": {
			before: []string{tenant("pay", prod)}, after: []string{tenant("pay", dev)}, want: []string{"Not: the clusters that Tenant pay selects; " + addClusters},
		},
		"another selector of a Guardrail, and no Cluster": {
			both: []string{pay}, before: []string{tags(prod)}, after: []string{tags(dev)}, want: []string{"Not: the clusters that Guardrail banyan-pay/tags selects; " + addClusters},
		},
		"another selector, and Clusters": {
			both: []string{ours + "Cluster, metadata: {name: hub, labels: {env: prod}}"}, before: []string{tenant("pay", prod)}, after: []string{tenant("pay", dev)},
			want: []string{"Clusters: pay | loses | hub"},
		},
		"a shared object that goes": {
			both: []string{pay, shop("")}, before: []string{secret}, want: []string{"Not: which namespaces lose their copies of Secret banyan-pay/pull"},
		},
		"a home without its Tenant": {
			both: []string{pay, grant("edit")}, before: []string{home},
			want: []string{
				"Namespaces: deleted | hub/banyan-pay | its Namespace is deleted, with its Grants, Spaces and shared objects",
				"Not: who loses what with the Grants and shared objects in banyan-pay",
			},
		},
		"a home with its Tenant": {
			both: []string{tenant("other", "")}, before: []string{home, pay},
			want: []string{"Namespaces: deleted | hub/banyan-pay | it is the home of a Tenant that is deleted"},
		},
		"a shared object that stays": {both: []string{pay, shop(""), secret}},
		"a ttl": {
			both: []string{pay}, before: []string{shop("")}, after: []string{shop("ttl: 1h")},
			want: []string{"Namespaces: deleted | hub/shop | when its Space is 1h0m0s old, by its new ttl"},
		},
		"a shorter ttl": {
			both: []string{pay}, before: []string{shop("ttl: 8h")}, after: []string{shop("ttl: 1h")},
			want: []string{"Namespaces: deleted | hub/shop | when its Space is 1h0m0s old, by its new ttl"},
		},
		"a longer ttl": {both: []string{pay}, before: []string{shop("ttl: 1h")}, after: []string{shop("ttl: 8h")}},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := filesOf(t, slices.Concat(test.both, test.before)), filesOf(t, slices.Concat(test.both, test.after))
			expectRows(t, Between(t.Context(), before, after, now), test.want)
		})
	}
}
