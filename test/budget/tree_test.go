package budget

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	h "banyan.dev/banyan/test/harness"
)

func TestEveryAncestorBindsAndStatusSaysWhich(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=10")
	first, second := c.child(c.root, "pods=7"), c.child(c.root, "pods=7")
	below := c.child(first, "")
	h.Refused(t, c.owner.In(c.Hub).Create(t.Context(), tenant("greedy", below, "pods=8")), first.Name, "8 pods", "only 7")
	one, other := c.place(below, c.East), c.place(second, c.Hub)

	one.fill(t, 7, "")
	one.overBudget(t, one.pod(""), fmt.Sprintf("tenant %q has a budget of 7", first.Name), fmt.Sprintf("ask an owner of %q", c.root.Name))
	other.fill(t, 3, "")
	other.overBudget(t, other.pod(""), fmt.Sprintf("tenant %q has a budget of 10, of which 10 is in use", c.root.Name))

	c.reports(c.root, corev1.ResourcePods, "10/10 east=7 hub=3 tightest="+c.root.Name)
	c.reports(below, corev1.ResourcePods, "7 east=7 tightest="+first.Name)
	c.reports(second, corev1.ResourcePods, "3/7 hub=3 tightest="+c.root.Name)
	c.says(c.root, v1alpha1.ReasonWithinBudget, "")
}

