// Package routing serves OpenShift's Routes, and Ingresses by way of them, by compiling them to Gateway API.
//
// ClaimOf and Settle decide who gets a host, Compile and Convert say what to write, and all four are pure.
// A router feeds them from one cluster's caches.
package routing

import (
	"cmp"
	"context"
	"embed"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/manifests"
)

const (
	installTask  fleet.TaskKind = "route-api"
	guardTask    fleet.TaskKind = "route-guard"
	defaultsTask fleet.TaskKind = "route-defaults"
	gatewayTask  fleet.TaskKind = "route-gateway"
	claimsTask   fleet.TaskKind = "route-claims"
	// routeTask and ingressTask are named namespace/name.
	routeTask   fleet.TaskKind = "route"
	ingressTask fleet.TaskKind = "ingress"

	// discoveryInterval is how often a cluster is asked which parts of Gateway API it serves.
	discoveryInterval = 3 * time.Second
	dryRunInterval    = 100 * time.Millisecond
)

// CRDName names the CRD by which Banyan serves Routes.
const CRDName = "routes.route.openshift.io"

//go:embed crd.yaml
var files embed.FS

// Definition returns the CRD of Routes.
func Definition() *unstructured.Unstructured {
	crds, err := manifests.Read(files, "crd.yaml")
	utilruntime.Must(err)
	return crds[0]
}

type controller struct {
	hub *hub.Hub
	// routers holds the running router of each member that has one.
	routers sync.Map
	// starting counts the routers whose caches are still filling.
	starting atomic.Int32
}

// Setup plugs the concern into the manager.
func Setup(h *hub.Hub) {
	c := &controller{hub: h}
	h.Install(installTask, Definition(), c.serve)
	h.IdleUnless(func() bool { return c.starting.Load() > 0 })

	guard := h.Compiler(func(_ *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return append(Roles(), GatewayGuard(cluster.Spec.Routing)...)
	})
	guard.First = true
	h.Handle(guardTask, hub.PerCluster, guard)
	h.Handle(defaultsTask, hub.PerCluster, fleet.Handler{Run: c.syncDefaults})
	c.handle(gatewayTask, (*router).syncGateway)
	c.handle(claimsTask, (*router).syncClaimGuards)
	c.handle(routeTask, (*router).syncRoute)
	c.handle(ingressTask, (*router).syncIngress)

	h.OnChange(c.clusterChanged)
	h.OnChange(c.tenantChanged)
	h.OnNamespace(func(member *fleet.Member, before, after *tree.Namespace) {
		if after != nil && (before.Tenant() != after.Tenant() || before.Warn() != after.Warn()) {
			c.review(member, after)
		}
	})
}

func (c *controller) clusterChanged(change *hub.Change, _, after *v1alpha1.Cluster) {
	for _, member := range change.Members() {
		switch r := c.routerOf(member); {
		case r == nil || after == nil || member.Name != after.Name:
		case reflect.DeepEqual(r.routing, after.Spec.Routing):
			member.Enqueue(routeTasks(r.allRoutes())...)
		default:
			r.stop()
		}
	}
}

// tenantChanged reviews every Route when a domain changes hands, since that can close or open a host to anyone.
func (c *controller) tenantChanged(change *hub.Change, before, after *v1alpha1.Tenant) {
	everyone := domain.Affects(change.Tree, before, after)
	for _, member := range change.Members() {
		if r := c.routerOf(member); r != nil && everyone {
			member.Enqueue(routeTasks(r.allRoutes())...)
			continue
		}
		for _, tenant := range change.Tree.Subtree(cmp.Or(after, before).Name) {
			c.review(member, member.Namespaces.In(tenant)...)
		}
	}
}

// review has the Routes of these namespaces judged again.
func (c *controller) review(member *fleet.Member, namespaces ...*tree.Namespace) {
	if r := c.routerOf(member); r != nil {
		for _, namespace := range namespaces {
			member.Enqueue(routeTasks(r.routes.In(namespace.Name))...)
		}
	}
}

