package plan

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// randomObject draws from few names, so that it often takes the place of another. Tenants may form cycles.
func randomObject(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	tenant := func() string { return fmt.Sprint("t", r.IntN(8)) }
	selector := pick("null", "null", "{matchLabels: {env: prod}}", "{matchLabels: {env: dev}}")
	switch r.IntN(8) {
	case 0:
		return fmt.Sprintf(ours+`Cluster, metadata: {name: %s, labels: {env: %s}}`, pick("east", "west"), pick("prod", "dev"))
	case 1, 2:
		return fmt.Sprintf(ours+`Tenant, metadata: {name: %s}, spec: {parent: %q, clusters: %s, domains: %s, budget: {namespaces: "%d"}}`,
			tenant(), pick("", tenant(), "t0"), selector, pick("null", "[a.example.com]", "[example.com]"), r.IntN(9))
	case 3, 4:
		name := tenant()
		return fmt.Sprintf(ours+`Space, metadata: {name: %s-%s, namespace: banyan-%[1]s}, spec: {clusters: %[3]s, deletionPolicy: %s}`,
			name, pick("a", "b"), selector, pick("Delete", "Retain"))
	case 5:
		return fmt.Sprintf(rbacKind+`ClusterRole, metadata: {name: %s, labels: {rbac.authorization.k8s.io/aggregate-to-%s: "true"}}, rules: [{verbs: [%s], apiGroups: [x], resources: [xs]}]`,
			pick("dba", "sre"), pick("admin", "none"), pick("get", "list"))
	default:
		return fmt.Sprintf(ours+`Grant, metadata: {name: %s, namespace: banyan-%s}, spec: {role: %s, scope: %s, clusters: %s, subjects: [{kind: User, name: %s}]}`,
			pick("a", "b"), tenant(), pick("view", "owner", "dba", "sre"), pick("Namespaces", "Namespaces", "Fleet"), selector, pick("ann", "bob"))
	}
}

func TestLookingAtEveryTenantFindsNoMore(t *testing.T) {
	narrow := 0
	for seed := range uint64(60) {
		r, items := rand.New(rand.NewPCG(seed, 7)), company[:3:3]
		for i := range 8 {
			items = append(items, fmt.Sprintf(ours+`Tenant, metadata: {name: t%d}, spec: {parent: %q}`, i, []string{"", fmt.Sprint("t", i/3)}[min(i, 1)]))
		}
		for range 30 {
			items = append(items, randomObject(r))
		}
		state, change := stateOf(t, items...), Change{Put: objects(t, randomObject(r))}
		if r.IntN(3) == 0 {
			change = Change{Delete: objects(t, items[1+r.IntN(len(items)-1)])}
		}

		all := newPlanner(state, change)
		all.tenants = sets.New[string]()
		for tenant := range state.Tree.In[*v1alpha1.Tenant]("") {
			all.tenants.Insert(tenant.Name)
		}
		if len(Reach(state, change)) < len(all.tenants) {
			narrow++
		}
		if got, want := rows(Make(t.Context(), state, change)), rows(all.run(t.Context())); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: got %q, want %q", seed, got, want)
		}
	}
	if narrow < 20 {
		t.Errorf("only %d changes reached less than all", narrow)
	}
}

func TestTheNextPodOfNoControllerLosesOnlyWhatItWasGiven(t *testing.T) {
	tenant := &v1alpha1.Tenant{}
	tenant.Spec.Nodes = v1alpha1.Nodes{Selector: map[string]string{"pool": "a"}, Tolerations: []v1alpha1.Toleration{{Key: "pool"}}}
	running := &corev1.Pod{Spec: corev1.PodSpec{
		NodeName: "node", NodeSelector: map[string]string{"pool": "a", "disk": "ssd"}, Tolerations: []corev1.Toleration{{Key: "pool"}, {Key: "gpu"}},
	}}
	want := corev1.PodSpec{NodeSelector: map[string]string{"disk": "ssd"}, Tolerations: []corev1.Toleration{{Key: "gpu"}}}
	if got := nextPod(running, nil, tree.Path{tenant}).Spec; !reflect.DeepEqual(got, want) || len(running.Spec.NodeSelector) != 2 {
		t.Errorf("got %v of %v", got, running.Spec)
	}
}
