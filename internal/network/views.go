package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	guardsTask fleet.TaskKind = "network"
	nodesTask  fleet.TaskKind = "network-nodes"

	// nodeDelay gathers nodes that come and go together, since each change may rewrite every namespace's policy.
	nodeDelay = 2 * time.Second
)

var errDisconnected = errors.New("the connection has ended")

// A view is what isolation watches in one connected cluster.
type view struct {
	// start fills the mirrors, once.
	start             func() error
	nodes, apiServers *fleet.Mirror[Node, struct{}]
	// systemPods are those behind the Services of kube-system.
	systemPods *fleet.Mirror[[]Sighting, struct{}]
	// services and ingresses are grouped by namespace.
	services  *fleet.Mirror[*Service, string]
	ingresses *fleet.Mirror[[]Opening, string]
	// policies holds tenants' own by their namespace, but only those that name more than that namespace's pods.
	policies *fleet.Mirror[*networkingv1.NetworkPolicy, string]
	// layout is what policies are to go by. It is nil until the mirrors are full.
	layout atomic.Pointer[layout]
}

// A layout is the addresses of a cluster's hosts and pods at one moment.
type layout struct {
	hosts []Node
	pods  []netip.Prefix
	// trusted spares each namespace going through all hosts again.
	trusted atomic.Pointer[trustedIn]
}

type trustedIn struct {
	cluster *v1alpha1.Cluster
	Addresses
}

func (l *layout) addresses(cluster *v1alpha1.Cluster) Addresses {
	known := l.trusted.Load()
	if known == nil || known.cluster != cluster {
		known = &trustedIn{cluster, AddressesOf(cluster, l.hosts)}
		l.trusted.Store(known)
	}
	return known.Addresses
}

func (v *view) survey() *layout {
	nodes := v.nodes.All()
	return &layout{hosts: slices.Concat(nodes, v.apiServers.All()), pods: PodRangesOf(nodes, slices.Concat(v.systemPods.All()...))}
}

type views struct {
	hub      *hub.Hub
	byMember sync.Map
}

func setupViews(h *hub.Hub) *views {
	v := &views{hub: h}
	h.OnConnect(v.connect)
	h.Handle(guardsTask, hub.PerCluster, fleet.Handler{First: true, Run: v.guard})
	h.Handle(nodesTask, hub.PerCluster, fleet.Handler{Run: v.followNodes})
	h.AddLimiter(func(_ context.Context, member *fleet.Member, want *desired.Namespace) error {
		seen := v.of(member)
		if seen == nil {
			return errDisconnected
		}
		now := seen.layout.Load()
		if len(now.hosts) > 0 {
			Trust(want, now.addresses(want.Cluster))
		}
		Expose(want, seen.services.In(want.Name), slices.Concat(seen.ingresses.In(want.Name)...), now.pods)
		return nil
	})
	h.OnNamespace(func(member *fleet.Member, before, after *tree.Namespace) {
		if seen := v.of(member); seen != nil && before != nil && after != nil && seen.policies.Count(after.Name) > 0 {
			v.touch(before)
			v.touch(after)
		}
	})
	return v
}

// of returns nil unless the member is connected and its mirrors are full.
func (v *views) of(member *fleet.Member) *view {
	if seen, ok := v.byMember.Load(member); ok && seen.(*view).layout.Load() != nil {
		return seen.(*view)
	}
	return nil
}

// onDifference has a Mirror tell only of what changes the part that it keeps.
func onDifference[T any](call func(fleet.Event[T])) func(fleet.Event[T]) {
	return func(event fleet.Event[T]) {
		if !reflect.DeepEqual(event.Before, event.After) {
			call(event)
		}
	}
}

