package roles

import (
	"context"
	"fmt"
	"maps"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/manifest"
)

// Role is a Role or a ClusterRole, which has all the fields of either. Its Kind says which.
type Role struct {
	*rbacv1.ClusterRole

	// Document is where the role is written, or nil for one in a cluster.
	Document *manifest.Document
}

// The kinds of Role.
const (
	ClusterKind    = "ClusterRole"
	NamespacedKind = "Role"
)

func (r Role) String() string {
	if r.Kind == NamespacedKind && r.Namespace != "" {
		return r.Kind + " " + r.Namespace + "/" + r.Name
	}
	return r.Kind + " " + r.Name
}

// Decode returns the role in a document, of any version of the API, or false if that holds something else.
func Decode(document manifest.Document) (_ Role, isRole bool, _ error) {
	kind := document.Object.GroupVersionKind()
	switch {
	case kind.Group != rbacv1.GroupName, kind.Kind == ClusterKind+"Binding", kind.Kind == NamespacedKind+"Binding":
		return Role{}, false, nil
	case kind.Kind != ClusterKind && kind.Kind != NamespacedKind:
		return Role{}, false, document.Errorf("kind", "RBAC's kinds are Role, ClusterRole, RoleBinding and ClusterRoleBinding")
	}
	role := Role{&rbacv1.ClusterRole{}, &document}
	if err := document.Decode(role.ClusterRole); err != nil {
		return Role{}, true, err
	}
	if i, err := Check(role.Rules); err != nil {
		return Role{}, true, document.Errorf(rulePath(i), "%w", err)
	}
	return role, true, nil
}

// InFiles returns the roles among some documents.
func InFiles(documents []manifest.Document) (roles []Role, _ error) {
	for _, document := range documents {
		if role, isRole, err := Decode(document); err != nil {
			return nil, err
		} else if isRole {
			roles = append(roles, role)
		}
	}
	return roles, nil
}

// ListClusterRoles reads a cluster's ClusterRoles.
func ListClusterRoles(ctx context.Context, c client.Reader) (roles []Role, _ error) {
	var list rbacv1.ClusterRoleList
	err := c.List(ctx, &list)
	for _, role := range list.Items {
		role.Kind = ClusterKind
		roles = append(roles, Role{ClusterRole: &role})
	}
	return roles, err
}

// ListRoles reads the Roles of one namespace, or of all.
func ListRoles(ctx context.Context, c client.Reader, namespace string) (roles []Role, _ error) {
	var list rbacv1.RoleList
	err := c.List(ctx, &list, client.InNamespace(namespace))
	for _, role := range list.Items {
		role.Kind = NamespacedKind
		roles = append(roles, Role{ClusterRole: &rbacv1.ClusterRole{TypeMeta: role.TypeMeta, ObjectMeta: role.ObjectMeta, Rules: role.Rules}})
	}
	return roles, err
}

// With returns a set that also has the ClusterRoles among these, in the place of any of their names.
func (s Set) With(roles []Role) Set {
	with := Set{}
	maps.Copy(with, s)
	for _, role := range roles {
		if role.Kind == ClusterKind {
			with[role.Name] = role.ClusterRole
		}
	}
	return with
}

func rulePath(i int) string { return fmt.Sprintf("rules[%d]", i) }
