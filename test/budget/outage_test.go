package budget

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cluster"
	h "banyan.dev/banyan/test/harness"
)

// exhaust makes pods until the namespace refuses one.
func (p place) exhaust(t *testing.T) {
	t.Helper()
	for range 1000 {
		if err := p.run(""); err != nil {
			h.Refused(t, err, "exceeded quota")
			return
		}
	}
	t.Fatalf("%s has no limit", p.name)
}

func (p place) holds(t *testing.T) int {
	t.Helper()
	quota, err := p.quota()
	h.Must(t, err)
	return int(quota.Status.Hard.Pods().Value())
}

func TestUnspentRoomIsUsableWithTheManagerKilled(t *testing.T) {
	c := newCompany(t, "pods=20 requests.cpu=100")
	places := c.places(c.root, c.alternating(4)...)
	places[0].fill(t, 12, "")
	c.Settle(t)

	c.KillManager(t)
	// The pods state no requests, so the defaults hold too.
	for _, p := range places {
		p.exhaust(t)
	}
	if count := countPods(t, places...); count != 20 {
		t.Errorf("%d pods under a budget of 20", count)
	}
}

func TestTotalHoldsThroughAFrozenMemberAndARestart(t *testing.T) {
	c := newCompany(t, "pods=30")
	places := c.places(c.root, c.East, c.Hub, c.Hub)
	away, here := places[0], places[1:]
	away.fill(t, 3, "")
	// A second company comes back from a backup, in which the member held less than it does.
	restored := newCompany(t, "pods=10")
	cautious := restored.places(restored.root, c.East, c.Hub)[1]
	c.Settle(t)
	held, heldByCautious := away.holds(t), cautious.holds(t)

	thaw := h.Freeze(t, c.East)
	restart := c.KillManager(t)
	escrow := &v1alpha1.Escrow{Name: restored.root.Name}
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, escrow, func() {
		escrow.Clusters[c.East.Name] = v1alpha1.Holding{ClusterUID: "before-the-restore", Held: quantities("pods=1")}
	}))
	restart()

	// One namespace gets all the room that is in reach, and none of what is not.
	here[0].fill(t, 30-held, "")
	h.Eventually(t, func() error {
		return h.IsRefusal(here[1].run(""), fmt.Sprintf("%d is held in clusters that are out of reach", held))
	})
	c.reports(c.root, corev1.ResourcePods, fmt.Sprintf("30/30 east=%d? hub=%d tightest=%s", held, 30-held, c.root.Name))

	restored.reports(restored.root, corev1.ResourcePods, "1/10 east=1? tightest="+restored.root.Name)
	if cautious.exhaust(t); countPods(t, cautious) != heldByCautious {
		t.Errorf("on a restored record, the hub's part went from %d to %d", heldByCautious, countPods(t, cautious))
	}

	// The member uses what it holds before the manager is back to stop it.
	restart = c.KillManager(t)
	thaw()
	away.exhaust(t)
	restart()
	c.reports(c.root, corev1.ResourcePods, fmt.Sprintf("30/30 east=%d hub=%d tightest=%s", held, 30-held, c.root.Name))
	if count := countPods(t, places...); count != 30 {
		t.Errorf("%d pods under a budget of 30", count)
	}
	cautious.fill(t, 10-heldByCautious, "")
}

func TestLeavingByForceReleasesWhatADeadMemberHeld(t *testing.T) {
	c := newCompany(t, "pods=10")
	places := c.places(c.root, c.East, c.Hub)
	places[0].fill(t, 6, "")
	c.Settle(t)

	thaw := h.Freeze(t, c.East)
	east := &v1alpha1.Cluster{Name: c.East.Name}
	c.Reports(t, east, v1alpha1.ReasonClusterUnreachable)
	if places[1].exhaust(t); countPods(t, places[1]) > 4 {
		t.Fatal("the hub has used what the member holds")
	}
	c.CLI(t, nil).OK("leave", east.Name, "--force")
	places[1].fill(t, 10-countPods(t, places[1]), "")
	places[1].overBudget(t, places[1].pod(""), "10 is in use")

	// One that was given up for dead and joins again is adopted like any other: nothing is evicted.
	thaw()
	h.Must(t, cluster.Join(context.Background(), c.Hub.Client, cluster.Joining{Name: east.Name, Labels: map[string]string{"env": "prod"}, Admin: c.East.Config}))
	c.Ready(t, east)
	c.says(c.root, v1alpha1.ReasonOverBudget, "16 pods of a budget of 10")
}

func TestTheRecordIsRebuiltFromTheMembers(t *testing.T) {
	c := newCompany(t, "pods=10")
	places := c.places(c.root, c.East, c.Hub)
	places[0].fill(t, 7, "")
	c.Settle(t)
	held := places[0].holds(t)

	restart := c.KillManager(t)
	escrow := &v1alpha1.Escrow{Name: c.root.Name}
	h.Must(t, c.Hub.Client.Delete(t.Context(), escrow))
	restart()
	h.Eventually(t, func() error {
		err := h.Read(t.Context(), c.Hub.Client, escrow)
		if got := escrow.Clusters[c.East.Name].Held; err == nil && got.Pods().Value() != int64(held) {
			return fmt.Errorf("the record is %v, and the member holds %d", escrow.Clusters, held)
		}
		return err
	})
	if now := places[0].holds(t); now != held {
		t.Errorf("the member's part went from %d to %d", held, now)
	}
}

func TestWritesAreFewForAChangeAndNoneAtRest(t *testing.T) {
	c := newCompany(t, "pods=160 requests.cpu=160 namespaces=20")
	var places []place
	for range 4 {
		places = append(places, c.places(c.child(c.root, ""), c.alternating(4)...)...)
	}
	p := places[0]
	c.Settle(t)

	writes := c.RecordWrites(t)
	h.Must(t, p.run(""))
	c.reports(c.root, corev1.ResourcePods, "1/160 hub=1 tightest="+c.root.Name)
	c.Settle(t)
	if got := writes(); len(got) != 2 {
		t.Errorf("a pod that fits causes %v, want the status of its two tenants", got)
	}

	writes = c.RecordWrites(t)
	quota, err := p.quota()
	h.Must(t, err)
	h.Must(t, p.run("cpu="+quota.Status.Hard.Name(corev1.ResourceRequestsCPU, "").String()))
	c.Settle(t)
	if got := writes(); len(got) >= len(places) {
		t.Errorf("a pod that needs a loan causes %d writes: %v", len(got), got)
	}

	writes = c.RecordWrites(t)
	c.KillManager(t)()
	if c.Settle(t); len(writes()) > 0 {
		t.Errorf("a restart causes %v", writes())
	}
}
