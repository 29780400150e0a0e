// Package audit tests who-can, access, revoke --all and roles against real API servers.
package audit

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

func users(people ...*h.User) (subjects []rbacv1.Subject) {
	for _, person := range people {
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: person.Name})
	}
	return subjects
}

func roleBinding(namespace, clusterRole string, subjects ...rbacv1.Subject) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		Namespace: namespace, Name: h.Name("by-hand"),
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: clusterRole}, Subjects: subjects,
	}
}

func clusterRoleBinding(clusterRole string, subjects ...rbacv1.Subject) *rbacv1.ClusterRoleBinding {
	b := roleBinding("", clusterRole, subjects...)
	return &rbacv1.ClusterRoleBinding{ObjectMeta: b.ObjectMeta, RoleRef: b.RoleRef, Subjects: subjects}
}

func clusterRole(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{Name: h.Name(name), Rules: rules}
}

func rule(verb, group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}
}
