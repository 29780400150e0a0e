// Package share hands a home's shared objects, and a Tenant's labels, down to every namespace of the subtree.
package share

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	// baseTask keeps the guards, and starts following the copies of the built-in kinds.
	baseTask fleet.TaskKind = "sharing"
	// kindTask is named after a SharedKind.
	kindTask fleet.TaskKind = "shared-kind"
	// copyTask is named after a namespace in which a copy has drifted, or that has been closed.
	copyTask fleet.TaskKind = "share"
)

type controller struct {
	hub *hub.Hub
	// loaded is closed when the originals of the built-in kinds are all known.
	loaded chan struct{}
	// lifetime ends with the manager. It is set before loaded is closed.
	lifetime context.Context

	mu sync.RWMutex
	// sources has only the kinds whose originals are all known, so nothing is pruned from a partial view.
	sources map[string]*source
	sites   map[*fleet.Member]*site
}

// A source is the originals of one kind, grouped by tenant. Nothing else of that kind is watched.
type source struct {
	fleet.Mirror[*Original, string]
	kind Kind
	stop context.CancelFunc
}

// Setup keeps copies equal to their originals, and guards inherited labels.
func Setup(h *hub.Hub) {
	c := &controller{hub: h, loaded: make(chan struct{}), sources: map[string]*source{}, sites: map[*fleet.Member]*site{}}
	h.Go(c.load)
	h.OnConnect(c.connected)
	h.Handle(baseTask, hub.PerCluster, fleet.Handler{First: true, Run: c.prepare})
	h.Handle(kindTask, hub.Own, fleet.Handler{Run: c.syncKind})
	// Copies are written with a namespace's limits, so that a new one has them when it opens.
	h.AddLimiter(c.copyTo)
	h.Handle(copyTask, hub.Own, fleet.Handler{Run: c.reviewCopies})
	h.OnNamespace(withdrawIfClosed)
	h.OnNamespace(c.namespaceChanged)

	h.OnChange(func(change *hub.Change, before, after *v1alpha1.SharedKind) {
		change.Everywhere(fleet.Task{Kind: baseTask}, fleet.Task{Kind: kindTask, Name: cmp.Or(after, before).Name})
	})
	h.Reconcile(c.reportKind)
	h.Reconcile(c.reportTenant)
	h.Webhook.Validate(v1alpha1.Resource("sharedkinds"), c.reviewKind)
}

// Guards returns the policies of sharing in one cluster.
func Guards(t *tree.Tree, cluster *v1alpha1.Cluster) []client.Object {
	if cluster.Name == v1alpha1.HubCluster {
		return append(labelGuard(), homeGuard(t)...)
	}
	return labelGuard()
}

func (c *controller) load(ctx context.Context) error {
	c.lifetime = ctx
	if err := forBuiltIn(c.follow); err != nil && ctx.Err() == nil {
		return fmt.Errorf("reading shared objects: %w", err)
	}
	close(c.loaded)
	return nil
}

// follow watches a kind's originals until the manager stops, or the kind is dropped.
func (c *controller) follow(kind Kind) error {
	ctx, stop := context.WithCancel(c.lifetime)
	s := &source{kind: kind, stop: stop}
	s.Object, s.Selector = kind.Object, v1alpha1.ShareLabel+"=true"
	s.Trim = func(object client.Object) *Original { return OriginalOf(kind, object) }
	s.Group = func(original *Original) string {
		if original == nil {
			return ""
		}
		return original.Tenant
	}
	s.Changed = func(event fleet.Event[*Original]) {
		if original := cmp.Or(event.After, event.Before); original != nil {
			c.hub.Change(func(change *hub.Change) { change.Namespaces(original.Tenant) })
			c.touch(original.Tenant)
		}
	}
	if err := s.Start(ctx, c.hub.Client); err != nil {
		stop()
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sources[kind.Resource] = s
	return nil
}

func (c *controller) touch(tenant string) {
	c.hub.Touch[*v1alpha1.Tenant](client.ObjectKey{Name: tenant})
}

func (c *controller) allSources() []*source {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Values(c.sources))
}

func (c *controller) connected(ctx context.Context, change *hub.Change, member *fleet.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sites[member] = newSite(ctx, member)
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.sites, member)
	})
	member.Enqueue(kindTasks(change.Tree, member)...)
}

// siteOf returns nil for a connection that has ended.
func (c *controller) siteOf(member *fleet.Member) *site {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.sites[member]
}

func (c *controller) prepare(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	site := c.siteOf(member)
	if site == nil {
		return context.Canceled
	}
	if err := forBuiltIn(site.track); err != nil {
		return err
	}
	select {
	case <-c.loaded:
	case <-ctx.Done():
		return ctx.Err()
	}
	return c.hub.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return Guards(t, cluster)
	}).Run(ctx, member, task)
}

func forBuiltIn(start func(Kind) error) error {
	var group errgroup.Group
	for _, kind := range BuiltIn {
		group.Go(func() error { return start(kind) })
	}
	return group.Wait()
}
