package migrate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

func convert(t *testing.T, peer Peer, options Options, documents ...string) (*Result, error) {
	t.Helper()
	parsed, err := manifest.Parse("in.yaml", strings.NewReader(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	options.Cluster = "east"
	return peer.Convert(parsed, options)
}

// outcome has a line for each object, note and withheld tenant, or the error. JSON's quotes are left out.
func outcome(result *Result, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, object := range result.Objects {
		text, _ := json.Marshal(object)
		lines = append(lines, strings.ReplaceAll(string(text), `"`, ""))
	}
	for _, note := range result.Notes {
		lines = append(lines, fmt.Sprintf("%s %s: %s", note.Effect, note.Field, note.Message))
	}
	return fmt.Sprintf("%s\nwithheld %v\nadopt %v", strings.Join(lines, "\n"), result.Withheld, result.Namespaces)
}

// A table's wants are parts of the outcome. One that begins with ! must not be in it.
type table []struct {
	name      string
	documents []string
	wants     []string
}

func (cases table) run(t *testing.T, peer Peer, options Options) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			got := outcome(convert(t, peer, options, test.documents...))
			for _, want := range test.wants {
				if part, absent := strings.CutPrefix(want, "!"); strings.Contains(got, part) == absent {
					t.Errorf("want %q of:\n%s", want, got)
				}
			}
		})
	}
}

func list(items ...string) []string { return items }

func capsule(metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {%s}, spec: {%s}}", metadata, spec)
}

func oak(spec string) []string {
	return list(capsule("name: oak", "owners: [{kind: Group, name: leads}], "+spec))
}

