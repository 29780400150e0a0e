// Package access compiles Grants to RBAC, and decides who may give what.
package access

import (
	"iter"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Expired reports whether a Grant's time has run out.
func Expired(t *tree.Tree, grant *v1alpha1.Grant) bool {
	return grant.Spec.ExpiresAt != nil && !grant.Spec.ExpiresAt.After(t.Now())
}

// RoleExists reports whether a role is Banyan's own or a ClusterRole on the hub.
func RoleExists(t *tree.Tree, role string) bool {
	return isBuiltIn(role) || hubRole(t, role) != nil
}

func hubRole(t *tree.Tree, name string) *rbacv1.ClusterRole {
	return t.Get[*rbacv1.ClusterRole]("", name)
}

func live(t *tree.Tree, grant *v1alpha1.Grant) bool {
	return grant.DeletionTimestamp == nil && !Expired(t, grant) && RoleExists(t, grant.Spec.Role)
}

// Along yields the live Grants of the tenants on a path: all that hold for its last tenant.
func Along(t *tree.Tree, path tree.Path) iter.Seq[*v1alpha1.Grant] {
	return func(yield func(*v1alpha1.Grant) bool) {
		for _, tenant := range path {
			for grant := range t.InHome[*v1alpha1.Grant](tenant.Name) {
				if live(t, grant) && !yield(withoutUsurpers(t, grant)) {
					return
				}
			}
		}
	}
}

// ofRole yields the live Grants of a role that belong to an attached tenant, with that tenant's path.
func ofRole(t *tree.Tree, role string) iter.Seq2[tree.Path, *v1alpha1.Grant] {
	return func(yield func(tree.Path, *v1alpha1.Grant) bool) {
		for grant := range t.GrantsOfRole(role) {
			path := t.Path(v1alpha1.TenantOf(grant))
			if live(t, grant) && path != nil && !yield(path, withoutUsurpers(t, grant)) {
				return
			}
		}
	}
}

// inNamespaces reports whether a Grant is bound namespace by namespace. An owner's is, whatever else it gives.
func inNamespaces(spec v1alpha1.GrantSpec) bool {
	return !isWide(spec) || spec.Role == v1alpha1.RoleOwner
}

func isWide(spec v1alpha1.GrantSpec) bool {
	return spec.Scope == v1alpha1.ScopeClusters || spec.Scope == v1alpha1.ScopeFleet
}

// clusterWide reports whether a tenant's Grant holds in all of a cluster.
func clusterWide(t *tree.Tree, tenant string, spec v1alpha1.GrantSpec, cluster *v1alpha1.Cluster) bool {
	if !isWide(spec) || !tree.Selects(spec.Clusters, cluster) {
		return false
	}
	return spec.Scope == v1alpha1.ScopeFleet || (cluster.Spec.Tenant != "" && t.Reaches(tenant, cluster))
}

// Reaches reports whether a tenant's Grant has any effect in a cluster.
func Reaches(t *tree.Tree, tenant string, spec v1alpha1.GrantSpec, cluster *v1alpha1.Cluster) bool {
	return clusterWide(t, tenant, spec, cluster) ||
		(inNamespaces(spec) && tree.Selects(spec.Clusters, cluster) && t.Reaches(tenant, cluster))
}

func coversNamespace(spec v1alpha1.GrantSpec, name string) bool {
	return len(spec.Namespaces) == 0 || slices.Contains(spec.Namespaces, name)
}

// isFullOwner tells an owner who is not narrowed to some clusters or namespaces. Only such a one writes what
// holds for the whole subtree.
func isFullOwner(spec v1alpha1.GrantSpec) bool {
	return spec.Role == v1alpha1.RoleOwner && len(spec.Namespaces) == 0 && tree.Implies(nil, spec.Clusters)
}

// Caller is someone as the hub's API server knows them.
type Caller struct {
	Name   string
	Groups []string
}

// In reports whether the caller is among a Grant's subjects.
func (c Caller) In(grant *v1alpha1.Grant) bool {
	return slices.ContainsFunc(grant.Spec.Subjects, func(subject v1alpha1.Subject) bool {
		switch subject.Kind {
		case v1alpha1.GroupKind:
			return slices.Contains(c.Groups, subject.Name)
		case v1alpha1.ServiceAccountKind:
			return existsIn(subject, v1alpha1.HubCluster) && serviceaccount.MatchesUsername(subject.Namespace, subject.Name, c.Name)
		default:
			return subject.Name == c.Name
		}
	})
}

// subject names the caller in a Grant's terms.
func (c Caller) subject() v1alpha1.Subject {
	if namespace, name, err := serviceaccount.SplitUsername(c.Name); err == nil {
		return v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: namespace, Name: name}
	}
	return v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: c.Name}
}

// CreatorOf returns the provisioner who made a Space. The name is empty if somebody else made it.
func CreatorOf(space *v1alpha1.Space) Caller {
	return Caller{
		Name:   space.Annotations[v1alpha1.CreatorAnnotation],
		Groups: strings.Split(space.Annotations[v1alpha1.CreatorGroupsAnnotation], "\n"),
	}
}

// existsIn is false for a ServiceAccount of another cluster, whose namesake here is somebody else.
func existsIn(subject v1alpha1.Subject, cluster string) bool {
	return subject.Kind != v1alpha1.ServiceAccountKind || subject.Cluster == cluster ||
		(subject.Cluster == "" && cluster == v1alpha1.HubCluster)
}
