package sight

import (
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/auth/rbac/validation"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
)

// Grant is a Grant as it bears on a tenant.
type Grant struct {
	Name, From, Role string
	Inherited        bool
	Subjects         Some[v1alpha1.Subject]
	// Limits says where it holds, if not in every namespace.
	Limits string
	// Expires is zero for a Grant that stays.
	Expires   time.Time
	Health    Health
	Revocable bool
}

func (s Sight) grant(stored *v1alpha1.Grant, seenFrom string, most int) Grant {
	from, spec := v1alpha1.TenantOf(stored), stored.Spec
	grant := Grant{
		Name: stored.Name, From: from, Role: spec.Role, Inherited: from != seenFrom, Subjects: First(spec.Subjects, most),
		Health: HealthOf(stored), Revocable: from == seenFrom && s.MayRevoke(stored),
	}
	if spec.ExpiresAt != nil {
		grant.Expires, spec.ExpiresAt = spec.ExpiresAt.Time, nil
	}
	grant.Limits = access.Limits(spec)
	return grant
}

// GrantsTo returns the Grants in a scope that name a subject or one of these groups.
func (s Sight) GrantsTo(scope audit.Scope, subject v1alpha1.Subject, groups []string) Some[Grant] {
	return s.grantsIn(scope, func(spec v1alpha1.GrantSpec) bool {
		return slices.ContainsFunc(spec.Subjects, func(named v1alpha1.Subject) bool {
			return audit.Canonical(named) == audit.Canonical(subject) || (named.Kind == v1alpha1.GroupKind && slices.Contains(groups, named.Name))
		})
	})
}

// GrantsAllowing returns the Grants in a scope that allow something by one of Banyan's own roles, as the hub has it.
// It is what can be told to someone who may read Grants, but no bindings.
func (s Sight) GrantsAllowing(scope audit.Scope, question audit.Question) Some[Grant] {
	asked := question.Resource
	wanted := []rbacv1.PolicyRule{{
		Verbs: []string{question.Verb}, APIGroups: []string{asked.Group}, Resources: []string{strings.TrimSuffix(asked.Resource+"/"+asked.Subresource, "/")},
	}}
	allows := map[string]bool{}
	for _, name := range []string{v1alpha1.RoleView, v1alpha1.RoleEdit, v1alpha1.RoleAdmin} {
		if role := s.tree.Get[*rbacv1.ClusterRole]("", name); role != nil && asked.Namespaced {
			allows[name], _ = validation.Covers(role.Rules, wanted)
		}
	}
	allows[v1alpha1.RoleOwner] = allows[v1alpha1.RoleAdmin]
	return s.grantsIn(scope, func(spec v1alpha1.GrantSpec) bool { return allows[spec.Role] })
}

// grantsIn picks among the Grants that the person sees, that have not expired, and that bear on a scope.
func (s Sight) grantsIn(scope audit.Scope, pick func(v1alpha1.GrantSpec) bool) Some[Grant] {
	bearing := sets.New[string]()
	for _, top := range s.topsOf(scope.Tenant) {
		for _, tenant := range s.tree.Subtree(top) {
			if scope.Namespace == "" || slices.ContainsFunc(s.clusters, func(cluster *v1alpha1.Cluster) bool {
				return s.fleet.Named(cluster.Name, scope.Namespace).Tenant() == tenant
			}) {
				bearing.Insert(s.tree.Lineage(tenant)...)
			}
		}
	}
	var grants []*v1alpha1.Grant
	for _, tenant := range slices.DeleteFunc(s.Tenants(), func(tenant string) bool { return !bearing.Has(tenant) }) {
		for _, grant := range byName(s.tree.InHome[*v1alpha1.Grant](tenant)) {
			only := grant.Spec.Namespaces
			if pick(grant.Spec) && !access.Expired(s.tree, grant) && (scope.Namespace == "" || len(only) == 0 || slices.Contains(only, scope.Namespace)) {
				grants = append(grants, grant)
			}
		}
	}
	return firstAs(grants, MaxRows, func(grant *v1alpha1.Grant) Grant { return s.grant(grant, v1alpha1.TenantOf(grant), screenful) })
}
