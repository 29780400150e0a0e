//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/webhook"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

func TestHubLosesItsMemory(t *testing.T) {
	t.Parallel()
	inTurn(t, 2,
		fault{"an old snapshot with a member out of reach", oldSnapshotIsRestored},
		fault{"an empty hub and then a backup", hubIsLostAndRestored},
		fault{"all CRDs are installed again", crdsAreReinstalled},
		fault{"only the Tenant CRD is installed again", tenantCRDIsReinstalled},
	)
}

func (w *world) members() []*sandbox.Cluster { return w.Clusters[1:] }

// diverge changes access after a backup. It returns the model as the members have it then, and goes back to the backup's.
func (w *world) diverge() *h.Model {
	w.t.Helper()
	var inBackup []*v1alpha1.Grant
	for _, grant := range w.Grants {
		inBackup = append(inBackup, grant.DeepCopy())
	}
	load := w.load(w.accessChanges()...)
	load.goesOn(10)
	load.stop()
	for _, grant := range w.Grants {
		h.Must(w.t, w.Hub.Client.Delete(w.t.Context(), grant.DeepCopy()))
	}
	w.Grants = nil
	h.Must(w.t, w.grant(h.Grant(w.root, "view", w.Users[0].Subject())))
	w.converges()

	latest := *w.Model
	w.Grants = inBackup
	if w.CompareNamespaces(w.members()...) == nil {
		w.t.Fatal("with this seed the backup is as good as new, so it shows little")
	}
	return &latest
}

// leftAlone returns a check that the members are paused, have not been written to since this call, and still follow a model.
func (w *world) leftAlone(model *h.Model) func(members ...*sandbox.Cluster) {
	writes := w.RecordWrites(w.t)
	return func(members ...*sandbox.Cluster) {
		w.t.Helper()
		for _, member := range members {
			w.Reports(w.t, clusterOf(member), v1alpha1.ReasonPaused, "banyan resume "+member.Name)
			if got := slices.DeleteFunc(writes(), func(write h.Write) bool { return write.Cluster != member.Name }); len(got) > 0 {
				w.t.Errorf("a paused member got %v", got)
			}
		}
		h.Must(w.t, model.CompareNamespaces(members...))
	}
}

func (w *world) resume(members ...*sandbox.Cluster) {
	w.t.Helper()
	for _, member := range members {
		w.CLI(w.t, nil).OK("resume", member.Name)
	}
}

// holdsBudgets waits until the hub says that it waits for these clusters, or for none.
func (w *world) holdsBudgets(clusters string) {
	w.t.Helper()
	h.Eventually(w.t, func() error {
		own := clusterOf(w.Hub)
		err := h.Read(w.t.Context(), w.Hub.Client, own)
		held := meta.FindStatusCondition(own.Status.Conditions, restore.ConditionBudgetsHeld)
		if (held == nil) != (clusters == "") || (held != nil && !strings.Contains(held.Message, clusters+";")) {
			return fmt.Errorf("want budgets held for %q, got %v", clusters, held)
		}
		return err
	})
}

// oldSnapshotIsRestored takes etcd back, under a running manager, to before room went from west to east.
// The hub has none of the company's namespaces, whose quotas would go back with it.
func oldSnapshotIsRestored(t *testing.T, fleet *h.Fleet) {
	const most = cores * 6 / 10
	w := newWorld(t, fleet, fleet.East, fleet.West)
	h.Eventually(t, func() error { return w.run(w.West, w.lasting[0], most, client.DryRunAll) })
	w.converges()
	snapshot, etcd := t.TempDir(), fileOf(w.Hub, "etcd")
	w.Hub.Stop()
	h.Must(t, os.CopyFS(snapshot, os.DirFS(etcd)))
	h.Must(t, w.Hub.Start(t.Context()))
	w.restartManager()

	h.Eventually(t, func() error { return w.run(w.East, w.lasting[0], most) })
	leftAlone := w.leftAlone(w.diverge())
	thaw := h.Freeze(t, w.East)
	w.Hub.Stop()
	h.Must(t, cmp.Or(os.RemoveAll(etcd), os.CopyFS(etcd, os.DirFS(snapshot)), w.Hub.Start(t.Context())))
	exited(t, w.Manager)
	w.restartManager()
	leftAlone(w.West)

	w.resume(w.West)
	for _, restart := range []bool{false, true} {
		if restart {
			w.restartManager()
		}
		w.holdsBudgets("cluster east")
		w.Settle(t)
		h.Refused(t, w.run(w.West, w.lasting[0], most), "exceeded quota")
	}
	thaw()
	leftAlone(w.East)
	load := w.load()
	w.resume(w.East)
	w.holdsBudgets("")
	w.ends(load)
}

