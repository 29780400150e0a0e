package bench

import (
	"context"
	"testing"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const manyTenants = 2000

// confinedTo is a node pool and allow-lists that harness.Pod keeps to.
func confinedTo(pool string) v1alpha1.TenantRules {
	return v1alpha1.TenantRules{
		Nodes: v1alpha1.Nodes{
			Selector:    map[string]string{"pool": pool},
			Tolerations: []v1alpha1.Toleration{{Key: "pool", Value: pool, Effect: corev1.TaintEffectNoSchedule}},
		},
		Allow: v1alpha1.Allow{Registries: []string{"registry.example.com"}, PriorityClasses: []string{"normal"}, RuntimeClasses: []string{}},
	}
}

// BenchmarkPod has one user create pods in a plain namespace and in a tenant's. Each pod is stored.
func BenchmarkPod(b *testing.B) {
	t := newTeam(b)
	plain, err := t.bare(b.Context())
	h.Must(b, err)
	sccOnly, err := t.banyan(b.Context())
	h.Must(b, err)
	child := h.Tenant("confined", t.tenant)
	child.Spec.TenantRules = confinedTo(child.Name)
	space := h.Space(child, "confined", t.East.Name)
	t.Setup(b, child, space)
	t.calm(space.Name)

	compare := func(b *testing.B, name, namespace, scc string, uid *int64) {
		b.Run(name, func(b *testing.B) {
			create := func(namespace, scc string) func() time.Duration {
				return func() time.Duration {
					pod := h.Pod(namespace)
					// No scheduler takes it, so that nothing else runs meanwhile.
					pod.Spec.SchedulerName, pod.Spec.SecurityContext = "none", &corev1.PodSecurityContext{RunAsUser: uid}
					took := h.Timed(func() { h.Must(b, t.owner.In(t.East).Create(b.Context(), pod)) })
					if got := pod.Annotations[securityv1.ValidatedSCCAnnotation]; got != scc || (namespace == space.Name && len(pod.Spec.NodeSelector) == 0) {
						b.Fatalf("a pod in %s got the SCC %q and the nodes %v", namespace, got, pod.Spec.NodeSelector)
					}
					return took
				}
			}
			t.Settle(b)
			h.Compare(b, create(plain, ""), create(namespace, scc))
			h.Must(b, t.East.Client.DeleteAllOf(b.Context(), &corev1.Pod{}, client.InNamespace(plain)))
			h.Must(b, t.East.Client.DeleteAllOf(b.Context(), &corev1.Pod{}, client.InNamespace(namespace)))
		})
	}
	compare(b, "scc", sccOnly, "restricted-v2", nil)
	compare(b, "scc-fixed-uid", sccOnly, "nonroot-v2", ptr.To[int64](101))
	compare(b, "all-rules", space.Name, "restricted-v2", nil)

	b.Run("2000-tenants", func(b *testing.B) {
		t.inParallel(manyTenants, func(ctx context.Context, _ int) error {
			tenant := h.Tenant("other", nil)
			tenant.Spec.TenantRules = confinedTo(tenant.Name)
			return t.Hub.Client.Create(ctx, tenant)
		})
		compare(b, "all-rules", space.Name, "restricted-v2", nil)
	})
}
