package appclaim

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

const (
	// AuthorRole is the ClusterRole for those who ship apps by claims alone.
	AuthorRole = "appclaim-author"

	// maxReferences keeps the guard's access checks within a policy's cost limit.
	maxReferences = 20
)

// Fence returns the roles and policies that go with the API in one cluster.
func Fence(t *tree.Tree, local access.LocalRoles) []client.Object {
	claims := []string{"appclaims", "appclaims/scale"}
	objects := slices.Concat(referenceGuard(), ownerGuard(), definitionGuard(), deputyRights(), []client.Object{
		access.FoldInto(v1alpha1.RoleView, "apps", rule(platformv1.Group, claims, "get", "list", "watch")),
		access.FoldInto(v1alpha1.RoleEdit, "apps", rule(platformv1.Group, claims, "create", "update", "patch", "delete", "deletecollection")),
	})
	// A role of this name that the platform team has written stays theirs. Grants copy the hub's.
	onHub := t.Get[*rbacv1.ClusterRole]("", AuthorRole)
	if _, taken := local(AuthorRole); taken || (onHub != nil && !metav1.HasLabel(onHub.ObjectMeta, v1alpha1.GeneratedLabel)) {
		return objects
	}
	return append(objects, &rbacv1.ClusterRole{Name: AuthorRole, Rules: []rbacv1.PolicyRule{
		rule(platformv1.Group, []string{"appclaims"}, "get", "list", "watch", "create", "update", "patch"),
		rule(platformv1.Group, []string{"appclaims/scale"}, "get", "update", "patch"),
	}})
}

func rule(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
}

// referenceGuard keeps a claim from giving its author a Secret, ConfigMap or ServiceAccount. Whoever may create
// pods has them all already. Any change but to the replicas is asked about, since a new image reads what the old one did.
func referenceGuard() []client.Object {
	named := func(resource, list, path string) string {
		return fmt.Sprintf(`object.spec.?%[2]s.orValue([]).filter(item, item.?%[3]s.hasValue()).map(item, [%[1]q, string(item.%[3]s)])`, resource, list, path)
	}
	validations := []admissionv1.Validation{policy.Require(
		fmt.Sprintf(`size(variables.references) <= %d`, maxReferences),
		fmt.Sprintf(`"this claim names " + string(size(variables.references)) + " Secrets, ConfigMaps and ServiceAccounts, and the most is %d for an author who may not create pods; merge some"`, maxReferences))}
	// One expression can afford only two access checks.
	for i := range maxReferences {
		resource, name := fmt.Sprintf("variables.references[%d][0]", i), fmt.Sprintf("variables.references[%d][1]", i)
		target := fmt.Sprintf(`authorizer.group("").resource(%s).namespace(request.namespace).name(%s)`, resource, name)
		validations = append(validations, policy.Require(
			fmt.Sprintf(`size(variables.references) <= %d || (%s == "serviceaccounts" ? %[3]s.subresource("token").check("create") : %[3]s.check("get")).allowed()`, i, resource, target),
			fmt.Sprintf(`"this claim uses " + %[1]s + "/" + %[2]s + ", which " + request.userInfo.username + " may not; it takes the right to "
+ (%[1]s == "serviceaccounts" ? "create its token" : "get it") + ", or to create pods in namespace " + request.namespace`, resource, name)))
	}
	const changed = `[[dyn(object.spec), dyn(oldObject.spec)], [dyn(oldObject.spec), dyn(object.spec)]].exists(pair,
  pair[0].exists(field, !(field in ["replicas", "maxReplicas"]) && !(field in pair[1] && pair[0][field] == pair[1][field])))`
	return policy.Validating{
		Name: "banyan-appclaim-references",
		Match: policy.Match{
			Rules: []admissionv1.NamedRuleWithOperations{policy.Namespaced(platformv1.Group, []string{"appclaims"}, policy.Create, policy.Update)},
			Conditions: []admissionv1.MatchCondition{{
				Name: "could-gain-something",
				Expression: `has(object.spec) && (has(object.spec.env) || has(object.spec.envFrom) || has(object.spec.imagePullSecrets) || has(object.spec.serviceAccountName))
&& (request.operation == "CREATE" || ` + changed + `)
&& !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()`,
			}},
		},
		Variables: []admissionv1.Variable{{Name: "references", Expression: "(" +
			named("secrets", "env", "valueFrom.secretKeyRef.name") + "\n+ " +
			named("secrets", "envFrom", "secretRef.name") + "\n+ " +
			named("secrets", "imagePullSecrets", "name") + "\n+ " +
			named("configmaps", "env", "valueFrom.configMapKeyRef.name") + "\n+ " +
			named("configmaps", "envFrom", "configMapRef.name") + "\n+ " +
			`(object.spec.?serviceAccountName.orValue("") == "" ? [] : [["serviceaccounts", string(object.spec.serviceAccountName)]])).distinct()`,
		}},
		Validations: validations,
	}.Deny()
}

// ownerGuard keeps the garbage collector from deleting a claim for someone who may only change it.
func ownerGuard() []client.Object {
	return policy.Validating{
		Name:  "banyan-appclaim-owners",
		Match: policy.Match{Rules: []admissionv1.NamedRuleWithOperations{policy.Namespaced(platformv1.Group, []string{"appclaims"}, policy.Update)}},
		Validations: []admissionv1.Validation{policy.Require(
			fmt.Sprintf(`dyn(object.metadata).?ownerReferences.orValue([]).all(owner, owner in dyn(oldObject.metadata).?ownerReferences.orValue([]))
|| authorizer.group(%q).resource("appclaims").namespace(request.namespace).name(request.name).check("delete").allowed()`, platformv1.Group),
			`"claim " + request.name + " would be deleted with a new owner, and " + request.userInfo.username + " may not delete it; leave its ownerReferences as they are"`)},
	}.Deny()
}

// definitionGuard binds admins too: the claims would go with their CRD, and the apps with the claims.
func definitionGuard() []client.Object {
	return policy.Validating{
		Name: "banyan-appclaim-definition",
		Match: policy.Match{
			Rules:   []admissionv1.NamedRuleWithOperations{policy.ClusterScoped("apiextensions.k8s.io", []string{"customresourcedefinitions"}, policy.Delete)},
			Objects: []metav1.LabelSelectorRequirement{policy.Has(definitionLabel)},
		},
		Validations: []admissionv1.Validation{policy.Require(
			fmt.Sprintf(`oldObject.metadata.?annotations[?%q].orValue("") == "true"`, v1alpha1.ForceAnnotation),
			policy.Quote(fmt.Sprintf("deleting this CRD would delete every AppClaim and the app that it runs; if you mean to, annotate it %s=true first", v1alpha1.ForceAnnotation)))},
	}.Deny()
}
