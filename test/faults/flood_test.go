//go:build faults

package faults

import (
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	h "banyan.dev/banyan/test/harness"
)

// The flood is ten times what the manager does at once, since what has begun takes no turns.
const floodOfSpaces, floodOfTenants = 320, 8

// tenantFloods has a neighbour ask last, behind a flood that is spread over many children.
// All is stored while the manager is paused, so the order does not depend on who is faster.
func tenantFloods(t *testing.T, f *h.Fleet) {
	// On a busy machine the pause can outlast the default lease, and a manager that wakes without one exits.
	f.Manager.Kill()
	h.Must(t, f.StartManager("--lease-duration=5m"))
	h.Must(t, f.AwaitWebhook(t.Context()))
	w := newWorld(t, f, f.East)
	noisy, quiet := h.Tenant("noisy", w.root), w.Tenants[1]
	children := []*v1alpha1.Tenant{noisy}
	for range floodOfTenants {
		children = append(children, h.Tenant("noisy", noisy))
	}
	for _, tenant := range children {
		w.Tenants = append(w.Tenants, tenant)
		h.Must(t, w.create(tenant))
	}
	leaver := h.Grant(quiet, "view", h.Group("leavers"))
	w.Setup(t, leaver)
	w.converges()

	writes := w.RecordWrites(t)
	h.Must(t, w.Manager.Signal(syscall.SIGSTOP))
	ask := func(tenant *v1alpha1.Tenant) *v1alpha1.Space {
		space := w.newSpace(tenant)
		space.Annotations, space.Spec.DeletionPolicy = forced(), v1alpha1.DeletionRetain
		w.passing = append(w.passing, space)
		return space.DeepCopy()
	}
	var flood errgroup.Group
	flood.SetLimit(floodOfTenants)
	for i := range floodOfSpaces {
		space := ask(children[i%len(children)])
		flood.Go(func() error { return w.Hub.Client.Create(t.Context(), space) })
	}
	h.Must(t, flood.Wait())
	wanted := ask(quiet)
	h.Create(t, w.Hub.Client, wanted)
	h.Must(t, w.Hub.Client.Delete(t.Context(), leaver))
	h.Must(t, w.Manager.Signal(syscall.SIGCONT))
	w.converges()

	var spaces v1alpha1.SpaceList
	h.Must(t, w.Hub.Client.List(t.Context(), &spaces))
	h.Must(t, w.Hub.Client.Get(t.Context(), client.ObjectKeyFromObject(wanted), wanted))
	readyFirst := len(slices.DeleteFunc(spaces.Items, func(space v1alpha1.Space) bool {
		return space.Annotations[v1alpha1.ForceAnnotation] == "" || !fleet.Newer(wanted.ResourceVersion, space.ResourceVersion)
	}))
	inEast := slices.DeleteFunc(writes(), func(write h.Write) bool { return write.Cluster != w.East.Name })
	revocation := slices.IndexFunc(inEast, func(write h.Write) bool { return write.Verb == "delete" && write.Name == "banyan:view" })
	if revocation < 0 {
		t.Fatal("the revocation is not among the manager's writes")
	}
	madeFirst := len(slices.DeleteFunc(inEast[:revocation], func(write h.Write) bool { return write.Verb != "create" || write.Resource != "namespaces" }))
	t.Logf("of %d Spaces that were asked for earlier, %d were Ready before the neighbour's, and %d were made before its revocation", floodOfSpaces, readyFirst, madeFirst)
	if max(readyFirst, madeFirst) > floodOfSpaces/2 {
		t.Error("the neighbour has waited for most of the flood")
	}
}
