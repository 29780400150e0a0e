package routing

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

// claimsDelay gathers a burst of new hosts into one write of the policies that guard them.
const claimsDelay = 250 * time.Millisecond

var gatewayObjects = map[string]client.Object{
	gatewayKind: &gatewayv1.Gateway{}, httpRouteKind: &gatewayv1.HTTPRoute{}, grpcRouteKind: &gatewayv1.GRPCRoute{},
	tlsRouteKind: &gatewayv1.TLSRoute{}, backendTLSPolicyKind: &gatewayv1.BackendTLSPolicy{},
}

// A router serves one cluster's Routes under one set of settings.
type router struct {
	hub    *hub.Hub
	member *fleet.Member
	// routing is nil in a cluster that has none.
	routing *v1alpha1.Routing
	kinds   sets.Set[string]
	stop    func()

	generated *fleet.Extension
	// routes are grouped by namespace.
	routes    fleet.Mirror[*routev1.Route, string]
	ingresses fleet.Mirror[*networkingv1.Ingress, struct{}]
	// services are grouped by their backend name.
	services   fleet.Mirror[*Service, string]
	incumbents incumbents
	// secrets only tells of changes. A task reads what it needs, so that no Secret's key is kept.
	secrets fleet.Mirror[struct{}, struct{}]
	readers readers

	// mu is taken before the tree's lock.
	mu sync.Mutex
	// ledger is nil until every Route is known, and stays so without routing.
	ledger *ledger
	direct directIndex
	// guarded is what the API server is known to enforce of the ledger's holders.
	guarded map[string]string
}

func taskFor(kind fleet.TaskKind, key client.ObjectKey) fleet.Task {
	return fleet.Task{Kind: kind, Name: key.String()}
}

