//go:build faults

package faults

import (
	"os"
	"path/filepath"
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// A fault needs a fleet in working order, and leaves one.
type fault struct {
	name string
	run  func(*testing.T, *h.Fleet)
}

func inTurn(t *testing.T, members int, faults ...fault) {
	t.Helper()
	fleet := h.New(t, members)
	for _, fault := range faults {
		if !t.Run(fault.name, func(t *testing.T) { fault.run(t, fleet) }) {
			return
		}
	}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	inTurn(t, 1,
		fault{"two managers", twoManagers},
		fault{"a member is frozen", memberIsFrozen},
		fault{"a member is restarted", memberIsRestarted},
		fault{"a credential expires", credentialExpires},
		fault{"the hub is down", hubIsDown},
		fault{"a tenant floods", tenantFloods},
	)
}

// fileOf names one of a cluster's files.
func fileOf(cluster *sandbox.Cluster, name string) string {
	return filepath.Join(filepath.Dir(cluster.AuditLog()), name)
}

// goesOnWithoutEast has the changes reach the hub's own cluster while the member is out of reach, and starts more.
func (w *world) goesOnWithoutEast(load *load, message ...string) *load {
	w.t.Helper()
	w.Reports(w.t, clusterOf(w.East), v1alpha1.ReasonClusterUnreachable, message...)
	load.goesOn(10)
	load.stop()
	w.Reports(w.t, w.root.DeepCopy(), v1alpha1.ReasonClusterUnreachable, w.East.Name)
	h.Eventually(w.t, func() error { return w.CompareNamespaces(w.Hub) })
	return w.load()
}

// ends lets a load run into the recovery.
func (w *world) ends(load *load) {
	w.t.Helper()
	load.goesOn(10)
	load.stop()
	w.converges()
}

func memberIsFrozen(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	load := w.load()
	load.goesOn(10)
	thaw := h.Freeze(t, w.East)
	load = w.goesOnWithoutEast(load)
	thaw()
	w.ends(load)
}

func memberIsRestarted(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	load := w.load()
	load.goesOn(10)
	w.East.Stop()
	h.Must(t, w.East.Start(t.Context()))
	w.ends(load)
}

// credentialExpires gives the member a new signing key, which ends every token that it has issued.
func credentialExpires(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	load := w.load()
	w.East.Stop()
	h.Must(t, os.Remove(fileOf(w.East, "service-accounts.key")))
	h.Must(t, w.East.Start(t.Context()))
	load = w.goesOnWithoutEast(load, "refuses the manager's credential", "banyan join east")
	w.join(w.East)
	w.ends(load)
}

func (w *world) join(member *sandbox.Cluster, flags ...string) {
	w.t.Helper()
	w.CLI(w.t, nil).OK(append([]string{"join", member.Name}, flags...)...)
}

func hubIsDown(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	load := w.load()
	load.goesOn(10)
	w.Hub.Stop()
	w.Manager.Kill()
	h.Must(t, w.StartManager())
	exited(t, w.Manager)

	// The member goes on by itself: with what its namespaces hold, and for those who have access.
	h.Must(t, w.run(w.East, w.lasting[0], 0))
	h.Refused(t, w.run(w.East, w.lasting[0], cores), "exceeded quota")
	h.Refused(t, h.NewUser(t, "stranger").In(w.East).Create(t.Context(), h.Pod(w.lasting[0].Name)))

	h.Must(t, w.Hub.Start(t.Context()))
	w.restartManager()
	w.ends(load)
}
