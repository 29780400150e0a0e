package tenancy

import (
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

// world is a random tree on a real fleet, beside a plain model of it that shares no code with the manager.
type world struct {
	*h.Fleet
	t       *testing.T
	random  *rand.Rand
	users   []*h.User
	groups  []string
	tenants []*v1alpha1.Tenant
	grants  []*v1alpha1.Grant
	// homes has the tenant of each namespace name. Every namespace exists in every cluster, whether it may or not.
	homes map[string]string
	// allowed counts the reviews that were expected to say yes.
	allowed int
}

// strength orders the roles, and rights has what each one adds.
var (
	strength = map[string]int{"view": 1, "edit": 2, "admin": 3, "owner": 4}
	rights   = map[int]h.Right{
		1: {Verb: "list", Resource: "pods"},
		2: {Verb: "create", Resource: "deployments.apps"},
		3: {Verb: "create", Resource: "rolebindings.rbac.authorization.k8s.io"},
		4: {Verb: "delete", Resource: "namespaces"},
	}
	envs = map[string]string{"east": "prod", "west": "dev"}
)

func TestAccessReviewsEqualTheModelAfterRandomEdits(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{Fleet: h.Shared(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), homes: map[string]string{}}
			w.groups = []string{h.Name("group"), h.Name("group")}
			w.users = []*h.User{h.NewUser(t, "user"), h.NewUser(t, "user", w.groups[0]), h.NewUser(t, "user", w.groups...)}
			for range 5 {
				w.addTenant()
				w.addNamespace()
				w.addGrant()
			}
			edits := []func(){w.addTenant, w.addGrant, w.addGrant, w.revoke, w.changeRole, w.move, w.move, w.narrow, w.rehome}
			for range 3 {
				for range 10 {
					pick(w.random, edits)()
				}
				h.Eventually(t, w.compare)
			}
			if w.allowed == 0 {
				t.Error("this seed gives nobody anything, so it shows little")
			}
		})
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// forced skips the door, so that the edits also reach trees that it would refuse, such as cycles.
func forced() map[string]string { return map[string]string{v1alpha1.ForceAnnotation: "true"} }

func (w *world) addTenant() {
	var parent *v1alpha1.Tenant
	if len(w.tenants) > 0 {
		parent = pick(w.random, w.tenants)
	}
	tenant := h.Tenant("node", parent)
	h.Create(w.t, w.Hub.Client, tenant)
	w.tenants = append(w.tenants, tenant)
}

func (w *world) addNamespace() {
	namespace := h.Namespace(pick(w.random, w.tenants), "app")
	h.Create(w.t, w.East.Client, namespace.DeepCopy())
	h.Create(w.t, w.West.Client, namespace.DeepCopy())
	w.homes[namespace.Name] = namespace.Labels[v1alpha1.TenantLabel]
}

func (w *world) someNamespace() string { return pick(w.random, slices.Sorted(maps.Keys(w.homes))) }

func (w *world) someRole() string { return pick(w.random, slices.Sorted(maps.Keys(strength))) }

func (w *world) addGrant() {
	subject := pick(w.random, []v1alpha1.Subject{pick(w.random, w.users).Subject(), h.Group(pick(w.random, w.groups))})
	grant := h.Grant(pick(w.random, w.tenants), w.someRole(), subject)
	grant.Annotations = forced()
	switch w.random.IntN(6) {
	case 0:
		grant.Spec.Clusters = h.Env(pick(w.random, []string{"prod", "dev"}))
	case 1:
		grant.Spec.Namespaces = []string{w.someNamespace()}
	case 2:
		grant.Spec.ExpiresAt = in(pick(w.random, []time.Duration{-time.Hour, time.Hour}))
	}
	h.Create(w.t, w.Hub.Client, grant)
	w.grants = append(w.grants, grant)
}

func (w *world) revoke() {
	if len(w.grants) > 1 {
		i := w.random.IntN(len(w.grants))
		h.Must(w.t, w.Hub.Client.Delete(w.t.Context(), w.grants[i]))
		w.grants = slices.Delete(w.grants, i, i+1)
	}
}

func (w *world) changeRole() {
	grant, role := pick(w.random, w.grants), w.someRole()
	h.Must(w.t, h.Edit(w.t.Context(), w.Hub.Client, grant, func() { grant.Spec.Role = role }))
}

func (w *world) editTenant(change func(*v1alpha1.TenantSpec)) {
	tenant := pick(w.random, w.tenants[1:])
	h.Must(w.t, h.Edit(w.t.Context(), w.Hub.Client, tenant, func() { tenant.Annotations = forced(); change(&tenant.Spec) }))
}

