package bench

import (
	"context"
	"errors"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const (
	burstSize       = 300
	requestsAtATime = 8
)

// team is a tenant with one owner, and a watch that tells when RoleBindings come and go in the member.
type team struct {
	*h.Fleet
	b        *testing.B
	tenant   *v1alpha1.Tenant
	owner    *h.User
	bindings watch.Interface
	// limitByHand gives a bare namespace more than its RoleBinding. It may be nil.
	limitByHand func(ctx context.Context, namespace string) error
}

func newTeam(b *testing.B) *team { return newTeamIn(b, h.New(b, 1)) }

func newTeamIn(b *testing.B, f *h.Fleet) *team {
	b.Helper()
	t := &team{Fleet: f, b: b, tenant: h.Tenant("team", nil), owner: h.NewUser(b, "owner")}
	t.Setup(b, t.tenant, h.Grant(t.tenant, "owner", t.owner.Subject()))
	t.Settle(b)
	var list rbacv1.RoleBindingList
	h.Must(b, t.East.Client.List(b.Context(), &list, client.Limit(1)))
	var err error
	t.bindings, err = t.East.Client.Watch(b.Context(), &list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	h.Must(b, err)
	return t
}

func (t *team) binding(namespace, name, role string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		Namespace: namespace, Name: name,
		RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects: []rbacv1.Subject{{Kind: "User", Name: t.owner.Name}},
	}
}

// bare is what an admin does without Banyan.
func (t *team) bare(ctx context.Context) (string, error) {
	namespace := h.Namespace(nil, "bare")
	if err := t.East.Client.Create(ctx, namespace); err != nil {
		return "", err
	}
	if t.limitByHand != nil {
		if err := t.limitByHand(ctx, namespace.Name); err != nil {
			return "", err
		}
	}
	return namespace.Name, t.East.Client.Create(ctx, t.binding(namespace.Name, "owner", "admin"))
}

func (t *team) banyan(ctx context.Context) (string, error) {
	namespace := h.Namespace(t.tenant, "tenants")
	return namespace.Name, t.owner.In(t.East).Create(ctx, namespace)
}

// await returns when this many RoleBindings have changed. People come last, so a namespace's limits are then in place.
func (t *team) await(count int) {
	for range count {
		if event := <-t.bindings.ResultChan(); event.Type == watch.Error || event.Object == nil {
			t.b.Fatalf("the watch ended: %v", event.Object)
		}
	}
}

// use returns when the owner can work in a namespace, which must be open if it is a tenant's.
func (t *team) use(name string) {
	var namespace corev1.Namespace
	for t.owner.In(t.East).Get(t.b.Context(), client.ObjectKey{Name: name}, &namespace) != nil {
		h.Must(t.b, t.b.Context().Err())
	}
	if namespace.Labels[v1alpha1.TenantLabel] != "" && namespace.Labels[v1alpha1.StateLabel] != v1alpha1.StateOpen {
		t.b.Fatalf("namespace %s has its people before it is open", name)
	}
}

func (t *team) inParallel(count int, request func(ctx context.Context, i int) error) {
	group, ctx := errgroup.WithContext(t.b.Context())
	group.SetLimit(requestsAtATime)
	for i := range count {
		group.Go(func() error { return request(ctx, i) })
	}
	h.Must(t.b, group.Wait())
}

// burst makes many namespaces at once, and returns when all are usable.
func (t *team) burst(create func(context.Context) (string, error)) []string {
	names := make([]string, burstSize)
	t.inParallel(burstSize, func(ctx context.Context, i int) (err error) {
		names[i], err = create(ctx)
		return err
	})
	t.await(burstSize)
	t.use(names[burstSize-1])
	return names
}

// calm waits for the controllers' own work on a new namespace, so that the next measurement does not pay for it.
func (t *team) calm(name string) {
	h.Eventually(t.b, func() error {
		return errors.Join(
			t.East.Client.Get(t.b.Context(), client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{}),
			t.East.Client.Get(t.b.Context(), client.ObjectKey{Namespace: name, Name: "kube-root-ca.crt"}, &corev1.ConfigMap{}))
	})
}

func BenchmarkNamespaceUntilUsable(b *testing.B) { newTeam(b).compareOpening() }

func (t *team) compareOpening() {
	b := t.b
	one := func(create func(context.Context) (string, error)) func() time.Duration {
		return func() time.Duration {
			var name string
			took := h.Timed(func() {
				var err error
				name, err = create(b.Context())
				h.Must(b, err)
				t.await(1)
				t.use(name)
			})
			t.calm(name)
			return took
		}
	}
	h.Compare(b, one(t.bare), one(t.banyan))
}

func BenchmarkNamespaceBurst(b *testing.B) { newTeam(b).compareBurst() }

func (t *team) compareBurst() {
	b := t.b
	many := func(create func(context.Context) (string, error)) func() time.Duration {
		return func() time.Duration {
			var names []string
			took := h.Timed(func() { names = t.burst(create) })
			t.calm(names[burstSize-1])
			t.Settle(b)
			return took
		}
	}
	h.Compare(b, many(t.bare), many(t.banyan))
}

func BenchmarkAccess(b *testing.B) { newTeam(b).compareAccess() }

// compareAccess grants a role over many namespaces, and revokes it.
func (t *team) compareAccess() {
	plain := t.burst(t.bare)
	t.burst(t.banyan)
	inEach := func(request func(context.Context, *rbacv1.RoleBinding) error) func() {
		return func() {
			t.inParallel(burstSize, func(ctx context.Context, i int) error { return request(ctx, t.binding(plain[i], "viewers", "view")) })
		}
	}
	byHand := []func(){
		inEach(func(ctx context.Context, binding *rbacv1.RoleBinding) error {
			return t.East.Client.Create(ctx, binding)
		}),
		inEach(func(ctx context.Context, binding *rbacv1.RoleBinding) error {
			return t.East.Client.Delete(ctx, binding)
		}),
	}
	grant, hub := h.Grant(t.tenant, "view", h.Group("viewers")), t.owner.In(t.Hub)
	byGrant := []func(){
		func() { h.Create(t.b, hub, grant.DeepCopy()) },
		func() { h.Must(t.b, hub.Delete(t.b.Context(), grant)) },
	}
	for timed, name := range []string{"grant", "revoke"} {
		t.b.Run(name, func(b *testing.B) {
			round := func(steps []func()) func() time.Duration {
				return func() time.Duration {
					took := make([]time.Duration, len(steps))
					for i, step := range steps {
						t.Settle(b)
						took[i] = h.Timed(func() { step(); t.await(burstSize) })
					}
					return took[timed]
				}
			}
			h.Compare(b, round(byHand), round(byGrant))
		})
	}
	t.b.Run("memory", func(b *testing.B) { reportMemory(b, t.Fleet) })
}
