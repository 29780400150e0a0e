package access

import (
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// RBAC cannot bound a creation, so one binding lets every owner create namespaces, and an admission policy
// asks the authorizer about these verbs, which no API serves, to hold each to their own tenants.
const (
	creatorVerb   = "create-as-owner"
	claimVerb     = "claim"
	provisionVerb = "provision"
)

// IsCreator is CEL for "a Grant lets the requester create namespaces in this cluster".
const IsCreator = `authorizer.group("banyan.dev").resource("namespaces").check("` + creatorVerb + `").allowed()`

// IsProvisioner is CEL for "the requester is a provisioner in the request's namespace".
const IsProvisioner = `authorizer.group("banyan.dev").resource("spaces").namespace(request.namespace).check("` + provisionVerb + `").allowed()`

// MayClaim is CEL for "the requester may create this namespace for this tenant", given CEL for both names.
func MayClaim(tenant, namespace string) string {
	return fmt.Sprintf(`authorizer.group(%q).resource("namespaces").subresource(%s).namespace(%q).name(%s).check(%q).allowed()`,
		v1alpha1.Group, tenant, v1alpha1.SystemNamespace, namespace, claimVerb)
}

// Creators returns the one binding for all who may create namespaces in a cluster and, on the hub, the one for
// all who may create Tenants.
func Creators(t *tree.Tree, cluster *v1alpha1.Cluster) []client.Object {
	const namespaces, tenants = prefix + "namespace-creator", prefix + "tenant-creator"
	holders := newHolders(cluster.Name)
	for path, grant := range ofRole(t, v1alpha1.RoleOwner) {
		if path.WithheldIn(cluster.Name) {
			continue
		}
		if _, ok := ownerEntry(t, path.Tenant().Name, grant, cluster); ok {
			holders.add(namespaces, grant.Spec.Subjects...)
		}
		if cluster.Name == v1alpha1.HubCluster && isFullOwner(grant.Spec) {
			holders.add(tenants, grant.Spec.Subjects...)
		}
	}
	return append(
		holders.boundClusterRole(namespaces, rule("", "namespaces", "create"), rule(v1alpha1.Group, "namespaces", creatorVerb)),
		holders.boundClusterRole(tenants, rule(v1alpha1.Group, "tenants", "create"))...)
}

// ownerEntry returns the highest tenant for which an owner's Grant allows namespaces in the cluster.
func ownerEntry(t *tree.Tree, tenant string, grant *v1alpha1.Grant, cluster *v1alpha1.Cluster) (string, bool) {
	if grant.Spec.Role != v1alpha1.RoleOwner || !tree.Selects(grant.Spec.Clusters, cluster) {
		return "", false
	}
	return t.Entry(tenant, cluster)
}

// claims answer MayClaim. They are bound in one namespace, so that no other request pays for scanning them.
func claims(t *tree.Tree, cluster *v1alpha1.Cluster, tenant string, grants []*v1alpha1.Grant) []client.Object {
	var objects []client.Object
	for _, grant := range grants {
		entry, ok := ownerEntry(t, tenant, grant, cluster)
		if !ok {
			continue
		}
		name := prefix + "claim:" + tenant + ":" + grant.Name
		holders := newHolders(cluster.Name)
		if holders.add(name, grant.Spec.Subjects...); len(holders.byRole) == 0 {
			continue
		}
		claim := rbacv1.PolicyRule{APIGroups: []string{v1alpha1.Group}, Verbs: []string{claimVerb}, ResourceNames: grant.Spec.Namespaces}
		for _, below := range t.Subtree(entry) {
			if t.Path(below).MayUse(cluster) {
				claim.Resources = append(claim.Resources, "namespaces/"+below)
			}
		}
		meta := metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: name}
		objects = append(objects,
			&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{*claim.DeepCopy()}},
			&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: roleRef("Role", name), Subjects: holders.of(name)})
	}
	return objects
}
