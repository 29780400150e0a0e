package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/tree"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	ours     = "apiVersion: banyan.dev/v1alpha1, kind: "
	rbacKind = "apiVersion: rbac.authorization.k8s.io/v1, kind: "
	toView   = `labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}`
)

var company = []string{
	ours + `Cluster, metadata: {name: hub}`,
	ours + `Cluster, metadata: {name: east, labels: {env: prod}}`,
	ours + `Cluster, metadata: {name: west, labels: {env: dev}}`,
	ours + `Tenant, metadata: {name: acme}, spec: {clusters: {matchExpressions: [{key: env, operator: Exists}]}, domains: [example.com]}`,
	ours + `Tenant, metadata: {name: retail}, spec: {parent: acme}`,
	ours + `Tenant, metadata: {name: pay}, spec: {parent: retail}`,
	ours + `Tenant, metadata: {name: data}, spec: {parent: acme, clusters: {matchLabels: {env: prod}}, budget: {namespaces: "1", cpu: "4"}, domains: [data.example.com]}`,
	ours + `Space, metadata: {name: shop, namespace: banyan-pay}, spec: {deletionPolicy: Delete, reserve: {cpu: "3"}}`,
	ours + `Space, metadata: {name: lake, namespace: banyan-data, creationTimestamp: "2029-12-31T00:00:00Z"}, spec: {reserve: {cpu: "2"}}`,
	ours + `Grant, metadata: {name: leads, namespace: banyan-retail}, spec: {role: edit, subjects: [{kind: User, name: ann}]}`,
	ours + `Grant, metadata: {name: dba, namespace: banyan-data}, spec: {role: dba, subjects: [{kind: User, name: bob}]}`,
	rbacKind + `ClusterRole, metadata: {name: dba}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {for: dba}}]}`,
	rbacKind + `ClusterRole, metadata: {name: volumes, labels: {for: dba}}, rules: [{verbs: [get, delete], apiGroups: [""], resources: [persistentvolumeclaims]}]`,
	rbacKind + `ClusterRoleBinding, metadata: {name: oncall}, roleRef: {kind: ClusterRole, name: dba}, subjects: [{kind: Group, name: sre}]`,
}

func objects(t *testing.T, items ...string) (objects []client.Object) {
	t.Helper()
	for _, item := range items {
		documents, err := manifest.Parse("f", strings.NewReader("---\n{"+item+"}"))
		if err != nil {
			t.Fatal(err)
		}
		object, err := scheme.Scheme.New(documents[0].Object.GroupVersionKind())
		if err != nil {
			t.Fatal(err)
		}
		if err := documents[0].Decode(object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object.(client.Object))
	}
	return objects
}

func stateOf(t *testing.T, items ...string) State {
	t.Helper()
	model := tree.New(now)
	for _, object := range objects(t, items...) {
		model.Put(object)
	}
	for _, role := range audit.ClusterRoles(model, v1alpha1.HubCluster, hubRoles(model)) {
		model.Put(role)
	}
	legacy := map[Place]*tree.Namespace{{"east", "legacy"}: {Name: "legacy"}}
	return State{Tree: model, Namespaces: Settled(model, legacy)}
}

// rows returns the findings as people read them, less the changes themselves and the notes.
func rows(p *Plan) (lines []string) {
	for _, table := range p.Tables() {
		for _, row := range table.Rows {
			if title, _, _ := strings.Cut(table.Title, " "); title != "Changes" && title != "Notes" {
				lines = append(lines, title+": "+strings.Join(row, " | "))
			}
		}
	}
	return lines
}

