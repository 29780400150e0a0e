package access

import (
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

const (
	prefix = "banyan:"

	homeViewerRole      = prefix + "home-viewer"
	homeProvisionerRole = prefix + "home-provisioner"
	homeOwnerRole       = prefix + "home-owner"
	homeStewardRole     = prefix + "home-steward"
)

// ranked lists the roles that hold each other, the weakest first.
var ranked = []string{v1alpha1.RoleView, v1alpha1.RoleEdit, v1alpha1.RoleAdmin, v1alpha1.RoleOwner}

var (
	reading = []string{"get", "list", "watch"}
	writing = []string{"create", "update", "patch", "delete", "deletecollection"}
)

func isBuiltIn(role string) bool {
	return role == v1alpha1.RoleProvisioner || slices.Contains(ranked, role)
}

// LocalRoles looks up a ClusterRole that a cluster has of its own, and that Banyan did not write.
type LocalRoles func(name string) (rules []rbacv1.PolicyRule, exists bool)

// boundRole is the ClusterRole that stands for a Grant's role in a cluster. A hub's role keeps its name,
// unless the cluster has its own of that name: that one is neither overwritten nor trusted to be the same.
func boundRole(t *tree.Tree, cluster, role string, local LocalRoles) string {
	if isBuiltIn(role) {
		return prefix + role
	}
	if _, taken := local(role); taken && needsCopy(t, cluster, role) {
		return prefix + "hub:" + role
	}
	return role
}

// needsCopy is false for roles that Banyan itself generates, in each cluster that needs them.
func needsCopy(t *tree.Tree, cluster, role string) bool {
	_, generated := hubRole(t, role).Labels[v1alpha1.GeneratedLabel]
	return cluster != v1alpha1.HubCluster && !generated
}

// ClusterRoles returns the roles that Grants are bound to in one cluster. None is aggregated: a copy holds
// the rules that the hub's role has after aggregation, so it is the same whatever else the cluster has.
func ClusterRoles(t *tree.Tree, cluster *v1alpha1.Cluster, local LocalRoles) []client.Object {
	return append(ownRoles(t, cluster, local), copiedRoles(t, cluster, local)...)
}

func copiedRoles(t *tree.Tree, cluster *v1alpha1.Cluster, local LocalRoles) []client.Object {
	var roles []client.Object
	for _, role := range t.GrantedRoles() {
		if !isBuiltIn(role) && RoleExists(t, role) && needsCopy(t, cluster.Name, role) && grantedIn(t, role, cluster) {
			roles = append(roles, clusterRole(boundRole(t, cluster.Name, role, local), hubRole(t, role).Rules...))
		}
	}
	return roles
}

func ownRoles(t *tree.Tree, cluster *v1alpha1.Cluster, local LocalRoles) []client.Object {
	var roles []client.Object
	for _, role := range ranked {
		roles = append(roles, clusterRole(prefix+role, builtInRules(t, role, local)...))
	}
	if cluster.Name == v1alpha1.HubCluster {
		// A LimitRange binds nobody in a home. It is there to be shared.
		roles = append(roles, clusterRole(homeOwnerRole, append(builtInRules(t, v1alpha1.RoleAdmin, local), rule("", "limitranges", writing...))...))
		roles = append(roles, hubRoles()...)
	}
	return roles
}

func grantedIn(t *tree.Tree, role string, cluster *v1alpha1.Cluster) bool {
	for path, grant := range ofRole(t, role) {
		if Reaches(t, path.Tenant().Name, grant.Spec, cluster) {
			return true
		}
	}
	return false
}

// builtInRules gives what the cluster's own role has, which its operators extend, and all that the hub's has.
func builtInRules(t *tree.Tree, role string, local LocalRoles) []rbacv1.PolicyRule {
	if role == v1alpha1.RoleOwner {
		// Bound in a namespace, these verbs reach that namespace alone.
		return append(builtInRules(t, v1alpha1.RoleAdmin, local), rule("", "namespaces", "get", "update", "patch", "delete"))
	}
	own, _ := local(role)
	rules := slices.Clone(own)
	if hub := hubRole(t, role); hub != nil {
		for _, extra := range hub.Rules {
			// As a rule the two roles are the same, and Covers would take each apart verb by verb.
			if slices.ContainsFunc(own, func(rule rbacv1.PolicyRule) bool { return reflect.DeepEqual(rule, extra) }) {
				continue
			}
			if covered, _ := validation.Covers(own, []rbacv1.PolicyRule{extra}); !covered {
				rules = append(rules, extra)
			}
		}
	}
	return rules
}

// hubRoles are those for homes, and those that fold Banyan's kinds into view, edit and admin.
func hubRoles() []client.Object {
	seeKinds := rbacv1.PolicyRule{APIGroups: []string{v1alpha1.Group}, Resources: homeResources, Verbs: reading}
	writeSpaces := rule(v1alpha1.Group, "spaces", writing...)
	writeGrants := rule(v1alpha1.Group, "grants", writing...)
	return []client.Object{
		clusterRole(homeViewerRole, seeKinds, rule("", "namespaces", "get"), rule("", "events", reading...), rule("events.k8s.io", "events", reading...)),
		clusterRole(homeProvisionerRole, writeSpaces, rule(v1alpha1.Group, "spaces", provisionVerb)),
		clusterRole(homeStewardRole, writeSpaces, writeGrants),
		FoldInto(v1alpha1.RoleView, "tenancy", seeKinds),
		FoldInto(v1alpha1.RoleEdit, "tenancy", writeSpaces),
		FoldInto(v1alpha1.RoleAdmin, "tenancy", writeGrants),
	}
}

// homeResources are the kinds in a home that everyone with a Grant may read.
var homeResources = []string{"grants", "spaces", "guardrails", "namespacenetworks", "namespaceindexes"}

// FoldInto returns a ClusterRole that aggregation adds to view, edit or admin, and so to the roles above that one.
func FoldInto(role, topic string, rules ...rbacv1.PolicyRule) client.Object {
	folded := clusterRole(prefix+"aggregate-to-"+role+":"+topic, rules...)
	folded.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + role: "true"}
	return folded
}

// clusterRole copies its rules, because a client decodes the server's answer into the object that it wrote.
func clusterRole(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	role := &rbacv1.ClusterRole{Name: name}
	for _, rule := range rules {
		role.Rules = append(role.Rules, *rule.DeepCopy())
	}
	return role
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}
