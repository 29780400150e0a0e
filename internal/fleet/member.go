package fleet

import (
	"context"
	"reflect"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Member is one connection to one cluster. A new connection makes a new Member.
type Member struct {
	Name string
	Identity
	Config *rest.Config
	// Client reads from the API server, never from a cache.
	Client client.WithWatch

	// Namespaces holds all of the cluster's, grouped by the tenant that they are labelled for.
	Namespaces *Mirror[*tree.Namespace, string]
	// Roles holds the cluster's own ClusterRoles: those that Banyan did not write.
	Roles *Mirror[[]rbacv1.PolicyRule, struct{}]

	ctx       context.Context
	fleet     *Fleet
	generated inventories
	queue     *queue
	probe     policyProbe

	// working is held for reading by each running task, and for writing by Retire.
	working sync.RWMutex
	retired bool
}

// The tasks that a member's own caches cause.
const (
	// NamespaceTask is named after a namespace.
	NamespaceTask TaskKind = "namespace"
	// LocalRoleTask is named after one of the cluster's own ClusterRoles that has changed.
	LocalRoleTask TaskKind = "local-role"
)

func newMember(ctx context.Context, f *Fleet, name string, identity Identity, config *rest.Config, direct client.WithWatch) *Member {
	m := &Member{
		Name: name, Identity: identity, Config: config, Client: direct,
		ctx: ctx, fleet: f, generated: inventories{},
	}
	m.queue = newQueue(ctx, &f.clock, f.lag.WithLabelValues(name).Observe, func(task Task) []string { return f.observer.Owners(m, task) })
	m.Namespaces = &Mirror[*tree.Namespace, string]{
		Object: &corev1.Namespace{},
		Trim: func(object client.Object) *tree.Namespace {
			namespace := tree.NamespaceOf(object)
			namespace.Labels, namespace.Annotations = sharedMap(namespace.Labels), sharedMap(namespace.Annotations)
			return namespace
		},
		Group: (*tree.Namespace).Tenant,
		Changed: func(event Event[*tree.Namespace]) {
			if !event.Ours {
				m.queue.add(priorityOf(event), Task{NamespaceTask, event.Key.Name})
			}
			f.observer.NamespaceChanged(m, event.Before, event.After)
		},
	}
	m.Roles = &Mirror[[]rbacv1.PolicyRule, struct{}]{
		Object:   &rbacv1.ClusterRole{},
		Selector: "!" + v1alpha1.GeneratedLabel,
		Trim:     func(object client.Object) []rbacv1.PolicyRule { return object.(*rbacv1.ClusterRole).Rules },
		Changed:  func(event Event[[]rbacv1.PolicyRule]) { m.Enqueue(Task{LocalRoleTask, event.Key.Name}) },
	}
	for _, kind := range f.kinds {
		if !kind.HubOnly || m.IsHub() {
			m.generated[reflect.TypeOf(kind.Object)] = m.newInventory(kind)
		}
	}
	return m
}

// priorityOf puts what someone has just done, and so waits for, ahead of bulk work.
func priorityOf[T any](event Event[T]) int {
	if event.Listed {
		return bulkPriority
	}
	return promptPriority
}

// IsHub reports whether this is the cluster that stores the tree.
func (m *Member) IsHub() bool { return m.Name == v1alpha1.HubCluster }

// Wrote tells the fleet of a write for a task that did not go through Sync.
func (m *Member) Wrote(task Task) { m.fleet.onWrite(m, Set{Task: task}) }

func (m *Member) fillCaches(ctx context.Context) error {
	var group errgroup.Group
	group.Go(func() error { return m.Namespaces.Start(ctx, m.Client) })
	group.Go(func() error { return m.Roles.Start(ctx, m.Client) })
	group.Go(func() error { return m.generated.start(ctx, m.Client) })
	return group.Wait()
}