func keyOf(task fleet.Task) client.ObjectKey {
	namespace, name, _ := strings.Cut(task.Name, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// start returns when the caches are full and every claim is settled.
func (r *router) start(ctx context.Context) error {
	r.routes.Object, r.routes.Trim, r.routes.Changed = &routev1.Route{}, trimRoute, r.routeChanged
	r.routes.Group = func(route *routev1.Route) string { return cmp.Or(route, &routev1.Route{}).Namespace }

	r.ingresses.Object, r.ingresses.Trim = &networkingv1.Ingress{}, r.trimIngress
	r.ingresses.Changed = func(event fleet.Event[*networkingv1.Ingress]) {
		if event.Before != nil || event.After != nil {
			r.member.Enqueue(taskFor(ingressTask, event.Key))
		}
	}

	r.services.Object = &corev1.Service{}
	r.services.Trim = func(object client.Object) *Service { return ServiceOf(object.(*corev1.Service)) }
	r.services.Group = func(service *Service) string { return backendName(service.key) }
	r.services.Changed = func(event fleet.Event[*Service]) {
		// A stand-in copies more of a Service than is kept here.
		if !reflect.DeepEqual(event.Before, event.After) || r.hasNamesake(event.Key) {
			r.member.Enqueue(r.readers.of(serviceAt(event.Key))...)
		}
	}

	r.secrets.Object = &metav1.PartialObjectMetadata{APIVersion: "v1", Kind: "Secret"}
	r.secrets.Fields = fields.OneTermEqualSelector("type", string(corev1.SecretTypeTLS)).String()
	r.secrets.Trim = func(client.Object) struct{} { return struct{}{} }
	r.secrets.Changed = func(event fleet.Event[struct{}]) { r.member.Enqueue(r.readers.of(source{secretSource, event.Key})...) }

	kinds := []client.Object{&routev1.Route{}, &networkingv1.IngressClass{}, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}}
	for kind := range r.kinds.Clone().Delete(grpcRouteKind) {
		kinds = append(kinds, gatewayObjects[kind])
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		r.generated, err = r.member.Extend(ctx, []fleet.TaskKind{gatewayTask, routeTask, ingressTask}, kinds...)
		return err
	})
	for _, start := range []func(context.Context, client.WithWatch) error{r.routes.Start, r.ingresses.Start, r.services.Start, r.secrets.Start} {
		group.Go(func() error { return start(ctx, r.member.Client) })
	}
	if r.direct = (directIndex{}); r.routing != nil {
		for _, kind := range r.directKinds() {
			group.Go(func() error { return r.followDirect(ctx, kind) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if r.routing == nil {
		return nil
	}
	r.openLedger()
	return r.findIncumbents(ctx)
}

// trimRoute takes a Route that is being deleted as gone.
func trimRoute(object client.Object) *routev1.Route {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return slim(object.(*routev1.Route))
}

func slim[T client.Object](object T) T {
	object.SetManagedFields(nil)
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return object
}

func (r *router) allRoutes() []*routev1.Route {
	return slices.DeleteFunc(r.routes.All(), func(route *routev1.Route) bool { return route == nil })
}

func (r *router) openLedger() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ledger = newLedger(r.routing.NamespaceOwnership)
	routes := r.allRoutes()
	// Wildcards go last, since each claim that follows one settles all that it covers again.
	slices.SortFunc(routes, func(a, b *routev1.Route) int { return cmp.Compare(a.Spec.WildcardPolicy, b.Spec.WildcardPolicy) })
	for _, route := range routes {
		claim, _ := r.claimOf(route)
		r.ledger.set(client.ObjectKeyFromObject(route), claim)
	}
}

// tasks returns all that a new router has to do, down to pruning for what was deleted while none ran.
func (r *router) tasks() []fleet.Task {
	tasks := slices.Concat([]fleet.Task{{Kind: gatewayTask}, {Kind: claimsTask}}, routeTasks(r.allRoutes()), r.generated.Tasks())
	for _, ingress := range r.ingresses.All() {
		if ingress != nil {
			tasks = append(tasks, taskFor(ingressTask, client.ObjectKeyFromObject(ingress)))
		}
	}
	return tasks
}

func (r *router) routeChanged(event fleet.Event[*routev1.Route]) {
	// Claims are entered in the order in which the API server stored them, whichever task runs first.
	r.judge(event.Key)
	if task := taskFor(routeTask, event.Key); event.Listed {
		r.member.Enqueue(task)
	} else if !event.Ours {
		r.member.EnqueuePrompt(task)
	}
	r.member.Enqueue(r.readers.of(source{routeSource, event.Key})...)
}

func routeTasks(routes []*routev1.Route) []fleet.Task {
	tasks := make([]fleet.Task, len(routes))
	for i, route := range routes {
		tasks[i] = taskFor(routeTask, client.ObjectKeyFromObject(route))
	}
	return tasks
}

// A judgment is a Route, which is nil if it is gone, and the state of its claim at one moment.
type judgment struct {
	route   *routev1.Route
	claim   *Claim
	refusal *Refusal
	verdict Verdict
}

// judge brings a Route's claim up to date, and asks for the tasks of the other Routes that this affects.
func (r *router) judge(key client.ObjectKey) (j judgment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if j.route, _ = r.routes.Get(key); r.ledger == nil {
		return j
	}
	if j.route != nil {
		j.claim, j.refusal = r.claimOf(j.route)
	}
	before := r.ledger.claims[key]
	changed := r.ledger.set(key, j.claim)
	for _, other := range changed {
		r.member.Enqueue(taskFor(routeTask, other))
	}
	if len(changed) > 0 || (j.claim != nil && before.Host != j.claim.Host) {
		r.member.EnqueueAfter(claimsDelay, fleet.Task{Kind: claimsTask})
	}
	j.verdict = r.ledger.verdicts[key]
	return j
}

func (r *router) hostRule(route *routev1.Route) HostRule {
	return func(host string) error {
		namespace := r.member.Namespaces.Named(route.Namespace)
		return r.hub.Read(func(t *tree.Tree) error {
			// The Cluster may have gone or changed, and this router not yet have stopped.
			cluster := *cmp.Or(t.Cluster(r.member.Name), &v1alpha1.Cluster{})
			cluster.Spec.Routing = r.routing
			return HostRuleOf(t, &cluster, namespace, route)(host)
		})
	}
}