func TestCapsule(t *testing.T) {
	const held = "withheld [oak]"
	table{
		{"an owner stays in one cluster", oak(""), list("role:owner,subjects:[{kind:Group,name:leads}],clusters:{matchLabels:{banyan.dev/cluster:east}}", "withheld []", "no-wildcard")},
		{"what a server fills in is no setting", oak(`cordoned: false, preventDeletion: false, data: null, permissions: {allowOwnerPromotion: true},
			ingressOptions: {hostnameCollisionScope: Disabled}, namespaceOptions: {forbiddenLabels: {}}`), list("!looser", "!lost", "!stricter")},
		{"a lost restriction withholds Grants", oak("cordoned: true"), list("looser spec.cordoned", held, "!role:owner")},
		{"so does an unknown field, even an empty one", oak("serviceOptions: {allowedPorts: []}"), list("looser spec.serviceOptions.allowedPorts", held)},
		{"and a field in the wrong case", oak("NodeSelector: {pool: a}"), list("looser spec.NodeSelector", held)},
		{"and one deep in Kubernetes' types", oak("limitRanges: {items: [{limits: [{type: Pod, maks: {cpu: 1}}]}]}"), list("looser spec.limitRanges.items[0].limits[0].maks")},
		{"and an empty list of device classes", oak("deviceClasses: {}"), list("looser spec.deviceClasses", held)},
		{"and an unknown kind", append(oak(""), "{apiVersion: capsule.clastix.io/v1beta2, kind: Curfew, metadata: {name: all}}"), list(held)},
		{"but not another tenant's loss", append(oak(""), capsule("name: elm", "cordoned: true, owners: [{kind: User, name: e}]")), list("withheld [elm]", "name:leads")},
		{"admin alone deletes no namespace", list(capsule("name: oak", "owners: [{kind: User, name: u, clusterRoles: [admin]}]")), list("role:admin", "!role:owner", "stricter spec.owners[0]")},
		{"no roles are none", list(capsule("name: oak", "owners: [{kind: User, name: u, clusterRoles: []}]")), list("!role:")},
		{"a ClusterRole named owner is not Banyan's", list(capsule("name: oak", "additionalRoleBindings: [{clusterRoleName: owner, subjects: [{kind: User, name: u}]}]")), list("!role:owner", "stricter")},
		{"all ServiceAccounts cannot be named", oak("additionalRoleBindings: [{clusterRoleName: view, subjects: [{kind: Group, name: 'system:serviceaccounts:ci'}]}]"), list("!role:view", "stricter")},
		{"the lowest quota wins", oak("resourceQuotas: {items: [{hard: {cpu: 2}}, {hard: {requests.cpu: 1500m}}, {hard: {cpu: 9}}]}"), list("budget:{requests.cpu:1500m}")},
		{"a scoped quota is for each namespace", oak("resourceQuotas: {items: [{hard: {pods: 1}, scopes: [BestEffort]}]}"), list("!budget:", "scopes:[BestEffort]", held)},
		{"a name that no quota counts", oak("resourceQuotas: {items: [{hard: {gpus: 1}}]}"), list("!budget:", held)},
		{"a quota in an annotation", list(capsule("name: oak, annotations: {quota.resources.capsule.clastix.io/dbs.example.com_v1: '3'}", "")), list("count/dbs.example.com:3")},
		{"an empty list allows none", oak("storageClasses: {}, containerRegistries: {}"), list("registries:[],storageClasses:[]")},
		{"a path never matched", oak("containerRegistries: {allowed: [example.com/team]}"), list("registries:[]", "lost spec.containerRegistries.allowed[0]")},
		{"a pattern is resolved", append(oak("storageClasses: {allowedRegex: ^ssd}"), "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ssd-1}}",
			"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: hdd}}"), list("storageClasses:[ssd-1]", "stricter spec.storageClasses")},
		{"a default sandbox is a restriction", oak("runtimeClasses: {default: gvisor}"), list("runtimeClasses:[gvisor]", held)},
		{"addresses", oak("serviceOptions: {externalIPs: {allowed: [192.0.2.7, 198.51.100.9/24]}}"), list("externalIPs:[192.0.2.7/32,198.51.100.0/24]")},
		{"Pod Security's label", oak("namespaceOptions: {additionalMetadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}"), list("!namespaceLabels:{", held)},
		{"a rule that loses its peers goes", oak("networkPolicies: {items: [{ingress: [{}, {from: [{namespaceSelector: {}}]}]}]}"), list("spec:{podSelector:{},policyTypes:[Ingress]}")},
		{"a range with stray bits", oak("networkPolicies: {items: [{policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 10.1.2.3/8, except: [10.9.9.9/16]}}]}]}]}"), list("cidr:10.0.0.0/8,except:[10.9.0.0/16]", "!looser")},
		{"a binding for no namespace is none", oak("rules: [{namespaceSelector: {matchLabels: {env: test}}, permissions: {bindings: [{clusterRoleName: edit, subjects: [{kind: User, name: u}]}]}}]"), list("!role:edit", "stricter")},
		{"a label alone makes no member", append(oak(""), "{apiVersion: v1, kind: Namespace, metadata: {name: kube-system, uid: u, labels: {capsule.clastix.io/tenant: oak}}}"), list("adopt map[]")},
		{"a reserved name", list(capsule("name: system", "")), list("name:system-", "lost metadata.name")},
		{"twice", append(oak(""), oak("")...), list("error: in.yaml:3: Tenant oak: it is also at in.yaml:1")},
		{"a name that Banyan has", append(oak(""), "{apiVersion: banyan.dev/v1alpha1, kind: Tenant, metadata: {name: oak}}"), list("error", "--prefix")},
		{"but from this import", append(oak(""), "{apiVersion: banyan.dev/v1alpha1, kind: Tenant, metadata: {name: oak, annotations: {banyan.dev/imported-from: capsule/east/oak}}}"), list("!error")},
		{"a bad pattern", oak("containerRegistries: {allowedRegex: '('}"), list("error", "missing closing")},
		{"a wrong type", oak("nodeSelector: [a]"), list("error", "nodeSelector")},
		{"nothing", list("{apiVersion: v1, kind: Pod, metadata: {name: p}}"), list("error: found nothing of Capsule")},
	}.run(t, Capsule, Options{})

	table{{"under a parent", oak("cordoned: true, namespaceOptions: {quota: 2}, networkPolicies: {items: [{ingress: [{from: [{namespaceSelector: {matchLabels: {capsule.clastix.io/tenant: oak}}}]}]}]}"),
		list("name:old-oak", "parent:acme", "namespaces:2", "role:owner", "key:banyan.dev/tenant,operator:In,values:[old-oak]", "withheld []"),
	}}.run(t, Capsule, Options{Parent: "acme", Prefix: "old-", AllowLooser: true})
}

