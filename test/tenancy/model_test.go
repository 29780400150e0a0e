package tenancy

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// world is a random tree on a real fleet, beside its model. Every namespace exists in every member, whether it may or not.
type world struct {
	*h.Fleet
	*h.Model
	t      *testing.T
	random *rand.Rand
}

func TestAccessReviewsEqualTheModelAfterRandomEdits(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{Fleet: h.Shared(t), Model: h.NewModel(t), t: t, random: rand.New(rand.NewPCG(seed, 0))}
			for range 5 {
				w.addTenant()
				w.addNamespace()
				w.addGrant()
			}
			edits := []func(){w.addTenant, w.addGrant, w.addGrant, w.revoke, w.changeRole, w.move, w.move, w.narrow, w.rehome}
			for range 3 {
				for range 10 {
					h.Pick(w.random, edits)()
				}
				h.Eventually(t, func() error { return cmp.Or(w.CompareNamespaces(w.East, w.West), w.CompareHomes(w.Hub)) })
			}
			if w.Allowed == 0 {
				t.Error("this seed gives nobody anything, so it shows little")
			}
		})
	}
}

// forced skips the door, so that the edits also reach trees that it would refuse, such as cycles.
func forced() map[string]string { return map[string]string{v1alpha1.ForceAnnotation: "true"} }

func (w *world) addTenant() {
	var parent *v1alpha1.Tenant
	if len(w.Tenants) > 0 {
		parent = h.Pick(w.random, w.Tenants)
	}
	tenant := h.Tenant("node", parent)
	h.Create(w.t, w.Hub.Client, tenant)
	w.Tenants = append(w.Tenants, tenant)
}

func (w *world) addNamespace() {
	namespace := h.Namespace(h.Pick(w.random, w.Tenants), "app")
	h.Create(w.t, w.East.Client, namespace.DeepCopy())
	h.Create(w.t, w.West.Client, namespace.DeepCopy())
	w.Namespaces[namespace.Name] = namespace.Labels[v1alpha1.TenantLabel]
}

func (w *world) someNamespace() string {
	return h.Pick(w.random, slices.Sorted(maps.Keys(w.Namespaces)))
}

func (w *world) someRole() string { return h.Pick(w.random, h.Roles) }

func (w *world) addGrant() {
	subject := h.Pick(w.random, []v1alpha1.Subject{h.Pick(w.random, w.Users).Subject(), h.Group(h.Pick(w.random, w.Groups))})
	grant := h.Grant(h.Pick(w.random, w.Tenants), w.someRole(), subject)
	grant.Annotations = forced()
	switch w.random.IntN(6) {
	case 0:
		grant.Spec.Clusters = h.Env(h.Pick(w.random, []string{"prod", "dev"}))
	case 1:
		grant.Spec.Namespaces = []string{w.someNamespace()}
	case 2:
		grant.Spec.ExpiresAt = in(h.Pick(w.random, []time.Duration{-time.Hour, time.Hour}))
	}
	h.Create(w.t, w.Hub.Client, grant)
	w.Grants = append(w.Grants, grant)
}

func (w *world) revoke() {
	if len(w.Grants) > 1 {
		i := w.random.IntN(len(w.Grants))
		h.Must(w.t, w.Hub.Client.Delete(w.t.Context(), w.Grants[i]))
		w.Grants = slices.Delete(w.Grants, i, i+1)
	}
}

func (w *world) changeRole() {
	grant, role := h.Pick(w.random, w.Grants), w.someRole()
	h.Must(w.t, h.Edit(w.t.Context(), w.Hub.Client, grant, func() { grant.Spec.Role = role }))
}

func (w *world) editTenant(change func(*v1alpha1.TenantSpec)) {
	tenant := h.Pick(w.random, w.Tenants[1:])
	h.Must(w.t, h.Edit(w.t.Context(), w.Hub.Client, tenant, func() { tenant.Annotations = forced(); change(&tenant.Spec) }))
}

func (w *world) move() {
	parent := h.Pick(w.random, w.Tenants).Name
	w.editTenant(func(spec *v1alpha1.TenantSpec) { spec.Parent = parent })
}

func (w *world) narrow() {
	selector := h.Pick(w.random, []*metav1.LabelSelector{nil, h.Env("prod"), h.Env("dev")})
	w.editTenant(func(spec *v1alpha1.TenantSpec) { spec.Clusters = selector })
}

func (w *world) rehome() {
	namespace, tenant := namespaceNamed(w.someNamespace()), h.Pick(w.random, w.Tenants).Name
	for _, cluster := range []*sandbox.Cluster{w.East, w.West} {
		h.Must(w.t, h.Edit(w.t.Context(), cluster.Client, namespace, func() { namespace.Labels[v1alpha1.TenantLabel] = tenant }))
	}
	w.Namespaces[namespace.Name] = tenant
}
