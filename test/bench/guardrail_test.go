package bench

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// BenchmarkGuardrails creates a tenant's pod in east, which has 200 Guardrails spread over 50 tenants, and the same pod
// in the hub, which has none. The pods are stored, and no scheduler takes them.
func BenchmarkGuardrails(b *testing.B) {
	const divisions, teamsEach = 5, 9
	f := h.New(b, 1)
	company := h.Tenant("company", nil)
	apart := h.Space(company, "apart")
	objects := []client.Object{company, apart}
	guard := func(tenant *v1alpha1.Tenant) *v1alpha1.Tenant {
		objects = append(objects, tenant)
		for policy, params := range map[string]string{
			"no-latest-tag": `{}`, "bounded-empty-dirs": `{}`, "required-labels": `{"labels": ["app"]}`, "max-replicas": `{"maxReplicas": 5}`,
		} {
			objects = append(objects, &v1alpha1.Guardrail{ObjectMeta: h.InHome(tenant, policy), Spec: v1alpha1.GuardrailSpec{
				Policy: policy, Params: &runtime.RawExtension{Raw: []byte(params)}, Clusters: h.Only(f.East.Name),
			}})
		}
		return tenant
	}
	var team *v1alpha1.Tenant
	for range divisions {
		division := guard(h.Tenant("division", company))
		for range teamsEach {
			team = guard(h.Tenant("team", division))
		}
	}
	below := h.Space(team, "below")
	f.Setup(b, append(objects, below)...)
	f.Settle(b)

	for _, c := range []struct{ name, namespace string }{{"none above", apart.Name}, {"eight above, six on pods", below.Name}} {
		create := func(cluster *sandbox.Cluster) error {
			pod := h.Pod(c.namespace)
			pod.Labels, pod.Spec.SchedulerName = map[string]string{"app": "web"}, "none"
			return cluster.Client.Create(b.Context(), pod)
		}
		b.Run(c.name, func(b *testing.B) {
			timed := func(cluster *sandbox.Cluster) func() time.Duration {
				h.Eventually(b, func() error { return create(cluster) })
				return func() time.Duration { return h.Timed(func() { h.Must(b, create(cluster)) }) }
			}
			h.Compare(b, timed(f.Hub), timed(f.East))
		})
	}
}
