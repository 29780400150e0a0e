package podsecurity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

const (
	policiesTask fleet.TaskKind = "scc"
	rolesTask    fleet.TaskKind = "scc-roles"
	storeTask    fleet.TaskKind = "scc-store"
	socketsTask  fleet.TaskKind = "runtime-sockets"
)

type controller struct {
	hub *hub.Hub
	// clusters holds a *cluster for each connected member.
	clusters sync.Map
}

// cluster is what is remembered of one connection.
type cluster struct {
	ctx    context.Context
	ledger *Ledger
	// runtimes holds each node's container runtime. It is nil until the nodes have been listed.
	runtimes *fleet.Mirror[string, string]
}

// Setup keeps the SCCs in force in every cluster, and gives namespaces their ranges.
func Setup(h *hub.Hub) {
	c := &controller{hub: h}
	policies := h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		sccs, _ := InForce(t)
		return Policies(sccs, cluster.Name)
	})
	policies.First = true
	h.Handle(policiesTask, hub.PerCluster, policies)
	h.Handle(rolesTask, hub.PerCluster, h.Compiler(func(t *tree.Tree, _ *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		return Roles(t, access.RolesOf(member))
	}))
	h.Handle(socketsTask, hub.PerCluster, fleet.Handler{Run: c.warnOfSockets})

	h.OnChange(func(change *hub.Change, before, after *rbacv1.ClusterRole) {
		if strings.HasPrefix(cmp.Or(after, before).Name, rolePrefix) {
			change.Everywhere(fleet.Task{Kind: rolesTask})
		}
	})
	h.OnConnect(func(ctx context.Context, _ *hub.Change, member *fleet.Member) {
		c.clusters.Store(member, &cluster{ctx: ctx, ledger: NewLedger(member.Namespaces.All())})
		context.AfterFunc(ctx, func() { c.clusters.Delete(member) })
	})
	h.OnNamespace(c.namespaceChanged)
	h.AddLimiter(c.assignRanges)
}

// SetupAPI is for a hub that serves SCCs. Without it, only the built-in ones are in force, as they are shipped.
func SetupAPI(h *hub.Hub) {
	c := &controller{hub: h}
	h.Handle(storeTask, hub.PerCluster, fleet.Handler{Run: c.storeBuiltIn})
	h.OnChange(func(change *hub.Change, _, _ *SCC) {
		change.Everywhere(fleet.Task{Kind: policiesTask}, fleet.Task{Kind: rolesTask}, fleet.Task{Kind: storeTask})
	})
	h.Webhook.Validate(Resource, c.review)
}

var errDisconnected = errors.New("the connection has ended")

func (c *controller) clusterOf(member *fleet.Member) (*cluster, error) {
	if known, ok := c.clusters.Load(member); ok {
		return known.(*cluster), nil
	}
	return nil, errDisconnected
}

// Roles returns the role of each SCC. It leaves out one that the cluster has of its own, or that Grants copy from the hub's own.
func Roles(t *tree.Tree, local access.LocalRoles) (objects []client.Object) {
	sccs, _ := InForce(t)
	for _, s := range sccs {
		role := Role(s.Name)
		_, taken := local(role.Name)
		if onHub := t.Get[*rbacv1.ClusterRole]("", role.Name); !taken && (onHub == nil || onHub.Labels[v1alpha1.GeneratedLabel] != "") {
			objects = append(objects, role)
		}
	}
	return objects
}

// storeBuiltIn puts the built-in SCCs on the hub, for admins to read and edit. They hold whether or not they are there.
func (c *controller) storeBuiltIn(ctx context.Context, member *fleet.Member, _ fleet.Task) error {
	if !member.IsHub() {
		return nil
	}
	var leftOut map[string]error
	missing := c.hub.Read(func(t *tree.Tree) []*SCC {
		_, leftOut = InForce(t)
		return slices.DeleteFunc(BuiltIn(), func(s *SCC) bool { return t.Get[*SCC]("", s.Name) != nil })
	})
	for name, reason := range leftOut {
		log.FromContext(ctx).Error(reason, "A SecurityContextConstraints is not in force", "name", name)
	}
	for _, s := range missing {
		// With the CRD gone there is nowhere to store them, which is no reason for a Tenant not to be Ready.
		if err := member.Client.Create(ctx, s); client.IgnoreNotFound(client.IgnoreAlreadyExists(err)) != nil {
			return fmt.Errorf("storing SecurityContextConstraints %s: %w", s.Name, err)
		}
	}
	return nil
}

func (c *controller) assignRanges(_ context.Context, member *fleet.Member, want *desired.Namespace) error {
	cluster, err := c.clusterOf(member)
	if err != nil {
		return err
	}
	if want.Fate != desired.Governed {
		cluster.ledger.Observe(want.Existing)
		return nil
	}
	return cluster.ledger.Assign(want.Existing, want.Annotations)
}

func (c *controller) namespaceChanged(member *fleet.Member, before, after *tree.Namespace) {
	if cluster, err := c.clusterOf(member); err == nil && before != nil && (after == nil || after.UID != before.UID) {
		cluster.ledger.Release(before.UID)
	}
}

func (c *controller) warnOfSockets(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	cluster, err := c.clusterOf(member)
	if err != nil {
		return err
	}
	if cluster.runtimes == nil {
		if cluster.runtimes, err = watchRuntimes(cluster.ctx, member); err != nil {
			return err
		}
	}
	return member.Sync(ctx, fleet.Set{Task: task}, SocketWarning(member.Name, sets.List(sets.New(cluster.runtimes.All()...).Delete(""))))
}

func watchRuntimes(ctx context.Context, member *fleet.Member) (_ *fleet.Mirror[string, string], err error) {
	runtimes := &fleet.Mirror[string, string]{
		Object: &corev1.Node{},
		Trim: func(node client.Object) string {
			name, _, _ := strings.Cut(node.(*corev1.Node).Status.NodeInfo.ContainerRuntimeVersion, "://")
			return strings.Clone(name)
		},
		Changed: func(event fleet.Event[string]) {
			if event.Before != event.After {
				member.Enqueue(fleet.Task{Kind: socketsTask})
			}
		},
	}
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			stop()
		}
	}()
	if err := runtimes.Start(ctx, member.Client); err != nil {
		return nil, err
	}
	return runtimes, nil
}

func (c *controller) review(ctx context.Context, review *webhook.Review, before, after *SCC) error {
	if after == nil || after.DeletionTimestamp != nil {
		return nil
	}
	if err := Check(after); err != nil {
		return fmt.Errorf("SecurityContextConstraints %q: %w", after.Name, err)
	}
	if before == nil && !IsBuiltIn(after.Name) {
		// The tree may lag behind a manifest that holds many.
		var stored securityv1.SecurityContextConstraintsList
		if err := c.hub.Client.List(ctx, &stored); err != nil {
			return err
		}
		if err := CheckRoom(after.Name, stored.Items); err != nil {
			return err
		}
	}
	_, placed := after.Annotations[ClustersAnnotation]
	if !placed && slices.ContainsFunc(slices.Concat(after.Users, after.Groups), namesServiceAccounts) && len(c.hub.Read((*tree.Tree).Clusters)) > 1 {
		review.Warn("the ServiceAccounts that %s names are those of the hub; for other clusters, list them (or *) in its annotation %s", after.Name, ClustersAnnotation)
	}
	return nil
}
