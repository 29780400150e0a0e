//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"os"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	h "banyan.dev/banyan/test/harness"
)

// most is a request of which the budget has room for one.
const most = cores * 6 / 10

// snapshot returns a function that takes the hub's etcd back to now.
func (w *world) snapshot() (goBack func()) {
	t, copied, etcd := w.t, w.t.TempDir(), fileOf(w.Hub, "etcd")
	w.converges()
	w.Hub.Stop()
	h.Must(t, cmp.Or(os.CopyFS(copied, os.DirFS(etcd)), w.Hub.Start(t.Context())))
	w.restartManager()
	return func() {
		w.Hub.Stop()
		h.Must(t, cmp.Or(os.RemoveAll(etcd), os.CopyFS(etcd, os.DirFS(copied)), w.Hub.Start(t.Context())))
	}
}

// oldSnapshotIsRestored takes etcd back, under a running manager, to before room went from west to east.
// The hub has none of the company's namespaces, whose quotas would go back with it.
func oldSnapshotIsRestored(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet, fleet.East, fleet.West)
	h.Eventually(t, func() error { return w.run(w.West, w.lasting[0], most, client.DryRunAll) })
	goBack := w.snapshot()

	h.Eventually(t, func() error { return w.run(w.East, w.lasting[0], most) })
	leftAlone := w.leftAlone(w.diverge())
	thaw := h.Freeze(t, w.East)
	goBack()
	exited(t, w.Manager)
	w.restartManager()
	leftAlone(w.West)

	w.resume(w.West)
	for _, restart := range []bool{false, true} {
		if restart {
			w.restartManager()
		}
		w.holdsBudgets("cluster east", clusterOf(w.Hub))
		w.Settle(t)
		h.Refused(t, w.run(w.West, w.lasting[0], most), "exceeded quota")
	}
	thaw()
	leftAlone(w.East)
	load := w.load()
	w.resume(w.East)
	w.holdsBudgets("", clusterOf(w.Hub))
	w.ends(load)
}

// hubsQuotasGoBack takes etcd back to before room went from the hub to east, the one member that could tell.
func hubsQuotasGoBack(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet, fleet.Hub, fleet.East)
	h.Eventually(t, func() error { return w.run(w.Hub, w.lasting[0], most, client.DryRunAll) })
	goBack := w.snapshot()
	h.Eventually(t, func() error { return w.run(w.East, w.lasting[0], most) })
	w.converges()

	// The hub's API server puts its old quotas in force by itself.
	w.stopWatching()
	w.Manager.Kill()
	goBack()
	if w.overspent(t.Context()) == nil {
		t.Fatal("the old quotas are within the budget, so this shows little")
	}
	thaw := h.Freeze(t, w.East)
	lease := &coordinationv1.Lease{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.ManagerServiceAccount}
	h.Must(t, h.Edit(t.Context(), w.Hub.Client, lease, func() { lease.Spec.RenewTime = &metav1.MicroTime{Time: time.Now().Add(-time.Hour)} }))
	// The second manager finds a fresh lease.
	for range 2 {
		w.restartManager()
		w.holdsBudgets("cluster east", clusterOf(w.Hub))
		w.Settle(t)
		h.Refused(t, w.run(w.Hub, w.lasting[1], most), "exceeded quota")
	}

	thaw()
	w.Reports(t, clusterOf(w.East), v1alpha1.ReasonPaused, "banyan resume")
	w.Settle(t)
	h.Eventually(t, func() error {
		if all, err := w.quotas(t.Context(), budget.QuotaName); err != nil || all.total() > cores*1000 {
			return cmp.Or(err, fmt.Errorf("the hub has yet to give up its spare room: %s", all))
		}
		return nil
	})
	w.watchBudget()
	h.Refused(t, w.run(w.Hub, w.lasting[0], most), "exceeded quota")

	load := w.load()
	w.resumeWhoeverIsPaused()
	w.holdsBudgets("", clusterOf(w.Hub))
	w.ends(load)
}

// resumeWhoeverIsPaused is for members that may or may not have been written to since a snapshot.
func (w *world) resumeWhoeverIsPaused() {
	for _, member := range w.members() {
		cluster := clusterOf(member)
		if h.Must(w.t, h.Read(w.t.Context(), w.Hub.Client, cluster)); cluster.Status.PausedAt != "" {
			w.resume(member)
		}
	}
}
