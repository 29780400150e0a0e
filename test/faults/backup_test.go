//go:build faults

package faults

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/webhook"
	h "banyan.dev/banyan/test/harness"
)

var shuffles = flag.Int("shuffles", 2, "how often a backup is restored in a random order")

// backUp returns the hub's objects as Velero restores them: with no status, UID or age, and nothing that is generated.
func (w *world) backUp() (backup []client.Object) {
	w.t.Helper()
	stored, err := labels.Parse("!" + v1alpha1.GeneratedLabel)
	h.Must(w.t, err)
	for apiVersion, kinds := range map[string]string{"v1": "Namespace Secret ConfigMap Pod", "banyan.dev/v1alpha1": "Cluster Tenant Grant Space Escrow"} {
		for kind := range strings.FieldsSeq(kinds) {
			var list unstructured.UnstructuredList
			list.SetAPIVersion(apiVersion)
			list.SetKind(kind + "List")
			h.Must(w.t, w.Hub.Client.List(w.t.Context(), &list, client.MatchingLabelsSelector{Selector: stored}))
			for _, object := range list.Items {
				if object.GetDeletionTimestamp() != nil || object.GetName() == "kube-root-ca.crt" || strings.HasPrefix(object.GetNamespace(), "kube-") {
					continue
				}
				for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "ownerReferences", "managedFields"} {
					unstructured.RemoveNestedField(object.Object, "metadata", field)
				}
				unstructured.RemoveNestedField(object.Object, "status")
				object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{webhook.RestoredLabel: "test"}))
				backup = append(backup, &object)
			}
		}
	}
	slices.SortFunc(backup, func(a, b client.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return backup
}

// sortOf is an object's kind, but for those that an order tells apart from the rest of theirs.
func sortOf(object client.Object) string {
	switch kind := object.GetObjectKind().GroupVersionKind().Kind; {
	case object.GetName() == restore.RosterName:
		return "roster"
	case kind == "Namespace" && strings.HasPrefix(object.GetName(), v1alpha1.HomePrefix):
		return "home"
	default:
		return kind
	}
}

// An order cuts a backup into stages. The manager does all that it will with one before it gets the next.
type order struct {
	name   string
	stages func(w *world, backup []client.Object) [][]client.Object
}

// bySort takes stages that list sorts of objects. What they leave out never comes.
func bySort(stages ...string) func(*world, []client.Object) [][]client.Object {
	return func(w *world, backup []client.Object) (cut [][]client.Object) {
		for _, sorts := range stages {
			cut = append(cut, slices.DeleteFunc(w.shuffled(backup), func(object client.Object) bool { return !slices.Contains(strings.Fields(sorts), sortOf(object)) }))
		}
		return cut
	}
}

func atRandom(w *world, backup []client.Object) [][]client.Object {
	return slices.Collect(slices.Chunk(w.shuffled(backup), len(backup)/5+1))
}

func hubIsLostAndRestored(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	// The door would refuse this child as a new one, and a Grant's age says whose ServiceAccount it means.
	outgrown, other := h.Tenant("outgrown", nil), h.Tenant("other", nil)
	child, tools := h.Tenant("child", outgrown), h.Space(other, "tools", w.East.Name)
	child.Spec.Budget = v1alpha1.AmountsOf(cpu(2))
	w.Setup(t, outgrown, child, other, tools)
	robot := h.Grant(outgrown, "view", v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Cluster: w.East.Name, Namespace: tools.Name, Name: "robot"})
	h.Must(t, h.Edit(t.Context(), w.Hub.Client, outgrown, func() { outgrown.Spec.Budget = v1alpha1.AmountsOf(cpu(1)) }))
	w.Setup(t, robot)
	w.ends(w.load())

	orders := []order{
		{"the hub's workloads first, members last and no roster", bySort("Namespace home Pod", "Tenant Space Grant Escrow ConfigMap", "Secret", "Cluster")},
		{"Clusters and Grants first, then workloads, credentials and the roster", bySort("Cluster Grant home", "Tenant Escrow", "Space", "Namespace Pod", "Secret ConfigMap", "roster")},
		{"a member joined again, then Grants before their homes", func(w *world, backup []client.Object) [][]client.Object {
			w.join(w.East, "--wait=false", "--labels", "env=prod")
			return bySort("Grant Space", "Tenant", "Secret Cluster", "home Namespace Pod ConfigMap Escrow roster")(w, backup)
		}},
	}
	for i := range *shuffles {
		orders = append(orders, order{fmt.Sprint("shuffle ", i+1), atRandom})
	}
	for _, order := range orders {
		t.Log(order.name)
		w.loseAndRestore(order)
		if w.Ready(t, child, tools, robot); t.Failed() {
			return
		}
	}
}

