package access

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// ClusterWide returns the part of ForTenant that gives a Grant's role in all of a cluster.
func ClusterWide(t *tree.Tree, cluster *v1alpha1.Cluster, tenant string, local LocalRoles) []client.Object {
	path := t.Path(tenant)
	if path == nil {
		return nil
	}
	return wideBindings(t, cluster, tenant, slices.Collect(Along(t, path[len(path)-1:])), local)
}

// IsClusterWide tells by its name a binding that ClusterWide gives.
func IsClusterWide(binding string) bool { return strings.HasPrefix(binding, prefix+"wide:") }

// GrantedAs returns the name by which Grants know a ClusterRole that Banyan binds.
func GrantedAs(role string) string {
	if name, renamed := RenamedCopy(role); renamed {
		return name
	}
	return strings.TrimPrefix(role, prefix)
}

// ResultingRoles returns the roles of Grants whose rights follow those of a hub's ClusterRole.
func ResultingRoles(hubRole string) []string {
	if hubRole == v1alpha1.RoleAdmin {
		return []string{hubRole, v1alpha1.RoleOwner, v1alpha1.RoleProvisioner}
	}
	return []string{hubRole}
}

// OriginOf returns the hub's ClusterRole whose rules a role has, given its name as GrantedAs does.
func OriginOf(role string) string {
	if role == v1alpha1.RoleOwner || prefix+role == homeOwnerRole {
		return v1alpha1.RoleAdmin
	}
	return role
}

// The values of the label banyan.dev/generated on what ForTenant and ClusterRoles give.
const (
	TenantsSet = string(tenantTask)
	RolesSet   = string(rolesTask)
	CopiesSet  = string(copiesTask)
)
