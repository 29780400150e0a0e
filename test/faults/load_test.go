//go:build faults

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const (
	changeInterval  = 150 * time.Millisecond
	requestInterval = 400 * time.Millisecond
	attemptTimeout  = 10 * time.Second
	// longestOutage is how long one change is tried.
	longestOutage = 3 * time.Minute

	maxTenants, maxGrants, maxPassing, maxWorkloads = 6, 8, 2, 12
)

// repeat calls a function in the background until it fails, the test ends or the function returned is called.
func repeat(t *testing.T, interval time.Duration, call func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := call(ctx); err != nil && t.Context().Err() == nil {
				t.Error(err)
				cancel()
			}
		}, interval)
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// A load is tenants at work. Nothing else may read the model while there is one.
type load struct {
	t       *testing.T
	changes atomic.Int64
	stop    func()
}

// load makes these changes to the tree at random, or all kinds, while the boss asks for room.
func (w *world) load(changes ...func() error) *load {
	if len(changes) == 0 {
		changes = append(w.accessChanges(), w.addTenant, w.move, w.addOrRemoveSpace)
	}
	l := &load{t: w.t}
	stopRequests := w.requests()
	stopChanges := repeat(w.t, changeInterval, func(context.Context) error {
		defer l.changes.Add(1)
		return h.Pick(w.random, changes)()
	})
	l.stop = func() {
		stopRequests()
		stopChanges()
	}
	return l
}

// goesOn returns after this many more changes.
func (l *load) goesOn(changes int64) {
	l.t.Helper()
	until := l.changes.Load() + changes
	h.Eventually(l.t, func() error {
		if left := until - l.changes.Load(); left > 0 {
			return fmt.Errorf("%d changes have yet to be stored", left)
		}
		return nil
	})
}

// requests keeps room on the move with dry runs of large pods, which are lent to and use nothing, and adds a few real ones.
func (w *world) requests() (stop func()) {
	random := rand.New(rand.NewPCG(*seed, w.random.Uint64()))
	return repeat(w.t, requestInterval, func(context.Context) error {
		site, space := h.Pick(random, w.sites), h.Pick(random, w.lasting)
		w.mu.Lock()
		few := len(w.workloads[site]) < maxWorkloads/len(w.sites)
		w.mu.Unlock()
		// Either may well be refused, or go unanswered.
		if few && random.IntN(4) == 0 {
			_ = w.run(site, space, 1)
		} else {
			_ = w.run(site, space, cores/2, client.DryRunAll)
		}
		return nil
	})
}

// store tries a write until the hub has taken it, as the boss or as a platform admin.
// Grants are forced, so that an admin's changes to them go on while no manager answers.
func (w *world) store(write func(context.Context, client.Client) error) (failure error) {
	c := h.Pick(w.random, []client.Client{w.boss.In(w.Hub), w.admins[w.Hub]})
	if w.unresumed.Load() {
		c = w.admins[w.Hub]
	}
	_ = wait.PollUntilContextTimeout(w.t.Context(), changeInterval, longestOutage, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		failure = write(ctx, c)
		return failure == nil, nil
	})
	return failure
}

func copyOf(object client.Object) client.Object { return object.DeepCopyObject().(client.Object) }

func (w *world) create(object client.Object) error {
	return w.store(func(ctx context.Context, c client.Client) error {
		if err := c.Create(ctx, copyOf(object)); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return h.Read(ctx, w.admins[w.Hub], copyOf(object))
	})
}

func (w *world) setSpec(object client.Object, field, value string) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {%q: %q}}`, field, value))
	return w.store(func(ctx context.Context, c client.Client) error { return c.Patch(ctx, copyOf(object), patch) })
}

func (w *world) accessChanges() []func() error {
	return []func() error{w.addGrant, w.addGrant, w.revoke, w.changeRole}
}

func (w *world) addTenant() error {
	if len(w.Tenants) == maxTenants {
		return w.move()
	}
	tenant := h.Tenant("team", h.Pick(w.random, w.Tenants))
	w.Tenants = append(w.Tenants, tenant)
	return w.create(tenant)
}

func (w *world) move() error {
	tenant, parent := h.Pick(w.random, w.Tenants[1:]), h.Pick(w.random, w.Tenants)
	if slices.Contains(w.Ancestry(parent.Name), tenant) {
		parent = w.root
	}
	tenant.Spec.Parent = parent.Name
	return w.setSpec(tenant, "parent", parent.Name)
}

func (w *world) addGrant() error {
	if len(w.Grants) >= maxGrants {
		return w.revoke()
	}
	subject := h.Pick(w.random, []v1alpha1.Subject{h.Pick(w.random, w.Users).Subject(), h.Group(h.Pick(w.random, w.Groups))})
	grant := h.Grant(h.Pick(w.random, w.Tenants), h.Pick(w.random, h.Roles), subject)
	if w.random.IntN(4) == 0 {
		grant.Spec.Clusters = h.Env("prod")
	}
	return w.grant(grant)
}

func forced() map[string]string { return map[string]string{v1alpha1.ForceAnnotation: "true"} }

func (w *world) grant(grant *v1alpha1.Grant) error {
	grant.Annotations = forced()
	w.Grants = append(w.Grants, grant)
	return w.create(grant)
}

func (w *world) revoke() error {
	if len(w.Grants) <= 2 {
		return w.addGrant()
	}
	i := w.random.IntN(len(w.Grants))
	grant := w.Grants[i]
	w.Grants = slices.Delete(w.Grants, i, i+1)
	return w.store(func(ctx context.Context, c client.Client) error {
		return client.IgnoreNotFound(c.Delete(ctx, copyOf(grant)))
	})
}

func (w *world) changeRole() error {
	grant := h.Pick(w.random, w.Grants)
	grant.Spec.Role = h.Pick(w.random, h.Roles)
	return w.setSpec(grant, "role", grant.Spec.Role)
}

// newSpace returns one that takes its namespaces with it, so that a deletion by mistake would show.
func (w *world) newSpace(tenant *v1alpha1.Tenant) *v1alpha1.Space {
	var clusters []string
	for _, site := range w.sites {
		clusters = append(clusters, site.Name)
	}
	space := h.Space(tenant, w.root.Name+"-app", clusters...)
	space.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	w.Namespaces[space.Name] = tenant.Name
	return space
}

func (w *world) addOrRemoveSpace() error {
	if len(w.passing) < maxPassing {
		space := w.newSpace(h.Pick(w.random, w.Tenants))
		w.passing = append(w.passing, space)
		return w.create(space)
	}
	space := w.passing[0]
	w.passing = w.passing[1:]
	delete(w.Namespaces, space.Name)
	return w.store(func(ctx context.Context, c client.Client) error {
		live := space.DeepCopy()
		if err := h.Read(ctx, c, live); err != nil {
			return client.IgnoreNotFound(err)
		}
		if len(live.Finalizers) == 0 {
			return errors.New("the manager has yet to take up the Space, whose namespaces would stay")
		}
		return c.Delete(ctx, live)
	})
}