func (w *world) loseAndRestore(order order) {
	t, backup := w.t, w.backUp()
	latest := w.diverge()
	w.Manager.Kill()
	h.Must(t, cmp.Or(w.Hub.Erase(), w.Hub.Start(t.Context()), w.Install(t.Context())))
	// They went with the hub.
	delete(w.workloads, w.Hub)
	leftAlone := w.leftAlone(latest)
	h.Must(t, w.StartManager())
	w.Ready(t, clusterOf(w.Hub))

	// An object that cannot be stored yet, as one without its namespace, is tried again with each later stage.
	var left []client.Object
	for _, stage := range order.stages(w, backup) {
		left, _ = w.tryToCreate(slices.Concat(stage, left))
		left, _ = w.tryToCreate(left)
		w.Settle(t)
		w.hubLendsNothing()
		w.hubBindsNobody()
	}
	isPod := func(object client.Object) bool { return sortOf(object) == "Pod" }
	w.putBack(slices.DeleteFunc(slices.Clone(left), isPod))
	w.holdsBudgets("clusters east and west")
	w.unresumed.Store(true)
	load := w.load(w.accessChanges()...)
	load.goesOn(10)
	leftAlone(w.members()...)

	w.hubBindsNobody()
	w.Reports(t, w.bossGrant.DeepCopy(), v1alpha1.ReasonPaused, "banyan resume hub")
	h.Says(t, w.CLI(t, nil).Exits(cli.ExitFine, "resume", w.Hub.Name, "--dry-run").Stderr, w.boss.Name)
	w.resume(w.Clusters...)
	w.unresumed.Store(false)
	w.holdsBudgets("", clusterOf(w.Hub))
	// Pods that came after their budget have waited for room.
	w.putBack(left)
	w.ends(load)
	for _, object := range backup {
		if isPod(object) {
			pod := &corev1.Pod{Namespace: object.GetNamespace(), Name: object.GetName()}
			h.Must(t, h.Read(t.Context(), w.Hub.Client, pod))
			w.workloads[w.Hub] = append(w.workloads[w.Hub], pod)
		}
	}
}

// hubLendsNothing asks as an admin, whom only a quota can stop, as soon as a namespace is back under its budget.
func (w *world) hubLendsNothing() {
	w.t.Helper()
	quota := &corev1.ResourceQuota{Namespace: w.lasting[0].Name, Name: budget.QuotaName}
	if err := h.Read(w.t.Context(), w.Hub.Client, quota); err != nil {
		h.Must(w.t, client.IgnoreNotFound(err))
		return
	}
	h.Eventually(w.t, func() error {
		err := w.Hub.Client.Create(w.t.Context(), podOf(w.lasting[0], cores/2), client.DryRunAll)
		if err == nil {
			w.t.Fatal("the hub lends what its members hold")
		}
		return h.IsRefusal(err, "exceeded quota")
	})
}

// hubBindsNobody looks at all that the manager has bound on the hub, since any Grant of the backup may have been revoked.
func (w *world) hubBindsNobody() {
	w.t.Helper()
	var inNamespaces rbacv1.RoleBindingList
	var wide rbacv1.ClusterRoleBindingList
	for _, list := range []client.ObjectList{&inNamespaces, &wide} {
		h.Must(w.t, w.Hub.Client.List(w.t.Context(), list, client.HasLabels{v1alpha1.GeneratedLabel}))
	}
	for _, binding := range inNamespaces.Items {
		wide.Items = append(wide.Items, rbacv1.ClusterRoleBinding{ObjectMeta: binding.ObjectMeta, Subjects: binding.Subjects})
	}
	for _, binding := range wide.Items {
		if slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return subject.Namespace != v1alpha1.SystemNamespace }) {
			w.t.Fatalf("before its resume the hub has %s/%s for %v", binding.Namespace, binding.Name, binding.Subjects)
		}
	}
}