// handle drops a task that comes while no router runs: the next one asks for every task as it starts.
func (c *controller) handle(kind fleet.TaskKind, run func(*router, context.Context, fleet.Task) error) {
	c.hub.Handle(kind, hub.Own, fleet.Handler{Run: func(ctx context.Context, member *fleet.Member, task fleet.Task) error {
		if r := c.routerOf(member); r != nil {
			return run(r, ctx, task)
		}
		return nil
	}})
}

func (c *controller) routerOf(member *fleet.Member) *router {
	stored, _ := c.routers.Load(member)
	r, _ := stored.(*router)
	return r
}

func (c *controller) routingOf(member *fleet.Member) *v1alpha1.Routing {
	return c.hub.Read(func(t *tree.Tree) *v1alpha1.Routing {
		return cmp.Or(t.Cluster(member.Name), &v1alpha1.Cluster{}).Spec.Routing
	})
}

// serve runs one router after another, each for as long as its settings hold.
func (c *controller) serve(ctx context.Context, member *fleet.Member) error {
	server, err := discovery.NewDiscoveryClientForConfig(member.Config)
	for err == nil && ctx.Err() == nil {
		// A cluster with a Route API of its own has a router of its own.
		if ours, err := hub.Installed(ctx, member, CRDName); !ours {
			return err
		}
		err = c.runRouter(ctx, member, server)
	}
	return err
}

func (c *controller) runRouter(ctx context.Context, member *fleet.Member, server *discovery.DiscoveryClient) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.starting.Add(1)
	started := sync.OnceFunc(func() { c.starting.Add(-1) })
	defer started()
	kinds, err := gatewayKinds(ctx, server)
	if err != nil {
		return err
	}
	r := &router{hub: c.hub, member: member, routing: c.routingOf(member), kinds: kinds, stop: stop}
	if err := r.start(ctx); err != nil {
		return err
	}
	c.routers.Store(member, r)
	defer c.routers.Delete(member)
	member.Enqueue(r.tasks()...)
	started()

	wait.UntilWithContext(ctx, func(ctx context.Context) {
		now, err := gatewayKinds(ctx, server)
		if (err == nil && !now.Equal(kinds)) || !reflect.DeepEqual(c.routingOf(member), r.routing) {
			stop()
		}
	}, discoveryInterval)
	return nil
}

func gatewayKinds(ctx context.Context, server *discovery.DiscoveryClient) (sets.Set[string], error) {
	kinds := sets.New[string]()
	list, err := server.ServerResourcesForGroupVersionWithContext(ctx, gatewayv1.GroupVersion.String())
	if err != nil {
		return kinds, client.IgnoreNotFound(err)
	}
	for _, resource := range list.APIResources {
		if gatewayObjects[resource.Kind] != nil {
			kinds.Insert(resource.Kind)
		}
	}
	return kinds, nil
}

func (c *controller) syncDefaults(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	set, routing := fleet.Set{Task: task}, c.routingOf(member)
	if routing == nil {
		return member.Sync(ctx, set, nil)
	}
	if err := member.Await(ctx, fleet.Task{Kind: installTask}); err != nil {
		return err
	}
	if ours, err := hub.Installed(ctx, member, CRDName); err != nil {
		return err
	} else if !ours {
		return member.Sync(ctx, set, nil)
	}
	isNew := apierrors.IsNotFound(member.Client.Get(ctx, client.ObjectKey{Name: defaultsPolicy}, &admissionv1.MutatingAdmissionPolicy{}))
	if err := member.Sync(ctx, set, Defaults(routing)); err != nil || !isNew {
		return err
	}
	// For up to five seconds after a CRD is made, an API server takes none of its objects that a policy would mutate.
	return wait.PollUntilContextCancel(ctx, dryRunInterval, true, func(ctx context.Context) (bool, error) {
		probe := &routev1.Route{Namespace: v1alpha1.SystemNamespace, Name: "probe"}
		return !apierrors.IsServiceUnavailable(member.Client.Create(ctx, probe, client.DryRunAll)), nil
	})
}