func hnc(kind, namespace, name, rest string) string {
	return fmt.Sprintf("{apiVersion: hnc.x-k8s.io/v1alpha2, kind: %s, metadata: {namespace: '%s', name: %s}, %s}", kind, namespace, name, rest)
}

func under(child, parent string) string {
	return hnc(hncHierarchyKind, child, "hierarchy", "spec: {parent: "+parent+"}")
}

func binding(namespace, metadata, role string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: %s, %s}, roleRef: %s, subjects: [{kind: User, name: u}]}", namespace, metadata, role)
}

func TestHNC(t *testing.T) {
	const view = "{kind: ClusterRole, name: view}"
	family := func(more ...string) []string { return append(more, under("b", "a"), under("c", "a")) }
	configured := func(resource string) string {
		return hnc(hncConfigurationKind, "", "config", "spec: {resources: ["+resource+"]}")
	}
	table{
		{"a binding is handed down", family(binding("a", "", view)), list("namespace:banyan-a},spec:{role:view", "!namespaces:[", "adopt map[a:[a] b:[b] c:[c]]")},
		{"unless it says not to be", family(binding("a", "annotations: {propagate.hnc.x-k8s.io/none: 'true'}", view)), list("!role:view")},
		{"or has a finalizer", family(binding("a", "finalizers: [example.com/keep]", view)), list("!role:view")},
		{"copies show where it went", family(binding("a", "", view), binding("b", "labels: {hnc.x-k8s.io/inherited-from: a}", view)), list("namespaces:[a,b]", "!namespace:banyan-b")},
		{"labels that were not read match nothing", family(binding("a", "annotations: {propagate.hnc.x-k8s.io/select: '!live'}", view), "{apiVersion: v1, kind: Namespace, metadata: {name: c}}"), list("namespaces:[a,c]")},
		{"a Role named like a ClusterRole is not it", family(binding("a", "", "{kind: Role, name: admin}")), list("!role:", "stricter roleRef")},
		{"an anchor in conflict", family(hnc(hncAnchorKind, "a", "kube-system", "status: {status: Conflict}")), list("!name:kube-system")},
		{"an anchor of somebody else's namespace", family(hnc(hncAnchorKind, "a", "d", ""), "{apiVersion: v1, kind: Namespace, metadata: {name: d}}"), list("!name:d,", "is not its subnamespace")},
		{"a child's quota is its parent's at most", family(hnc(hncQuotaKind, "a", "q", "spec: {hard: {pods: 2}}"), hnc(hncQuotaKind, "b", "q", "spec: {hard: {pods: 5}}")), list("parent:a,budget:{pods:2}")},
		{"a loss below withholds Grants above, not beside", family(hnc(hncQuotaKind, "b", "q", "spec: {scopes: [BestEffort]}"), binding("a", "", view), binding("c", "", view)), list("withheld [a]")},
		{"opting in", family(configured("{resource: configmaps, mode: AllowPropagate}"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: own, namespace: a}}",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: some, namespace: a, annotations: {propagate.hnc.x-k8s.io/treeSelect: b}}}"), list("!name:own", "kubernetes.io/metadata.name in (a, b)", "!propagate.hnc")},
		{"a kind that is not built in", family(configured("{group: example.com, resource: gateways}"), "{apiVersion: example.com/v1, kind: Gateway, metadata: {name: g, namespace: a, uid: u}, status: {up: true}}"),
			list("name:gateways.example.com", "name:g,namespace:banyan-a", "!uid", "!up:")},
		{"a kind that was not read", family(configured("{resource: limitranges}")), list("spec.resources[0]: no limitranges were read")},
		{"a subtree in a policy", family(configured("{group: networking.k8s.io, resource: networkpolicies}"), `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: a},
			spec: {policyTypes: [Egress], egress: [{to: [{namespaceSelector: {matchExpressions: [{key: a.tree.hnc.x-k8s.io/depth, operator: Exists}]}}]}]}}`), list("key:tree.banyan.dev/a,operator:In", "!looser")},
		{"a namespace with no name", family(binding("a", "", view), "{apiVersion: v1, kind: Namespace, metadata: {annotations: {hnc.x-k8s.io/subnamespace-of: a}}}"), list("error", `no namespace can be named ""`)},
		{"a cycle", list(under("a", "b"), under("b", "a")), list("error", "cycle")},
		{"no namespace", list(under("", "a")), list("error", "metadata.namespace")},
	}.run(t, HNC, Options{})
}

