package network

import (
	"context"
	"errors"
	"fmt"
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
	// balancers holds the policies for LoadBalancer Services by their namespace.
	balancers *fleet.Mirror[*networkingv1.NetworkPolicy, string]
	// policies holds tenants' own by their namespace, but only those that name more than that namespace's pods.
	policies *fleet.Mirror[*networkingv1.NetworkPolicy, string]
	// listed is the nodes as policies are to list them. It is nil until the mirrors are full.
	listed atomic.Pointer[[]Node]
}

func (v *view) hosts() []Node { return append(v.nodes.All(), v.apiServers.All()...) }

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
		if nodes := *seen.listed.Load(); len(nodes) > 0 {
			Trust(want, AddressesOf(want.Cluster, nodes))
		}
		Expose(want, seen.balancers.In(want.Name))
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
	if seen, ok := v.byMember.Load(member); ok && seen.(*view).listed.Load() != nil {
		return seen.(*view)
	}
	return nil
}

func (v *views) connect(ctx context.Context, _ *hub.Change, member *fleet.Member) {
	hostChanged := func(event fleet.Event[Node]) {
		if !reflect.DeepEqual(event.Before, event.After) {
			member.EnqueueAfter(nodeDelay, fleet.Task{Kind: nodesTask})
		}
	}
	seen := &view{
		nodes: &fleet.Mirror[Node, struct{}]{
			Object: &corev1.Node{}, Changed: hostChanged,
			Trim: func(object client.Object) Node { return NodeOf(object.(*corev1.Node)) },
		},
		apiServers: &fleet.Mirror[Node, struct{}]{
			Object: &discoveryv1.EndpointSlice{}, Namespace: metav1.NamespaceDefault, Fields: "metadata.name=kubernetes", Changed: hostChanged,
			Trim: func(object client.Object) Node { return APIServersOf(object.(*discoveryv1.EndpointSlice)) },
		},
		balancers: &fleet.Mirror[*networkingv1.NetworkPolicy, string]{
			Object: &corev1.Service{}, Fields: "spec.type=" + string(corev1.ServiceTypeLoadBalancer), Group: namespaceOf,
			Trim: func(object client.Object) *networkingv1.NetworkPolicy {
				return BalancerPolicy(object.(*corev1.Service))
			},
			Changed: func(event fleet.Event[*networkingv1.NetworkPolicy]) {
				if !reflect.DeepEqual(event.Before, event.After) {
					member.Enqueue(fleet.Task{Kind: fleet.NamespaceTask, Name: event.Key.Namespace})
				}
			},
		},
		policies: v.ownPolicies(member),
	}
	seen.start = sync.OnceValue(func() error {
		var group errgroup.Group
		for _, start := range []func(context.Context, client.WithWatch) error{seen.nodes.Start, seen.apiServers.Start, seen.balancers.Start, seen.policies.Start} {
			group.Go(func() error { return start(ctx, member.Client) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		seen.listed.Store(new(seen.hosts()))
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
		objects := Guards(cluster, AddressesOf(cluster, *seen.listed.Load()))
		if member.IsHub() {
			objects = append(objects, Role())
		}
		return objects
	}).Run(ctx, member, task)
}

// followNodes has the policies written again if the nodes have changed what they trust.
func (v *views) followNodes(_ context.Context, member *fleet.Member, _ fleet.Task) error {
	seen, cluster := v.of(member), hub.Read(v.hub, func(t *tree.Tree) *v1alpha1.Cluster { return t.Cluster(member.Name) })
	if seen == nil || cluster == nil {
		return nil
	}
	nodes := seen.hosts()
	before, after := AddressesOf(cluster, *seen.listed.Swap(&nodes)), AddressesOf(cluster, nodes)
	if !reflect.DeepEqual(before.peers(), after.peers()) {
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