// backUp returns the hub's objects as Velero restores them: with no status, UID or age, and nothing that is generated.
func (w *world) backUp() (backup []client.Object) {
	w.t.Helper()
	stored, err := labels.Parse("!" + v1alpha1.GeneratedLabel)
	h.Must(w.t, err)
	for apiVersion, kinds := range map[string]string{"v1": "Namespace Secret ConfigMap", "banyan.dev/v1alpha1": "Cluster Tenant Grant Space Escrow"} {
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

// putBack creates objects in a random order. One that is there already stays, and one that fails comes again later.
func (w *world) putBack(objects []client.Object) {
	w.t.Helper()
	w.random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	h.Eventually(w.t, func() (failure error) {
		objects = slices.DeleteFunc(objects, func(object client.Object) bool {
			err := client.IgnoreAlreadyExists(w.Hub.Client.Create(w.t.Context(), copyOf(object)))
			failure = cmp.Or(failure, err)
			return err == nil
		})
		return failure
	})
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
	backup := w.backUp()
	latest := w.diverge()

	w.Manager.Kill()
	h.Must(t, cmp.Or(w.Hub.Erase(), w.Hub.Start(t.Context()), w.Install(t.Context())))
	// They went with the hub.
	delete(w.workloads, w.Hub)
	leftAlone, stopRequests := w.leftAlone(latest), w.requests()
	h.Must(t, w.StartManager())
	w.Ready(t, clusterOf(w.Hub))
	w.join(w.East, "--wait=false", "--labels", "env=prod")
	leftAlone(w.East)

	// The roster is first, since Velero brings ConfigMaps before custom resources. The Space is last, to be younger than the Grant.
	for _, stage := range []func(client.Object) bool{
		func(object client.Object) bool { return object.GetName() == restore.RosterName },
		func(object client.Object) bool { return object.GetName() != tools.Name },
	} {
		w.putBack(slices.DeleteFunc(slices.Clone(backup), func(object client.Object) bool { return !stage(object) }))
	}
	w.holdsBudgets("clusters east and west")
	stopRequests()
	load := w.load(w.accessChanges()...)
	load.goesOn(10)
	w.putBack(slices.DeleteFunc(backup, func(object client.Object) bool { return object.GetName() != tools.Name }))
	leftAlone(w.members()...)

	w.resume(w.members()...)
	w.holdsBudgets("")
	w.ends(load)
	w.Ready(t, child, tools, robot)
}

// deleteCRDs returns when they are gone, one after the other.
func (w *world) deleteCRDs(names ...string) {
	w.t.Helper()
	for _, name := range names {
		crd := hub.CRDMetadata()
		crd.Name = name
		h.Must(w.t, client.IgnoreNotFound(w.Hub.Client.Delete(w.t.Context(), crd)))
		h.Gone(w.t, w.Hub.Client, crd)
	}
}

func crdsAreReinstalled(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	w.ends(w.load())
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.lasting[0].Name, Name: "data"},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: cpu(1)[corev1.ResourceRequestsCPU]}},
		},
	}
	h.Create(t, w.boss.In(w.Hub), claim)
	objects := w.objects()
	for _, member := range w.members() {
		stored := clusterOf(member)
		h.Must(t, h.Read(t.Context(), w.Hub.Client, stored))
		objects = append(objects, &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: stored.Name, Labels: stored.Labels}, Spec: stored.Spec})
	}
	installed, err := manifests.Hub()
	h.Must(t, err)

	// The Clusters go last, which leaves the manager the longest to take the rest for deliberate deletions.
	leftAlone := w.leftAlone(w.Model)
	w.deleteCRDs("grants.banyan.dev")
	w.Reports(t, clusterOf(w.East), v1alpha1.ReasonPaused, "CRD grants.banyan.dev is gone")
	w.Reports(t, clusterOf(w.West), v1alpha1.ReasonPaused)
	stopRequests := w.requests()
	for _, object := range slices.Backward(installed) {
		if object.GetKind() == "CustomResourceDefinition" && object.GetName() != "clusters.banyan.dev" {
			w.deleteCRDs(object.GetName())
		}
	}
	w.deleteCRDs("clusters.banyan.dev")
	h.Must(t, w.Install(t.Context()))
	w.putBack(objects)
	leftAlone(w.members()...)
	stopRequests()

	load := w.load()
	w.resume(w.members()...)
	w.ends(load)
	if uid := claim.UID; h.Read(t.Context(), w.Hub.Client, claim) != nil || claim.UID != uid || claim.DeletionTimestamp != nil {
		t.Error("the volume is lost")
	}
}

// tenantCRDIsReinstalled needs no resumption. While the root is back and its teams are not, they hold their part of its budget.
func tenantCRDIsReinstalled(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	w.converges()
	objects := w.objects()
	w.deleteCRDs("tenants.banyan.dev")
	h.Must(t, w.Install(t.Context()))
	w.putBack([]client.Object{w.root})
	early := w.newSpace(w.root)
	w.passing = append(w.passing, early)
	// The manager's watch of Tenants may still be backing off.
	h.Eventually(t, func() error { return w.Hub.Client.Create(t.Context(), early.DeepCopy(), client.DryRunAll) })
	w.Setup(t, early.DeepCopy())
	h.Eventually(t, func() error { return w.run(w.East, early, 0, client.DryRunAll) })
	h.Refused(t, w.run(w.East, early, cores/2), "exceeded quota")

	w.putBack(objects)
	h.Eventually(t, func() error { return w.run(w.East, early, cores/2, client.DryRunAll) })
	w.ends(w.load())
}
