package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// MadeFrom names the hub's role whose rules one of Banyan's ClusterRoles holds, and says whether it also holds those
// of the cluster's own role of that name. The name is empty for a role that Banyan did not write.
func MadeFrom(role *rbacv1.ClusterRole) (name string, alsoLocal bool) {
	if _, generated := role.Labels[v1alpha1.GeneratedLabel]; !generated {
		return "", false
	}
	switch builtIn, ours := strings.CutPrefix(role.Name, prefix); {
	case role.Name == homeOwnerRole || role.Name == prefix+v1alpha1.RoleOwner:
		return v1alpha1.RoleAdmin, true
	case ours && slices.Contains(ranked, builtIn):
		return builtIn, true
	default:
		name, _ = RenamedCopy(role.Name)
		return name, false
	}
}

// RenamedCopy reports whether a ClusterRole is the copy of a hub's role whose own name was taken, and gives that name.
func RenamedCopy(role string) (name string, renamed bool) {
	return strings.CutPrefix(role, prefix+"hub:")
}