// Each binding's Grant reaches just the namespaces that HNC copies it to, whatever the order of the input.
func TestGrantsReachWhatHNCsBindingsDid(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		lineage, documents := map[string][]string{"n0": {"n0"}}, []string{}
		pick := func() string { return fmt.Sprint("n", random.IntN(len(lineage))) }
		for i := range 8 {
			name, parent := fmt.Sprint("n", i+1), pick()
			lineage[name], documents = append(list(name), lineage[parent]...), append(documents, under(name, parent))
		}
		from, picked, negation := pick(), pick(), []string{"", "!"}[random.IntN(2)]
		documents = append(documents, binding(from, fmt.Sprintf("annotations: {propagate.hnc.x-k8s.io/treeSelect: '%s%s'}", negation, picked), "{kind: ClusterRole, name: view}"))
		want := sets.New(from)
		for name, above := range lineage {
			if slices.Contains(above, from) && slices.Contains(above, picked) == (negation == "") {
				want.Insert(name)
			}
		}

		result, err := convert(t, HNC, Options{}, documents...)
		if err != nil {
			t.Fatal(err)
		}
		if grant := result.Objects[len(result.Objects)-1].(*v1alpha1.Grant); v1alpha1.TenantOf(grant) != from || !want.Equal(sets.New(grant.Spec.Namespaces...)) {
			t.Errorf("seed %d: got %v, want %v in %s", seed, grant, sets.List(want), from)
		}
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		if first, again := outcome(result, nil), outcome(convert(t, HNC, Options{}, documents...)); first != again {
			t.Errorf("seed %d: got\n%s\nand in another order\n%s", seed, first, again)
		}
	}
}

func TestManySubjectsTakeSeveralGrants(t *testing.T) {
	var owners []string
	for i := range maxListed + 1 {
		owners = append(owners, fmt.Sprintf("{kind: User, name: u%d}", i))
	}
	table{{"257", list(capsule("name: oak", "owners: ["+strings.Join(owners, ",")+"]")), list("name:imported-owner.2,namespace:banyan-oak},spec:{role:owner,subjects:[{kind:User,name:u256}]")}}.run(t, Capsule, Options{})
}

func TestLabelsAreValidAndStayApart(t *testing.T) {
	seen := sets.New[string]()
	for _, name := range list("a.b", "a-b", "a:b", "A-b", "", "::", strings.Repeat("x", 60), strings.Repeat("x", 61)) {
		got := label(name, maxTenantName)
		if len(got) > maxTenantName || len(validation.IsDNS1123Label(got)) > 0 || seen.Has(got) {
			t.Errorf("%q becomes %q", name, got)
		}
		seen.Insert(got)
	}
}
