package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"banyan.dev/banyan/api/v1alpha1"
)

// maxListed is how many subjects, and how many namespaces, one Grant takes.
const maxListed = 256

// A holding is a role in a tenant.
type holding struct {
	tenant, role string
	// namespaces are joined by commas, and empty for all.
	namespaces string
}

// bind carries over a binding of a ClusterRole, in these namespaces or, for none, in the whole subtree.
func (s source) bind(field, role string, namespaces []string, subjects ...rbacv1.Subject) {
	if role == v1alpha1.RoleOwner || role == v1alpha1.RoleProvisioner || role == "" {
		s.notef(Stricter, field, "a Grant cannot name the ClusterRole %q, since owner and provisioner are Banyan's own roles; copy it under another name", role)
		return
	}
	s.grant(field, role, namespaces, subjects...)
}

func (s source) grant(field, role string, namespaces []string, subjects ...rbacv1.Subject) {
	key := holding{s.tenant.Name, role, strings.Join(namespaces, ",")}
	for _, bound := range subjects {
		if subject, ok := s.subject(bound); !ok {
			s.notef(Stricter, field, "a Grant cannot be given to %s %q, so it loses %s; name single users, groups or ServiceAccounts", bound.Kind, bound.Name, role)
		} else if !slices.Contains(s.access[key], subject) {
			s.access[key] = append(s.access[key], subject)
		}
	}
}

func (c *converter) subject(bound rbacv1.Subject) (_ v1alpha1.Subject, ok bool) {
	kind := v1alpha1.SubjectKind(bound.Kind)
	if namespace, name, err := serviceaccount.SplitUsername(bound.Name); err == nil && kind != v1alpha1.GroupKind {
		kind, bound.Namespace, bound.Name = v1alpha1.ServiceAccountKind, namespace, name
	}
	switch kind {
	case v1alpha1.ServiceAccountKind:
		return v1alpha1.Subject{Kind: kind, Namespace: bound.Namespace, Name: bound.Name, Cluster: c.Cluster}, bound.Namespace != "" && bound.Name != ""
	case v1alpha1.UserKind, v1alpha1.GroupKind:
		refused := strings.HasPrefix(bound.Name, "system:serviceaccount") || slices.Contains([]string{"", user.Anonymous, user.AllUnauthenticated}, bound.Name)
		return v1alpha1.Subject{Kind: kind, Name: bound.Name}, !refused
	default:
		return v1alpha1.Subject{}, false
	}
}

// grants returns a Grant for each holding, by tenant. Each names its cluster: so it stays there if the tenant is
// given more, and an owner writes no Tenants, Guardrails or shared objects, as no peer's owner does.
func (c *converter) grants() []*v1alpha1.Grant {
	var grants []*v1alpha1.Grant
	for _, key := range slices.SortedFunc(maps.Keys(c.access), func(a, b holding) int {
		return cmp.Or(cmp.Compare(a.tenant, b.tenant), cmp.Compare(a.role, b.role), cmp.Compare(a.namespaces, b.namespaces))
	}) {
		name, reaches := "imported-"+label(key.role, 40), [][]string{nil}
		if key.namespaces != "" {
			name += "." + digest(key.namespaces)
			reaches = slices.Collect(slices.Chunk(strings.Split(key.namespaces, ","), maxListed))
		}
		first := len(grants)
		for _, namespaces := range reaches {
			for subjects := range slices.Chunk(c.access[key], maxListed) {
				grant := &v1alpha1.Grant{
					Namespace: v1alpha1.HomeOf(key.tenant), Name: name,
					Spec: v1alpha1.GrantSpec{Role: key.role, Subjects: subjects, Clusters: c.onlyCluster(), Namespaces: namespaces},
				}
				if part := len(grants) - first; part > 0 {
					grant.Name = fmt.Sprintf("%s.%d", name, part+1)
				}
				grants = append(grants, grant)
			}
		}
	}
	return grants
}
