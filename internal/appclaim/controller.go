// Package appclaim turns AppClaims into running apps, in every cluster and every namespace.
package appclaim

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	installTask fleet.TaskKind = "appclaim-api"
	fenceTask   fleet.TaskKind = "appclaim-fence"

	workers       = 8
	passTimeout   = 30 * time.Second
	routeInterval = time.Second
)

// Setup has every cluster serve AppClaims, and runs their controller in each.
func Setup(h *hub.Hub) {
	fence := h.Compiler(func(t *tree.Tree, _ *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		return Fence(t, access.RolesOf(member))
	})
	// No claim can be made before its guard is in force.
	fence.First = true
	h.Handle(fenceTask, hub.PerCluster, fence)
	h.OnChange(func(change *hub.Change, before, after *rbacv1.ClusterRole) {
		if cmp.Or(after, before).Name == AuthorRole {
			change.Everywhere(fleet.Task{Kind: fenceTask})
		}
	})

	var running sync.Map
	h.OnChange(func(_ *hub.Change, before, after *v1alpha1.AppTier) {
		for c := range running.Range {
			c.(*controller).tierChanged(platformv1.Tier(cmp.Or(after, before).Name))
		}
	})
	h.IdleUnless(func() bool {
		for c := range running.Range {
			if c.(*controller).busy() {
				return true
			}
		}
		return false
	})
	h.Install(installTask, Definition(), func(ctx context.Context, member *fleet.Member) error {
		if ours, err := AreOurs(ctx, member.Client); !ours {
			return err
		}
		c, err := newController(h, member)
		if err != nil {
			return err
		}
		running.Store(c, nil)
		defer running.Delete(c)
		return c.run(ctx)
	})
}

// A controller keeps the claims of one cluster. It has its own queue, so no number of claims delays a namespace.
type controller struct {
	hub *hub.Hub
	// client acts as the deputy.
	client client.WithWatch
	queue  workqueue.TypedRateLimitingInterface[client.ObjectKey]
	// waiting counts the workers that have nothing to do.
	waiting atomic.Int32

	claims   *fleet.Mirror[*platformv1.AppClaim, platformv1.Tier]
	children map[string]*fleet.Mirror[child, struct{}]
	pods     *fleet.Mirror[troubledPod, client.ObjectKey]
	// routesKnown is true once the Routes among the children have been listed.
	routesKnown atomic.Bool
}

func newController(h *hub.Hub, member *fleet.Member) (*controller, error) {
	config := rest.CopyConfig(member.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: serviceaccount.MakeUsername(Deputy())}
	config.WarningHandlerWithContext = rest.NoWarnings{}
	asDeputy, err := client.NewWithWatch(config, client.Options{Scheme: member.Client.Scheme(), Mapper: member.Client.RESTMapper()})
	if err != nil {
		return nil, err
	}
	c := &controller{
		hub: h, client: asDeputy, children: map[string]*fleet.Mirror[child, struct{}]{},
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[client.ObjectKey](20*time.Millisecond, 30*time.Second)),
	}
	c.claims = &fleet.Mirror[*platformv1.AppClaim, platformv1.Tier]{
		Object: &platformv1.AppClaim{},
		Trim: func(object client.Object) *platformv1.AppClaim {
			claim := object.(*platformv1.AppClaim)
			claim.Annotations, claim.ManagedFields = nil, nil
			return claim
		},
		Group: func(claim *platformv1.AppClaim) platformv1.Tier { return claim.Spec.Tier },
		Changed: func(event fleet.Event[*platformv1.AppClaim]) {
			if !event.Ours {
				c.queue.Add(event.Key)
			}
		},
	}
	for _, kind := range childKinds {
		c.children[kindOf(kind.object)] = &fleet.Mirror[child, struct{}]{
			Object: kind.object, Selector: platformv1.ClaimLabel, Trim: observeChild,
			Changed: func(event fleet.Event[child]) {
				if !event.Ours && event.Before != event.After {
					c.queue.Add(event.Key)
				}
			},
		}
	}
	c.pods = &fleet.Mirror[troubledPod, client.ObjectKey]{
		Object: &corev1.Pod{}, Selector: platformv1.ClaimLabel, Trim: observePod,
		Group: func(pod troubledPod) client.ObjectKey { return pod.claim },
		Changed: func(event fleet.Event[troubledPod]) {
			if event.Before != event.After {
				c.queue.Add(cmp.Or(event.After, event.Before).claim)
			}
		},
	}
	return c, nil
}

func (c *controller) tierChanged(tier platformv1.Tier) {
	for _, claim := range c.claims.In(tier) {
		c.queue.Add(client.ObjectKeyFromObject(claim))
	}
}

func (c *controller) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, c.queue.ShutDown)
	if err := c.fillCaches(ctx); err != nil {
		return err
	}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() { c.work(ctx) })
	}
	group.Wait()
	return nil
}

func (c *controller) work(ctx context.Context) {
	for {
		c.waiting.Add(1)
		key, done := c.queue.Get()
		if c.waiting.Add(-1); done {
			return
		}
		if err := c.reconcile(ctx, key); err != nil {
			log.FromContext(ctx).V(1).Info("A claim will be tried again", "claim", key, "error", err)
			c.queue.AddRateLimited(key)
		} else {
			c.queue.Forget(key)
		}
		c.queue.Done(key)
	}
}

func (c *controller) busy() bool { return c.waiting.Load() < workers || c.queue.Len() > 0 }

func (c *controller) fillCaches(ctx context.Context) error {
	var group errgroup.Group
	group.Go(func() error { return c.claims.Start(ctx, c.client) })
	group.Go(func() error { return c.pods.Start(ctx, c.client) })
	for kind, mirror := range c.children {
		if kind != routeKind {
			group.Go(func() error { return mirror.Start(ctx, c.client) })
		}
	}
	// The Route API may be still being installed, or another server's that is down. Only exposed apps wait for it.
	if !c.followRoutes(ctx) {
		go func() {
			_ = wait.PollUntilContextCancel(ctx, routeInterval, false, func(ctx context.Context) (bool, error) { return c.followRoutes(ctx), nil })
		}()
	}
	return group.Wait()
}

func (c *controller) followRoutes(ctx context.Context) bool {
	attempt, cancel := context.WithCancel(ctx)
	if c.children[routeKind].Start(attempt, c.client) != nil {
		cancel()
		return false
	}
	context.AfterFunc(ctx, cancel)
	c.routesKnown.Store(true)
	return true
}
