package harness

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
)

// Model says who should have which rights under a tree, and shares no code with the manager.
// Its Grants have one subject, and its selectors are those of Env.
type Model struct {
	Users   []*User
	Groups  []string
	Tenants []*v1alpha1.Tenant
	Grants  []*v1alpha1.Grant
	// Namespaces has the tenant of each namespace.
	Namespaces map[string]string
	// Allowed counts the reviews that were expected to say yes.
	Allowed int
}

// Roles go from the weakest to the strongest, and addedBy has a right that each one adds.
var (
	Roles   = []string{"view", "edit", "admin", "owner"}
	addedBy = []Right{
		{Verb: "list", Resource: "pods"},
		{Verb: "create", Resource: "deployments.apps"},
		{Verb: "create", Resource: "rolebindings.rbac.authorization.k8s.io"},
		{Verb: "delete", Resource: "namespaces"},
	}
	envs = map[string]string{"east": "prod", "west": "dev"}
)

// NewModel returns a model with three users in two groups, and no tenant.
func NewModel(tb testing.TB) *Model {
	groups := []string{Name("group"), Name("group")}
	users := []*User{NewUser(tb, "user"), NewUser(tb, "user", groups[0]), NewUser(tb, "user", groups...)}
	return &Model{Users: users, Groups: groups, Namespaces: map[string]string{}}
}

// Pick returns one at random.
func Pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// Ancestry returns a tenant and those above it. It is empty for one that hangs from a cycle.
func (m *Model) Ancestry(name string) []*v1alpha1.Tenant {
	var path []*v1alpha1.Tenant
	for ; name != ""; name = path[len(path)-1].Spec.Parent {
		if len(path) > len(m.Tenants) {
			return nil
		}
		path = append(path, m.Tenants[slices.IndexFunc(m.Tenants, func(tenant *v1alpha1.Tenant) bool { return tenant.Name == name })])
	}
	return path
}

// held returns the user's unexpired Grants on a tenant or above it.
func (m *Model) held(user *User, tenant string) []v1alpha1.GrantSpec {
	var specs []v1alpha1.GrantSpec
	for _, ancestor := range m.Ancestry(tenant) {
		for _, grant := range m.Grants {
			who := grant.Spec.Subjects[0].Name
			if grant.Namespace == v1alpha1.HomeOf(ancestor.Name) && (who == user.Name || slices.Contains(user.Groups, who)) &&
				(grant.Spec.ExpiresAt == nil || grant.Spec.ExpiresAt.After(time.Now())) {
				specs = append(specs, grant.Spec)
			}
		}
	}
	return specs
}

// roleIn returns the index of the user's strongest role in a namespace, or -1.
func (m *Model) roleIn(user *User, cluster, namespace string) int {
	allows := func(selector *metav1.LabelSelector) bool {
		return selector == nil || selector.MatchLabels["env"] == envs[cluster]
	}
	strongest := -1
	if slices.ContainsFunc(m.Ancestry(m.Namespaces[namespace]), func(tenant *v1alpha1.Tenant) bool { return !allows(tenant.Spec.Clusters) }) {
		return strongest
	}
	for _, spec := range m.held(user, m.Namespaces[namespace]) {
		if allows(spec.Clusters) && (spec.Namespaces == nil || spec.Namespaces[0] == namespace) {
			strongest = max(strongest, slices.Index(Roles, spec.Role))
		}
	}
	return strongest
}

func (m *Model) expect(user *User, cluster *sandbox.Cluster, right Right, want bool) error {
	if want {
		m.Allowed++
	}
	return user.expect(cluster, right, want)
}

// CompareNamespaces is nil if these clusters give each user in each namespace what the model does, and no more.
func (m *Model) CompareNamespaces(clusters ...*sandbox.Cluster) error {
	for _, user := range m.Users {
		for namespace := range m.Namespaces {
			for _, cluster := range clusters {
				for needed, right := range addedBy {
					right.Namespace = namespace
					if err := m.expect(user, cluster, right, m.roleIn(user, cluster.Name, namespace) >= needed); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// CompareHomes is the same for the Tenants and their homes.
func (m *Model) CompareHomes(hub *sandbox.Cluster) error {
	owns := func(user *User, tenant string) bool {
		return slices.ContainsFunc(m.held(user, tenant), func(spec v1alpha1.GrantSpec) bool {
			return spec.Role == "owner" && spec.Clusters == nil && spec.Namespaces == nil
		})
	}
	for _, user := range m.Users {
		for _, tenant := range m.Tenants {
			home, sees := v1alpha1.HomeOf(tenant.Name), len(m.held(user, tenant.Name)) > 0
			if err := cmp.Or(
				m.expect(user, hub, Right{Verb: "get", Resource: "tenants.banyan.dev", Name: tenant.Name}, sees),
				m.expect(user, hub, Right{Verb: "list", Resource: "grants.banyan.dev", Namespace: home}, sees),
				m.expect(user, hub, Right{Verb: "get", Resource: "secrets", Namespace: home}, owns(user, tenant.Name)),
				m.expect(user, hub, Right{Verb: "update", Resource: "tenants.banyan.dev", Name: tenant.Name}, owns(user, tenant.Spec.Parent)),
			); err != nil {
				return err
			}
		}
	}
	return nil
}
