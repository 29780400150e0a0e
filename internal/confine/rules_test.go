package confine

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

func tenant(t *testing.T, name, spec string) *v1alpha1.Tenant {
	t.Helper()
	tenant := &v1alpha1.Tenant{Name: name}
	if err := yaml.UnmarshalStrict([]byte(spec), &tenant.Spec); err != nil {
		t.Fatal(err)
	}
	return tenant
}

func TestInForce(t *testing.T) {
	for _, c := range []struct{ parent, child, want string }{
		{"", "", "[]"},
		{"allow: {storageClasses: [b, a]}", "", "[{allow.storageClasses [a b] [parent]}]"},
		{"allow: {storageClasses: [a]}", "allow: {storageClasses: []}", "[{allow.storageClasses [] [parent child]}]"},
		{"allow: {storageClasses: []}", "allow: {storageClasses: [a]}", "[{allow.storageClasses [] [parent child]}]"},
		{"allow: {registries: [a.io/x, b.io]}", "allow: {registries: [a.io, b.io/y/, b.io.c]}", "[{allow.registries [a.io/x b.io/y] [parent child]}]"},
		{"allow: {registries: [index.docker.io]}", "allow: {registries: [docker.io/x, index.docker.io.test]}", "[{allow.registries [docker.io/x] [parent child]}]"},
		{"allow: {externalIPs: [192.0.2.0/25, '::/0']}", "allow: {externalIPs: [192.0.2.0/24, 10.0.0.0/8]}", "[{allow.externalIPs [192.0.2.0/25] [parent child]}]"},
		{"nodes: {selector: {a: b}}", "nodes: {selector: {a: c, d: e}}", "[{nodes.selector [a=b a=c d=e] [parent child]}]"},
		{
			"nodes: {tolerations: [{key: k, operator: Exists, effect: NoSchedule}, {key: j}]}",
			"nodes: {tolerations: [{key: k, value: v}, {key: kk, value: v}, {key: j, value: v}]}",
			"[{nodes.tolerations [k=v:NoSchedule] [parent child]}]",
		},
	} {
		if got := fmt.Sprint(InForce(tree.Path{tenant(t, "parent", c.parent), tenant(t, "child", c.child)})); got != c.want {
			t.Errorf("%q under %q comes to %s, want %s", c.child, c.parent, got, c.want)
		}
	}
}

func TestEmptyAndOmittedSurviveARoundTrip(t *testing.T) {
	original := tenant(t, "a", "{nodes: {tolerations: []}, allow: {registries: []}}")
	encoded, err := yaml.Marshal(original.DeepCopy().Spec)
	if err != nil {
		t.Fatal(err)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(tenant(t, "a", string(encoded)))
	if err != nil {
		t.Fatal(err)
	}
	var back v1alpha1.Tenant
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &back); err != nil || !reflect.DeepEqual(back.Spec, original.Spec) {
		t.Errorf("got %#v and %v, want %#v", back.Spec, err, original.Spec)
	}
}

func TestANamespaceGetsOnlyWhatIsSet(t *testing.T) {
	for spec, want := range map[string]string{
		"":                            "map[] map[]",
		"allow: {storageClasses: []}": "map[rules.banyan.dev/claims:true] map[rules.banyan.dev/allow.storageClasses:]",
		"nodes: {selector: {a: b}}":   "map[rules.banyan.dev/nodes:true rules.banyan.dev/pods:true] map[rules.banyan.dev/nodes.selector:a=b]",
	} {
		namespace := &desired.Namespace{Path: tree.Path{tenant(t, "a", spec)}, Labels: map[string]string{}, Annotations: map[string]string{}}
		Govern(nil, namespace)
		if got := fmt.Sprint(namespace.Labels, namespace.Annotations); got != want {
			t.Errorf("%q gives %s, want %s", spec, got, want)
		}
	}
}

func some[T any](random *rand.Rand, choices ...T) []T {
	if random.IntN(3) == 0 {
		return nil
	}
	return slices.DeleteFunc(choices, func(T) bool { return random.IntN(2) == 0 })
}