func expectRows(t *testing.T, p *Plan, want []string) {
	t.Helper()
	if got := rows(p); !slices.Equal(got, want) {
		t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func TestMake(t *testing.T) {
	for name, test := range map[string]struct {
		put, del []string
		want     []string
		harms    bool
	}{
		"the same again": {put: company},
		"a new name":     {put: []string{ours + `Tenant, metadata: {name: pay}, spec: {parent: retail, displayName: Pay}`}},
		"a Grant that repeats an inherited one": {
			put: []string{ours + `Grant, metadata: {name: again, namespace: banyan-pay}, spec: {role: edit, subjects: [{kind: User, name: ann}]}`},
		},
		"a narrowed Grant": {
			put:  []string{ours + `Grant, metadata: {name: leads, namespace: banyan-retail}, spec: {role: edit, clusters: {matchLabels: {env: dev}}, subjects: [{kind: User, name: ann}]}`},
			want: []string{"Access: ann | loses | edit | east/shop"},
		},
		"a Grant for the fleet": {
			put:  []string{ours + `Grant, metadata: {name: all, namespace: banyan-pay}, spec: {role: view, scope: Fleet, subjects: [{kind: User, name: ann}]}`},
			want: []string{"Access: ann | gains | view | all of east, all of hub, all of west"},
		},
		"a move": {
			put: []string{ours + `Tenant, metadata: {name: pay}, spec: {parent: data}`},
			want: []string{
				`Namespaces: closed | west/shop | tenant "pay" may not use cluster "west"`,
				"Budgets: data | namespaces | 1 | 2 | 0",
				"Budgets: data | requests.cpu | 4 | 0 | 8",
				"Clusters: pay | loses | west",
				"Domains: pay | loses | example.com",
				"Access: bob | gains | dba | east/shop",
				"Access: bob | gains | home-viewer | hub/banyan-pay",
				"Access: ann | loses | edit | east/shop, west/shop",
				"Access: ann | loses | home-viewer | hub/banyan-pay",
			},
			harms: true,
		},
		"a Space that takes its namespaces along": {
			del: company[7:8],
			want: []string{
				"Namespaces: deleted | east/shop | its Space is deleted, and has deletionPolicy Delete",
				"Namespaces: deleted | west/shop | its Space is deleted, and has deletionPolicy Delete",
				"Access: ann | loses | edit | east/shop, west/shop",
			},
			harms: true,
		},
		"a Space that retains them": {del: company[8:9]},
		"a ttl that is already over": {
			put:   []string{ours + `Space, metadata: {name: lake, namespace: banyan-data}, spec: {ttl: 8h}`},
			want:  []string{"Namespaces: deleted | east/lake | the ttl of its Space has run out", "Access: bob | loses | dba | east/lake"},
			harms: true,
		},
		"a Space past a budget": {
			put:   []string{ours + `Space, metadata: {name: pond, namespace: banyan-data}, spec: {ttl: 8h}`},
			want:  []string{"Namespaces: created | east/pond | -", "Budgets: data | namespaces | 1 | 2 | 0", "Access: bob | gains | dba | east/pond"},
			harms: true,
		},
		"a cluster's label": {
			put: []string{ours + `Cluster, metadata: {name: west, labels: {env: prod}}`},
			want: []string{
				"Namespaces: created | west/lake | -", "Budgets: data | namespaces | 1 | 2 | 0", "Clusters: data | gains | west", "Access: bob | gains | dba | west/lake",
			},
			harms: true,
		},
		"an empty list, which is not one that is left out": {
			put:   []string{ours + `Tenant, metadata: {name: retail}, spec: {parent: acme, domains: [], allow: {registries: []}}`},
			want:  []string{"Domains: pay and retail | loses | example.com", "Inherited: pay and retail | allow.registries | (not set) | none"},
			harms: true,
		},
		"a role that another aggregates": {
			put: []string{rbacKind + `ClusterRole, metadata: {name: volumes, labels: {for: dba}}, rules: [{verbs: [get, list], apiGroups: [""], resources: [persistentvolumeclaims]}]`},
			want: []string{
				"Roles: dba | east and hub | gains | list on persistentvolumeclaims | volumes",
				"Roles: dba | east and hub | loses | delete on persistentvolumeclaims | volumes",
				"Roles: volumes | hub | gains | list on persistentvolumeclaims | -",
				"Roles: volumes | hub | loses | delete on persistentvolumeclaims | -",
				"Holders: bob | dba | east/lake",
				"Holders: group:sre | dba, by the binding oncall | all of hub",
			},
		},
		"a role that is folded into view": {
			put: []string{rbacKind + `ClusterRole, metadata: {name: widgets, ` + toView + `}, rules: [{verbs: [get], apiGroups: [example.com], resources: [widgets]}]`},
			want: []string{
				"Roles: edit | east, hub and west | gains | get on widgets.example.com | widgets",
				"Roles: widgets | hub | gains | get on widgets.example.com | -",
				"Holders: ann | edit | east/shop, west/shop",
			},
		},
		"a binding by hand": {
			put:  []string{rbacKind + `ClusterRoleBinding, metadata: {name: oncall}, roleRef: {kind: ClusterRole, name: dba}, subjects: [{kind: User, name: eve}]`},
			want: []string{"Access: eve | gains | dba, by the binding oncall | all of hub", "Access: group:sre | loses | dba, by the binding oncall | all of hub"},
		},
		"a tenant in the middle": {
			del: company[4:5],
			want: []string{
				"Namespaces: deleted | hub/banyan-retail | it is the home of a Tenant that is deleted",
				`Namespaces: stranded | east/shop, west/shop | tenant "pay" waits for its ancestor "retail", which does not exist`,
				"Clusters: pay | loses | east", "Clusters: pay | loses | west",
				"Access: ann | loses | edit | east/shop, west/shop",
				"Access: ann | loses | home-viewer | hub/banyan-pay, hub/banyan-retail",
			},
			harms: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := Make(t.Context(), stateOf(t, company...), Change{Put: objects(t, test.put...), Delete: objects(t, test.del...)})
			if expectRows(t, p, test.want); p.Harms() != test.harms {
				t.Errorf("harms is %t", p.Harms())
			}
			if same := name == "the same again"; same != (len(p.Objects) == 0) {
				t.Errorf("the changed objects are %v", p.Objects)
			}
		})
	}
}

func TestAdoption(t *testing.T) {
	labels := map[string]string{v1alpha1.TenantLabel: "pay", v1alpha1.EnforceLabel: v1alpha1.EnforceWarn}
	change := Change{Namespaces: map[Place]*tree.Namespace{{"east", "legacy"}: {Name: "legacy", Labels: labels}}}
	expectRows(t, Make(t.Context(), stateOf(t, company...), change), []string{
		`Namespaces: adopted | east/legacy | into tenant "pay", with rules that only warn`, "Access: ann | gains | edit | east/legacy",
	})
}

func TestUseThatIsReportedMovesWithItsSubtree(t *testing.T) {
	using := func(amount string) string {
		return fmt.Sprintf(`status: {budget: [{resource: pods, used: %q, tightest: {tenant: top, limit: "1"}}]}`, amount)
	}
	state := stateOf(t, company[0],
		ours+`Tenant, metadata: {name: top}, spec: {budget: {pods: "100"}}, `+using("12"),
		ours+`Tenant, metadata: {name: small}, spec: {parent: top, budget: {pods: "10"}}, `+using("4"),
		ours+`Tenant, metadata: {name: big}, spec: {parent: top}, `+using("7"),
		ours+`Space, metadata: {name: app, namespace: banyan-big}`)
	p := Make(t.Context(), state, Change{Put: objects(t, ours+`Tenant, metadata: {name: big}, spec: {parent: small}`)})
	expectRows(t, p, []string{"Budgets: small | pods | 10 | 11 | 0"})
}

func TestAPlanShowsNothingOfTenantsThatAreNotSeen(t *testing.T) {
	state := stateOf(t, company...)
	state.Sees = func(tenant string) bool { return tenant == "pay" }
	p := Make(t.Context(), state, Change{Put: objects(t, ours+`Space, metadata: {name: till, namespace: banyan-pay}`)})
	expectRows(t, p, []string{"Namespaces: created | east/till, west/till | -"})
	if !strings.Contains(fmt.Sprint(p.Notes), "you may not see tenants acme and retail") {
		t.Errorf("the notes are %q", p.Notes)
	}
}

// watchful records the tenants that it is asked about.
type watchful struct {
	budget.Census
	asked []string
}

func (w *watchful) Of(cluster, tenant string) []*tree.Namespace {
	w.asked = append(w.asked, tenant)
	return w.Census.Of(cluster, tenant)
}

func TestOnlyWhatAChangeReachesIsLookedAt(t *testing.T) {
	state := stateOf(t, company...)
	census := &watchful{Census: state.Namespaces}
	state.Namespaces = census
	Make(t.Context(), state, Change{Put: objects(t, company...), Delete: objects(t, company[9])})
	if asked := distinct(census.asked); !slices.Equal(asked, []string{"pay", "retail"}) {
		t.Errorf("it asked about %q", asked)
	}
}