func TestBadBudgetsAreRefusedWhenWritten(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "")
	child := c.child(c.root, "")
	for budget, message := range map[string]string{
		`{"requests.cpus": "1"}`:        "no ResourceQuota counts it",
		`{"nvidia.com/gpu": "1"}`:       "requests.nvidia.com/gpu",
		`{"count/deployment.apps": 1}`:  "no such resource",
		`{"pods": "1.5"}`:               "multiple of 1",
		`{"pods": -1}`:                  "from 0 to",
		`{"requests.memory": "4GB"}`:    "should match",
		`{"requests.cpu": "1e-999999"}`: "should match",
	} {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"budget": `+budget+`}}`))
		h.Refused(t, c.owner.In(c.Hub).Patch(t.Context(), child, patch), message)
	}
}

func TestLoweringBelowUseEvictsNothingAndStopsGrowth(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=10")
	team := c.child(c.root, "")
	places := c.places(team, c.Hub, c.East)
	extra := []client.Object{places[0].pod(""), places[0].pod("")}
	h.Create(t, places[0], extra...)
	places[1].fill(t, 2, "")

	c.setBudget(c.root, "pods=3")
	for _, p := range places {
		p.overBudget(t, p.pod(""), "budget of 3, of which 4 is in use")
		if held := p.holds(t); held != 0 {
			t.Errorf("the tenant is Ready, and a quota still admits %d pods", held)
		}
	}
	c.says(c.root, v1alpha1.ReasonOverBudget, "4 pods of a budget of 3")
	c.says(team, v1alpha1.ReasonAncestorOverBudget, c.root.Name)
	if count := countPods(t, places...); count != 4 {
		t.Errorf("%d of 4 pods are left", count)
	}

	for _, pod := range extra {
		h.Must(t, places[0].Delete(t.Context(), pod))
	}
	places[1].fill(t, 1, "")
	c.says(c.root, v1alpha1.ReasonWithinBudget, "")

	c.setBudget(c.root, "")
	h.Gone(t, c.East.Client, &corev1.ResourceQuota{Namespace: places[1].name, Name: budget.QuotaName})
	h.Gone(t, c.Hub.Client, &v1alpha1.Escrow{Name: team.Name})
	places[1].fill(t, 5, "")
	c.reports(team, corev1.ResourcePods, "")
}

func TestUseMovesWithASubtreeAndWithANamespace(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "")
	from, to := c.child(c.root, "pods=6"), c.child(c.root, "pods=4")
	team := c.child(from, "")
	moving, staying, waiting := c.place(team, c.East), c.place(from, c.Hub), c.place(to, c.Hub)
	moving.fill(t, 3, "")
	waiting.fill(t, 2, "")

	h.Must(t, h.Edit(t.Context(), c.owner.In(c.Hub), team, func() { team.Spec.Parent = to.Name }))
	c.Ready(t, team)
	moving.overBudget(t, moving.pod(""), to.Name, "5 is in use")
	waiting.overBudget(t, waiting.pod(""), to.Name, "5 is in use")
	c.says(to, v1alpha1.ReasonOverBudget, "5 pods of a budget of 4")
	c.reports(from, corev1.ResourcePods, "0/6 tightest="+from.Name)
	staying.fill(t, 6, "")

	direct := h.Namespace(to, "direct")
	c.setBudget(to, "pods=6")
	h.Create(t, c.owner.In(c.East), direct)
	c.enter(c.East, direct.Name).fill(t, 1, "")
	h.Must(t, h.Edit(t.Context(), c.East.Client, direct, func() { direct.Labels[v1alpha1.TenantLabel] = from.Name }))
	c.reports(from, corev1.ResourcePods, "7/6 east=1 hub=6 tightest="+from.Name)
	c.reports(to, corev1.ResourcePods, "5/6 east=3 hub=2 tightest="+to.Name)
}

func TestRoomIsMadeBeforeAMoveIsStored(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "")
	from, to := c.child(c.root, "pods=50"), c.child(c.root, "pods=10")
	team := c.child(from, "")
	moving, waiting := c.place(team, c.Hub), c.place(to, c.Hub)
	moving.fill(t, 3, "")
	atRest(t, corev1.ResourcePods, 60, moving, waiting)

	h.Must(t, h.Edit(t.Context(), c.owner.In(c.Hub), team, func() { team.Spec.Parent = to.Name }))
	// The hub's Tenants and quotas are in one store, so its quotas can be read as they were at the instant of the move.
	var held int64
	for _, p := range []place{moving, waiting} {
		var quotas corev1.ResourceQuotaList
		h.Must(t, c.Hub.Client.List(t.Context(), &quotas, &client.ListOptions{
			Namespace: p.name, Raw: &metav1.ListOptions{ResourceVersion: team.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact},
		}))
		held += max(quotas.Items[0].Spec.Hard.Pods().Value(), quotas.Items[0].Status.Hard.Pods().Value())
	}
	if held > 10 {
		t.Errorf("%d pods were held of a budget of 10", held)
	}
	moving.fill(t, 7, "")
}

func TestAdoptingABusyNamespaceFirstOnlyWarns(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=3 requests.cpu=10")
	neighbour := c.place(c.root, c.Hub)
	namespace := h.Namespace(nil, "legacy")
	h.Create(t, c.East.Client, namespace)
	place{c.East.Client, c.East, namespace.Name}.fill(t, 3, "")

	h.Must(t, h.Edit(t.Context(), c.East.Client, namespace, func() {
		namespace.Labels[v1alpha1.TenantLabel], namespace.Labels[v1alpha1.EnforceLabel] = c.root.Name, v1alpha1.EnforceWarn
	}))
	legacy := c.enter(c.East, namespace.Name)
	pod := legacy.pod("")
	if h.Create(t, legacy, pod); len(pod.Spec.Containers[0].Resources.Requests) > 0 {
		t.Errorf("a pod was changed: %v", pod.Spec.Containers[0].Resources)
	}

	h.Must(t, h.Edit(t.Context(), c.East.Client, namespace, func() { delete(namespace.Labels, v1alpha1.EnforceLabel) }))
	c.says(c.root, v1alpha1.ReasonOverBudget, "4 pods of a budget of 3")
	atRest(t, corev1.ResourcePods, 0, legacy, neighbour)
	h.Refused(t, legacy.run(""), "exceeded quota")
	h.Refused(t, neighbour.run(""), "exceeded quota")
	if count := countPods(t, legacy); count != 4 {
		t.Errorf("%d of 4 pods are left", count)
	}

	h.Must(t, h.Edit(t.Context(), c.East.Client, namespace, func() { delete(namespace.Labels, v1alpha1.TenantLabel) }))
	h.Gone(t, c.East.Client, &corev1.ResourceQuota{Namespace: namespace.Name, Name: budget.QuotaName})
	neighbour.fill(t, 3, "")
}

func TestAReserveIsNeverLent(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "requests.cpu=20")
	kept := h.Space(c.root, "kept")
	kept.Spec.Reserve = amounts("requests.cpu=11")
	h.Refused(t, c.owner.In(c.Hub).Create(t.Context(), kept), "comes to 22 requests.cpu", "budget of 20")
	kept.Spec.Reserve = amounts("cpu=4")
	h.Create(t, c.owner.In(c.Hub), kept)
	c.Ready(t, kept)

	other := c.place(c.root, c.East)
	other.overBudget(t, other.pod("cpu=13"), "8 is reserved by Spaces")
	other.fill(t, 1, "cpu=12")
	h.Must(t, c.enter(c.Hub, kept.Name).run("cpu=4"))
	h.Must(t, c.enter(c.East, kept.Name).run("cpu=4"))
}

func TestNamespacesPastTheBudget(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "namespaces=3")
	team := c.child(c.root, "")
	everywhere := h.Space(team, "everywhere")
	h.Create(t, c.owner.In(c.Hub), everywhere)
	h.Refused(t, c.owner.In(c.Hub).Create(t.Context(), h.Space(team, "second")), c.root.Name, "budget of 3 namespaces", "already has 2", "would add 2")
	third := h.Namespace(team, "third")
	h.Create(t, c.owner.In(c.East), third)
	c.enter(c.East, third.Name).fill(t, 1, "")
	h.Refused(t, c.owner.In(c.East).Create(t.Context(), h.Namespace(team, "fourth")), c.root.Name, "already has 3")

	// Labelling is one way past the door; a cluster that cannot reach the manager is another.
	slipped := h.Namespace(nil, "slipped")
	h.Create(t, c.Hub.Client, slipped)
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, slipped, func() { slipped.Labels[v1alpha1.TenantLabel] = team.Name }))
	closed := c.enter(c.Hub, slipped.Name)
	h.Eventually(t, func() error { return h.IsRefusal(closed.run(""), "is closed", "budget of 3 namespaces") })
	c.says(c.root, v1alpha1.ReasonOverBudget, "4 namespaces of a budget of 3")

	h.Must(t, c.owner.In(c.East).Delete(t.Context(), third))
	closed.fill(t, 1, "")
	c.reports(c.root, v1alpha1.ResourceNamespaces, "3/3 east=1 hub=2 tightest="+c.root.Name)
}

func TestContainersGetDefaults(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "requests.cpu=10 limits.memory=10Gi")
	team := tenant("team", c.root, "")
	team.Spec.ContainerDefaults.Requests = amounts("cpu=250m")
	own := h.Space(team, "own", c.East.Name)
	own.Spec.ContainerDefaults.Limits = amounts("memory=64Mi")
	h.Create(t, c.owner.In(c.Hub), team, own)
	c.Ready(t, own)

	for want, p := range map[string]place{
		"100m 128Mi 512Mi": c.place(c.root, c.East),
		"250m 128Mi 512Mi": c.place(team, c.East),
		"250m 64Mi 64Mi":   c.enter(c.East, own.Name),
	} {
		pod := p.pod("")
		h.Create(t, p, pod)
		resources := pod.Spec.Containers[0].Resources
		if got := strings.TrimSpace(fmt.Sprintln(resources.Requests.Cpu(), resources.Requests.Memory(), resources.Limits.Memory())); got != want {
			t.Errorf("got cpu, memory and its limit %s, want %s", got, want)
		}
	}
}
