//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

func TestHubLosesItsMemory(t *testing.T) {
	t.Parallel()
	inTurn(t, 2,
		fault{"an old snapshot with a member out of reach", oldSnapshotIsRestored},
		fault{"an old snapshot with the hub's own quotas", hubsQuotasGoBack},
		fault{"an empty hub and then a backup", hubIsLostAndRestored},
		fault{"all CRDs are installed again", crdsAreReinstalled},
		fault{"only the Tenant CRD is installed again", tenantCRDIsReinstalled},
		fault{"only the Guardrail CRD is installed again", guardrailCRDIsReinstalled},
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

// holdsBudgets waits until the company's root says that it waits for these clusters, or for none, and these others do too.
func (w *world) holdsBudgets(clusters string, others ...v1alpha1.Reporter) {
	w.t.Helper()
	for _, object := range append(others, w.root.DeepCopy()) {
		h.Eventually(w.t, func() error {
			err := h.Read(w.t.Context(), w.Hub.Client, object)
			held := meta.FindStatusCondition(object.CommonStatus().Conditions, restore.ConditionBudgetsHeld)
			if (held == nil) != (clusters == "") || (held != nil && !strings.Contains(held.Message, clusters+";")) {
				return fmt.Errorf("want %s to hold budgets for %q, got %v", object.GetName(), clusters, held)
			}
			return err
		})
	}
}

// tryToCreate returns the objects that failed, and the first failure. One that is there already stays as it is.
func (w *world) tryToCreate(objects []client.Object) (left []client.Object, failure error) {
	for _, object := range objects {
		if err := client.IgnoreAlreadyExists(w.Hub.Client.Create(w.t.Context(), copyOf(object))); err != nil {
			left, failure = append(left, object), cmp.Or(failure, err)
		}
	}
	return left, failure
}

func (w *world) shuffled(objects []client.Object) []client.Object {
	objects = slices.Clone(objects)
	w.random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	return objects
}

// putBack creates objects in a random order. One that fails comes again later.
func (w *world) putBack(objects []client.Object) {
	w.t.Helper()
	objects = w.shuffled(objects)
	h.Eventually(w.t, func() (failure error) {
		objects, failure = w.tryToCreate(objects)
		return failure
	})
}
