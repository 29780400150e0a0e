package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

// People returns a governed namespace's RoleBindings: one for each role, however many Grants give it.
func People(t *tree.Tree, namespace *desired.Namespace, local LocalRoles) []client.Object {
	if namespace.Path.WithheldIn(namespace.Cluster.Name) {
		return nil
	}
	holders := newHolders(namespace.Cluster.Name)
	for grant := range Along(t, namespace.Path) {
		spec := grant.Spec
		switch {
		case !inNamespaces(spec) || !coversNamespace(spec, namespace.Name) || !tree.Selects(spec.Clusters, namespace.Cluster):
		case spec.Role != v1alpha1.RoleProvisioner:
			holders.add(boundRole(t, namespace.Cluster.Name, spec.Role, local), spec.Subjects...)
		case namespace.Space != nil:
			if creator := CreatorOf(namespace.Space); creator.Name != "" && creator.In(grant) {
				holders.add(prefix+v1alpha1.RoleAdmin, creator.subject())
			}
		}
	}
	return holders.roleBindings(namespace.Name)
}

// HomePeople returns a home's RoleBindings.
func HomePeople(t *tree.Tree, home *desired.Namespace) []client.Object {
	if home.Path.WithheldIn(v1alpha1.HubCluster) {
		return nil
	}
	holders := newHolders(v1alpha1.HubCluster)
	for grant := range Along(t, home.Path) {
		spec := grant.Spec
		holders.add(homeViewerRole, spec.Subjects...)
		switch {
		case isFullOwner(spec):
			holders.add(homeOwnerRole, spec.Subjects...)
		case spec.Role == v1alpha1.RoleOwner:
			holders.add(homeStewardRole, spec.Subjects...)
		case spec.Role == v1alpha1.RoleProvisioner:
			holders.add(homeProvisionerRole, spec.Subjects...)
		}
	}
	return holders.roleBindings(home.Name)
}

// holders gathers the subjects of each ClusterRole in one cluster.
type holders struct {
	cluster string
	byRole  map[string]sets.Set[rbacv1.Subject]
}

func newHolders(cluster string) holders {
	return holders{cluster, map[string]sets.Set[rbacv1.Subject]{}}
}

func (h holders) add(role string, subjects ...v1alpha1.Subject) {
	for _, subject := range subjects {
		if !existsIn(subject, h.cluster) {
			continue
		}
		bound := rbacv1.Subject{Kind: string(subject.Kind), Namespace: subject.Namespace, Name: subject.Name}
		if subject.Kind != v1alpha1.ServiceAccountKind {
			bound.APIGroup = rbacv1.GroupName
		}
		if h.byRole[role] == nil {
			h.byRole[role] = sets.New[rbacv1.Subject]()
		}
		h.byRole[role].Insert(bound)
		// An admission policy that asks about a ServiceAccount leaves this group out of the question.
		if subject.Kind == v1alpha1.GroupKind && subject.Name == user.AllAuthenticated {
			bound.Name = serviceaccount.AllServiceAccountsGroup
			h.byRole[role].Insert(bound)
		}
	}
}

func (h holders) roles() []string { return slices.Sorted(maps.Keys(h.byRole)) }

func (h holders) of(role string) []rbacv1.Subject {
	return slices.SortedFunc(maps.Keys(h.byRole[role]), func(a, b rbacv1.Subject) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (h holders) roleBindings(namespace string) []client.Object {
	var bindings []client.Object
	for _, role := range h.roles() {
		// A binding's role cannot change, so the role is in its name.
		name := role
		if !strings.HasPrefix(role, prefix) {
			name = prefix + "role:" + role
		}
		bindings = append(bindings, &rbacv1.RoleBinding{
			Namespace: namespace, Name: name,
			RoleRef:  roleRef("ClusterRole", role),
			Subjects: h.of(role),
		})
	}
	return bindings
}

func (h holders) clusterRoleBinding(name, role string) client.Object {
	return &rbacv1.ClusterRoleBinding{Name: name, RoleRef: roleRef("ClusterRole", role), Subjects: h.of(role)}
}

// boundClusterRole returns a ClusterRole and its binding, or nothing if nobody holds it.
func (h holders) boundClusterRole(name string, rules ...rbacv1.PolicyRule) []client.Object {
	if len(h.byRole[name]) == 0 {
		return nil
	}
	return []client.Object{clusterRole(name, rules...), h.clusterRoleBinding(name, name)}
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}