func (w *world) move() {
	parent := pick(w.random, w.tenants).Name
	w.editTenant(func(spec *v1alpha1.TenantSpec) { spec.Parent = parent })
}

func (w *world) narrow() {
	selector := pick(w.random, []*metav1.LabelSelector{nil, h.Env("prod"), h.Env("dev")})
	w.editTenant(func(spec *v1alpha1.TenantSpec) { spec.Clusters = selector })
}

func (w *world) rehome() {
	namespace, tenant := namespaceNamed(w.someNamespace()), pick(w.random, w.tenants).Name
	for _, cluster := range []*sandbox.Cluster{w.East, w.West} {
		h.Must(w.t, h.Edit(w.t.Context(), cluster.Client, namespace, func() { namespace.Labels[v1alpha1.TenantLabel] = tenant }))
	}
	w.homes[namespace.Name] = tenant
}

// ancestry is empty for a tenant that hangs from a cycle.
func (w *world) ancestry(name string) []*v1alpha1.Tenant {
	var path []*v1alpha1.Tenant
	for ; name != ""; name = path[len(path)-1].Spec.Parent {
		if len(path) > len(w.tenants) {
			return nil
		}
		path = append(path, w.tenants[slices.IndexFunc(w.tenants, func(tenant *v1alpha1.Tenant) bool { return tenant.Name == name })])
	}
	return path
}

// held returns the user's unexpired Grants on a tenant or above it.
func (w *world) held(user *h.User, tenant string) []v1alpha1.GrantSpec {
	var specs []v1alpha1.GrantSpec
	for _, ancestor := range w.ancestry(tenant) {
		for _, grant := range w.grants {
			who := grant.Spec.Subjects[0].Name
			if grant.Namespace == v1alpha1.HomeOf(ancestor.Name) && (who == user.Name || slices.Contains(user.Groups, who)) &&
				(grant.Spec.ExpiresAt == nil || grant.Spec.ExpiresAt.After(time.Now())) {
				specs = append(specs, grant.Spec)
			}
		}
	}
	return specs
}

func (w *world) strengthIn(user *h.User, cluster, namespace string) int {
	allows := func(selector *metav1.LabelSelector) bool {
		return selector == nil || selector.MatchLabels["env"] == envs[cluster]
	}
	if slices.ContainsFunc(w.ancestry(w.homes[namespace]), func(tenant *v1alpha1.Tenant) bool { return !allows(tenant.Spec.Clusters) }) {
		return 0
	}
	strongest := 0
	for _, spec := range w.held(user, w.homes[namespace]) {
		if allows(spec.Clusters) && (spec.Namespaces == nil || spec.Namespaces[0] == namespace) {
			strongest = max(strongest, strength[spec.Role])
		}
	}
	return strongest
}

func (w *world) compare() error {
	var failure error
	expect := func(user *h.User, cluster *sandbox.Cluster, right h.Right, want bool) {
		switch {
		case failure != nil:
		case want:
			w.allowed++
			failure = user.Can(cluster, right)
		default:
			failure = user.Cannot(cluster, right)
		}
	}
	owns := func(user *h.User, tenant string) bool {
		return slices.ContainsFunc(w.held(user, tenant), func(spec v1alpha1.GrantSpec) bool {
			return spec.Role == "owner" && spec.Clusters == nil && spec.Namespaces == nil
		})
	}
	for _, user := range w.users {
		for namespace := range w.homes {
			for _, cluster := range []*sandbox.Cluster{w.East, w.West} {
				for needed, right := range rights {
					right.Namespace = namespace
					expect(user, cluster, right, w.strengthIn(user, cluster.Name, namespace) >= needed)
				}
			}
		}
		for _, tenant := range w.tenants {
			home, sees := v1alpha1.HomeOf(tenant.Name), len(w.held(user, tenant.Name)) > 0
			expect(user, w.Hub, h.Right{Verb: "get", Resource: "tenants.banyan.dev", Name: tenant.Name}, sees)
			expect(user, w.Hub, h.Right{Verb: "list", Resource: "grants.banyan.dev", Namespace: home}, sees)
			expect(user, w.Hub, h.Right{Verb: "get", Resource: "secrets", Namespace: home}, owns(user, tenant.Name))
			expect(user, w.Hub, h.Right{Verb: "update", Resource: "tenants.banyan.dev", Name: tenant.Name}, owns(user, tenant.Spec.Parent))
		}
	}
	return failure
}
