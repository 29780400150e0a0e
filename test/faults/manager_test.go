//go:build faults

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestLeaderIsKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	w := newWorld(t, h.New(t, 1))
	moments, load := rand.New(rand.NewPCG(*seed, 1)), w.load()
	for range *kills {
		// Most moments go by the manager's writes, so that they are as varied on a slow machine.
		if moments.IntN(4) == 0 {
			<-time.After(time.Duration(moments.Int64N(int64(time.Second))))
		} else {
			writes, enough := w.RecordWrites(t), 1+moments.IntN(40)
			h.Eventually(t, func() error {
				if got := len(writes()); got < enough {
					return fmt.Errorf("the manager has stopped after %d writes", got)
				}
				return nil
			})
		}
		h.Must(t, w.Manager.Err())
		w.Manager.Kill()
		h.Must(t, w.StartManager())
	}
	load.stop()
	t.Logf("%d kills during %d changes", *kills, load.changes.Load())
	w.converges()
}

// twoManagers pauses the leader until another has taken over and changed the fleet, and then wakes it.
func twoManagers(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	leader := func() string {
		var lease coordinationv1.Lease
		h.Must(t, w.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.ManagerServiceAccount}, &lease))
		return *lease.Spec.HolderIdentity
	}
	first, firstName, load := w.Manager, leader(), w.load()
	t.Cleanup(first.Kill)
	h.Must(t, w.StartManager())
	load.goesOn(10)

	h.Must(t, first.Signal(syscall.SIGSTOP))
	h.Eventually(t, func() error {
		if leader() == firstName {
			return fmt.Errorf("%s still holds the lease", firstName)
		}
		return nil
	})
	load.goesOn(15)
	load.stop()
	w.converges()

	// By its own caches, the first would bring back revoked access, move room and take the webhook back.
	writes, successor := w.RecordWrites(t), leader()
	h.Must(t, first.Signal(syscall.SIGCONT))
	exited(t, first)
	if got := writes(); len(got) > 0 || leader() != successor {
		t.Errorf("the old leader wrote %v, and the lease went from %s to %s", got, successor, leader())
	}
	log, err := os.ReadFile(first.Log)
	h.Must(t, err)
	h.Says(t, string(log), "this manager no longer leads")
	w.converges()
}
