package console

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

// censusPause follows each census, so that a busy fleet spends little on counting.
const censusPause = 300 * time.Millisecond

// keepCensus counts the tree again whenever it has changed.
func (c *console) keepCensus() {
	stale := make(chan struct{}, 1)
	changed := func() {
		select {
		case stale <- struct{}{}:
		default:
		}
	}
	c.hub.OnUpdate(func(*hub.Change, *v1alpha1.Tenant, *v1alpha1.Tenant) { changed() })
	c.hub.OnChange(func(*hub.Change, *v1alpha1.Grant, *v1alpha1.Grant) { changed() })
	c.hub.OnChange(func(*hub.Change, *v1alpha1.NamespaceNetwork, *v1alpha1.NamespaceNetwork) { changed() })
	c.hub.OnNamespace(func(*fleet.Member, *tree.Namespace, *tree.Namespace) { changed() })
	c.hub.OnHealth(func(string) { changed() })
	c.hub.Go(func(ctx context.Context) error {
		// The first census opens the console.
		for err := c.gate.RecallSignOuts(ctx); err != nil; err = c.gate.RecallSignOuts(ctx) {
			select {
			case <-time.After(readTimeout):
				log.FromContext(ctx).Error(err, "The console waits to learn who has signed out")
			case <-ctx.Done():
				return nil
			}
		}
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			c.census.Store(c.hub.Read(func(t *tree.Tree) *sight.Census { return sight.Count(t, c) }))
			select {
			case <-stale:
			case <-ctx.Done():
			}
		}, censusPause)
		return nil
	})
}

// Named implements budget.Census.
func (c *console) Named(cluster, name string) *tree.Namespace {
	return c.hub.Fleet.Namespace(cluster, name)
}

// Of implements budget.Census.
func (c *console) Of(cluster, tenant string) []*tree.Namespace {
	if member, _ := c.hub.Fleet.Member(cluster); member != nil {
		return member.Namespaces.In(tenant)
	}
	return nil
}

// look calls a function with the tree as the person sees it. As with Hub.Read, the function only computes.
func (r *request) look[T any](read func(sight.Sight) T) T {
	return r.hub.Read(func(t *tree.Tree) T { return read(sight.New(t, r.console, r.census.Load(), r.person.Rights)) })
}

func (c *console) hubCluster() signin.Cluster {
	return signin.Cluster{Name: v1alpha1.HubCluster, Config: c.hub.Manager.GetConfig(), Mapper: c.hub.Client.RESTMapper()}
}

func (c *console) cluster(name string) (signin.Cluster, error) {
	if name == v1alpha1.HubCluster {
		return c.hubCluster(), nil
	}
	member, health := c.hub.Fleet.Member(name)
	if member == nil || health.Reason == v1alpha1.ReasonClusterUnreachable {
		return signin.Cluster{}, fmt.Errorf("cluster %s is out of reach", name)
	}
	return signin.Cluster{Name: name, Config: member.Config, Mapper: member.Client.RESTMapper()}, nil
}