func randomTenant(random *rand.Rand, name, parent string) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: parent}}
	tenant.Spec.Allow.Registries = some(random, "a.io", "a.io/x", "a.io/x/y", "a.io/xy", "b.io")
	tenant.Spec.Allow.ExternalIPs = some(random, "10.0.0.0/8", "10.1.0.0/16", "10.2.0.0/16", "::/0")
	tenant.Spec.Nodes.Tolerations = some(random, []v1alpha1.Toleration{
		{Key: "k", Operator: "Exists"}, {Key: "k", Operator: "Exists", Effect: "NoExecute"}, {Key: "k", Value: "v"}, {Key: "k", Effect: "NoSchedule"}, {Key: "j"},
	}...)
	return tenant
}

// Whatever is stored, an entry is allowed exactly if every tenant on the path that has a list allows it.
func TestWhatHoldsIsTheIntersection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		path := tree.Path{randomTenant(random, "a", ""), randomTenant(random, "b", "a"), randomTenant(random, "c", "b")}
		probe := randomTenant(random, "probe", "")
		for _, r := range []rule{registries, externalIPs, tolerations} {
			held := r.along(path)
			for _, entry := range r.of(&probe.Spec.TenantRules) {
				want := !slices.ContainsFunc(path, func(ancestor *v1alpha1.Tenant) bool { return r.within(ancestor, []string{entry}) != nil })
				if got := held.From == nil || len(r.beyond(held.Values, []string{entry})) == 0; got != want {
					t.Fatalf("%+v allows %s: got %t, want %t", held, entry, got, want)
				}
			}
		}
	}
}

// However owners create, edit and move tenants, none comes to hold a privilege that an admin did not give.
func TestOwnersNeverMintAPrivilege(t *testing.T) {
	random, admitted := rand.New(rand.NewPCG(3, 4)), 0
	for range 50 {
		company := tree.New(time.Now(), tenant(t, "root", ""),
			tenant(t, "0", "{parent: root, nodes: {tolerations: [{key: k, value: v}]}, allow: {externalIPs: [10.1.0.0/16]}}"))
		given := map[string][]string{tolerations.field: {"k=v:"}, externalIPs.field: {"10.1.0.0/16"}}
		for range 100 {
			names := company.Subtree("root")
			after := randomTenant(random, fmt.Sprint(random.IntN(5)), names[random.IntN(len(names))])
			before := company.Tenant(after.Name)
			if slices.Contains(company.Lineage(after.Spec.Parent), after.Name) || Check(company, before, after) != nil || Authorize(company, before, after) != nil {
				continue
			}
			company.Put(after)
			admitted++
			for _, name := range company.Subtree("root") {
				for _, r := range privileges {
					if minted := r.beyond(given[r.field], r.along(company.Path(name)).Values); len(minted) > 0 {
						t.Fatalf("after %+v, tenant %s holds %v", after.Spec, name, minted)
					}
				}
			}
		}
	}
	if admitted < 200 {
		t.Errorf("only %d changes were admitted, which shows little", admitted)
	}
}

func TestLiftingAPrivilegeWarnsOfThoseWhoKeepIt(t *testing.T) {
	const pool = "nodes: {tolerations: [{key: k}]}"
	parent := tenant(t, "parent", pool)
	company := tree.New(time.Now(), parent, tenant(t, "copied", "{parent: parent, "+pool+"}"), tenant(t, "inherited", "parent: parent"))
	if got := Warnings(company, parent, tenant(t, "parent", "")); len(got) != 1 || !strings.Contains(got[0], "still holds for tenant copied;") {
		t.Errorf("leaving the list out warns %q", got)
	}
	if got := Warnings(company, parent, tenant(t, "parent", "nodes: {tolerations: []}")); got != nil {
		t.Errorf("emptying the list warns %q", got)
	}
}

func TestPoliciesDoNotGrowWithTheTree(t *testing.T) {
	east := &v1alpha1.Cluster{Name: "east"}
	pooled := func(i int) *v1alpha1.Tenant {
		return tenant(t, fmt.Sprint("t", i), fmt.Sprintf("{nodes: {tolerations: [{key: pool, value: v%d}]}, allow: {registries: [r%[1]d.io]}}", i))
	}
	company := tree.New(time.Now(), pooled(0))
	want := Policies(company, east)
	for i := range 2000 {
		company.Put(pooled(i))
	}
	company.Put(tenant(t, "elsewhere", "{clusters: {matchLabels: {env: dev}}, nodes: {tolerations: [{key: other}]}}"))
	if !reflect.DeepEqual(Policies(company, east), want) {
		t.Error("2,000 tenants with pools, and one of another cluster, changed the policies")
	}
}