func (v *views) newView(member *fleet.Member) *view {
	resurvey := func() { member.EnqueueAfter(nodeDelay, fleet.Task{Kind: nodesTask}) }
	rewrite := func(namespace string) { member.Enqueue(fleet.Task{Kind: fleet.NamespaceTask, Name: namespace}) }
	hostChanged := onDifference(func(fleet.Event[Node]) { resurvey() })
	ingresses := &fleet.Mirror[[]Opening, string]{
		Object: &networkingv1.Ingress{},
		Trim:   func(object client.Object) []Opening { return OpeningsOf(object.(*networkingv1.Ingress)) },
		Group: func(openings []Opening) string {
			if len(openings) == 0 {
				return ""
			}
			return openings[0].namespace
		},
		Changed: onDifference(func(event fleet.Event[[]Opening]) { rewrite(event.Key.Namespace) }),
	}
	return &view{
		nodes: &fleet.Mirror[Node, struct{}]{
			Object: &corev1.Node{}, Changed: hostChanged,
			Trim: func(object client.Object) Node { return NodeOf(object.(*corev1.Node)) },
		},
		apiServers: &fleet.Mirror[Node, struct{}]{
			Object: &discoveryv1.EndpointSlice{}, Namespace: metav1.NamespaceDefault, Fields: "metadata.name=kubernetes", Changed: hostChanged,
			Trim: func(object client.Object) Node { return APIServersOf(object.(*discoveryv1.EndpointSlice)) },
		},
		systemPods: &fleet.Mirror[[]Sighting, struct{}]{
			Object: &discoveryv1.EndpointSlice{}, Namespace: metav1.NamespaceSystem,
			Trim:    func(object client.Object) []Sighting { return SightingsOf(object.(*discoveryv1.EndpointSlice)) },
			Changed: onDifference(func(fleet.Event[[]Sighting]) { resurvey() }),
		},
		services: &fleet.Mirror[*Service, string]{
			Object: &corev1.Service{},
			Trim:   func(object client.Object) *Service { return ServiceOf(object.(*corev1.Service)) },
			Group:  func(service *Service) string { return cmp.Or(service, &Service{}).namespace },
			Changed: onDifference(func(event fleet.Event[*Service]) {
				if event.Before.publishesItself() || event.After.publishesItself() || ingresses.Count(event.Key.Namespace) > 0 {
					rewrite(event.Key.Namespace)
				}
			}),
		},
		ingresses: ingresses,
		policies:  v.ownPolicies(member),
	}
}

func (v *views) connect(ctx context.Context, _ *hub.Change, member *fleet.Member) {
	seen := v.newView(member)
	seen.start = sync.OnceValue(func() error {
		var group errgroup.Group
		for _, start := range []func(context.Context, client.WithWatch) error{
			seen.nodes.Start, seen.apiServers.Start, seen.systemPods.Start, seen.services.Start, seen.ingresses.Start, seen.policies.Start,
		} {
			group.Go(func() error { return start(ctx, member.Client) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		seen.layout.Store(seen.survey())
		return nil
	})
	v.byMember.Store(member, seen)
	context.AfterFunc(ctx, func() { v.byMember.Delete(member) })
}

// guard comes first, so that no policy is written from an empty view of the nodes.
func (v *views) guard(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	stored, ok := v.byMember.Load(member)
	if !ok {
		return errDisconnected
	}
	seen := stored.(*view)
	if err := seen.start(); err != nil {
		return err
	}
	return v.hub.Compiler(func(_ *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		now := seen.layout.Load()
		objects := append(Guards(cluster, now.addresses(cluster)), BalancerHint(cluster, now.pods)...)
		if member.IsHub() {
			objects = append(objects, Role())
		}
		return objects
	}).Run(ctx, member, task)
}

// followNodes has the policies written again if the nodes have changed what they trust.
func (v *views) followNodes(_ context.Context, member *fleet.Member, _ fleet.Task) error {
	seen, cluster := v.of(member), v.hub.Read(func(t *tree.Tree) *v1alpha1.Cluster { return t.Cluster(member.Name) })
	if seen == nil || cluster == nil {
		return nil
	}
	now := seen.survey()
	was := seen.layout.Swap(now)
	before, after := was.addresses(cluster), now.addresses(cluster)
	if !reflect.DeepEqual(before.peers(), after.peers()) || !slices.Equal(was.pods, now.pods) {
		member.Enqueue(fleet.Task{Kind: guardsTask})
		for _, namespace := range slices.DeleteFunc(member.Namespaces.All(), func(n *tree.Namespace) bool { return n.Tenant() == "" }) {
			member.Enqueue(fleet.Task{Kind: fleet.NamespaceTask, Name: namespace.Name})
		}
	}
	if after.Unlisted > 0 {
		return fmt.Errorf("its nodes have more than the %d addresses that a NetworkPolicy lists, so some hosts do not reach tenants; "+
			"cover them in the Cluster's spec.network.trustedCIDRs or podCIDRs, or set trustNodes to false", MaxNodeAddresses)
	}
	return nil
}
