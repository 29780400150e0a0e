package namespace

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/space"
)

const (
	// ourKeys matches Banyan's labels and annotations.
	ourKeys = `^([^/]+\.)?banyan\.dev/`
	// trustedKeys matches the labels and annotations of a namespace that other parts of a cluster take rights from.
	trustedKeys = `^(pod-security\.kubernetes\.io|scheduler\.alpha\.kubernetes\.io|resource\.kubernetes\.io|([^/]+\.)?openshift\.io)/`
	// describingKeys are harmless, though they match trustedKeys.
	describingKeys = `^openshift\.io/(display-name|description)$`
)

// Guards returns the policies that keep tenants in their own namespaces. They do not grow with the tree.
func Guards(cluster *v1alpha1.Cluster) []client.Object {
	guards := slices.Concat(namespaceGuard(), generatedGuard(), bindingNameGuard(), closedGuard(), clusterGuard(cluster))
	if cluster.Name == v1alpha1.HubCluster {
		guards = append(guards, homeGuard()...)
	}
	return guards
}

// namespaceGuard covers the subresources too, since labels can be changed through them.
func namespaceGuard() []client.Object {
	changedKeys := func(now, before string) string {
		return fmt.Sprintf(`%[1]s.filter(key, !(key in %[2]s) || %[1]s[key] != %[2]s[key]) + %[2]s.filter(key, !(key in %[1]s))`,
			"variables."+now, "variables."+before)
	}
	reserved := fmt.Sprintf(`"^(default$|%s)"`, strings.Join(space.ReservedPrefixes, "|"))
	// An API server works out every rule and message. Most new namespaces bring only their tenant, and are spared that.
	plain := fmt.Sprintf(`request.operation == "CREATE" && !has(object.metadata.annotations) && !has(object.metadata.ownerReferences)
&& object.metadata.?labels[?%[1]q].orValue("") != "" && object.metadata.labels.all(key, key in [%[1]q, %[2]q])
&& !object.metadata.name.matches(%[3]s) && %[4]s`,
		v1alpha1.TenantLabel, corev1.LabelMetadataName, reserved,
		access.MayClaim(fmt.Sprintf("object.metadata.labels[%q]", v1alpha1.TenantLabel), "object.metadata.name"))
	return policy.Validating{
		Name: "banyan-namespaces",
		Match: policy.Match{
			Rules: []admissionv1.NamedRuleWithOperations{
				policy.ClusterScoped("", []string{"namespaces", "namespaces/status", "namespaces/finalize"}, policy.Create, policy.Update),
			},
			Conditions: []admissionv1.MatchCondition{{Name: "in-doubt", Expression: "!(" + plain + ") && !" + policy.IsAdmin}},
		},
		Variables: []admissionv1.Variable{
			{Name: "name", Expression: `object.metadata.name`},
			{Name: "isNew", Expression: `request.operation == "CREATE"`},
			{Name: "labels", Expression: `object.metadata.?labels.orValue({})`},
			{Name: "annotations", Expression: `object.metadata.?annotations.orValue({})`},
			{Name: "oldLabels", Expression: `variables.isNew ? {} : oldObject.metadata.?labels.orValue({})`},
			{Name: "oldAnnotations", Expression: `variables.isNew ? {} : oldObject.metadata.?annotations.orValue({})`},
			{Name: "tenant", Expression: fmt.Sprintf(`(variables.isNew ? variables.labels : variables.oldLabels)[?%q].orValue("")`, v1alpha1.TenantLabel)},
			{Name: "inTree", Expression: fmt.Sprintf(`variables.tenant != "" || %q in variables.oldLabels`, v1alpha1.HomeLabel)},
			{Name: "changed", Expression: changedKeys("labels", "oldLabels") + " + " + changedKeys("annotations", "oldAnnotations")},
			{Name: "forbidden", Expression: fmt.Sprintf(
				`variables.changed.filter(key, !(variables.isNew && variables.inTree && key == %q) && (key.matches(%q) || (variables.inTree && key.matches(%q) && !key.matches(%q))))`,
				v1alpha1.TenantLabel, ourKeys, trustedKeys, describingKeys)},
		},
		Validations: []admissionv1.Validation{
			policy.Require(
				fmt.Sprintf(`!variables.isNew || !(variables.inTree ? variables.name.matches(%s) : variables.name.startsWith(%q))`,
					reserved, v1alpha1.HomePrefix),
				fmt.Sprintf(`"the name " + variables.name + " is reserved, as are default and all that begin with %s"`, strings.Join(space.ReservedPrefixes, ", "))),
			policy.Require(
				`!variables.isNew || variables.inTree || !`+access.IsCreator,
				fmt.Sprintf(`"say which tenant namespace " + variables.name + " is for, with the label %s or with 'banyan create namespace " + variables.name + " --tenant TENANT'. "
+ (variables.annotations[?%q].orValue("") == "" ? "'banyan tree' shows your tenants" : "Your choices: " + variables.annotations[%[2]q] + ", or a tenant below one of them")`,
					v1alpha1.TenantLabel, access.ChoicesAnnotation)),
			policy.Require(
				`!variables.isNew || !variables.inTree || `+access.MayClaim("variables.tenant", "variables.name"),
				`request.userInfo.username + " may not create namespace " + variables.name + " for tenant " + variables.tenant
+ ": it takes an owner's Grant that covers this name and cluster, and a cluster that the tenant may use. 'banyan describe' shows both"`),
			policy.Require(
				`size(variables.forbidden) == 0`,
				`"only a platform admin sets, changes or removes " + variables.forbidden.join(", ") + " on namespace " + variables.name`),
			policy.Require(
				`!variables.inTree || object.metadata.?ownerReferences.orValue([]) == (variables.isNew ? [] : oldObject.metadata.?ownerReferences.orValue([]))`,
				`"namespace " + variables.name + " may have no ownerReference, because deleting its owner would delete all that it holds"`),
		},
	}.Deny()
}

// generatedGuard keeps tenants from what Banyan writes in their namespaces. The namespace controller stays free to delete it.
func generatedGuard() []client.Object {
	return policy.Validating{
		Name: "banyan-generated",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("*", []string{"*"}, policy.Create, policy.Update, policy.Delete)},
			Objects:    []metav1.LabelSelectorRequirement{policy.Has(v1alpha1.GeneratedLabel)},
			Conditions: []admissionv1.MatchCondition{policy.NotAdmin},
		},
		Validations: []admissionv1.Validation{policy.Require(
			`request.operation == "DELETE" && has(namespaceObject.metadata.deletionTimestamp) &&
authorizer.group("").resource("namespaces").subresource("finalize").check("update").allowed()`,
			fmt.Sprintf(`request.kind.kind + " " + (request.operation == "CREATE" ? object : oldObject).metadata.name
+ " is Banyan's, by its label %s; change the Tenant, Grant or other object on the hub that it comes from"`, v1alpha1.GeneratedLabel))},
	}.Deny()
}

// bindingNameGuard keeps the names of Banyan's RoleBindings free. A squatter's role could not be changed,
// nor the squatter be replaced if it had a finalizer.
func bindingNameGuard() []client.Object {
	return policy.Validating{
		Name: "banyan-binding-names",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced(rbacv1.GroupName, []string{"rolebindings"}, policy.Create)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.InTree},
			Objects:    []metav1.LabelSelectorRequirement{policy.Lacks(v1alpha1.GeneratedLabel)},
		},
		Validations: []admissionv1.Validation{policy.Require(`!object.metadata.name.startsWith("banyan:") || `+policy.IsAdmin,
			`"the names of RoleBindings that begin with banyan: are reserved; choose another"`)},
	}.Deny()
}

// closedGuard matches by labels alone, so a pod in an open namespace costs no CEL.
func closedGuard() []client.Object {
	return policy.Validating{
		Name: "banyan-closed",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("", []string{"pods", "services", "persistentvolumeclaims"}, policy.Create)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.InTree, policy.IsNot(v1alpha1.StateLabel, v1alpha1.StateOpen)},
		},
		Validations: []admissionv1.Validation{policy.Require("false", fmt.Sprintf(
			`"namespace " + request.namespace + " is closed: " + namespaceObject.metadata.?annotations[?%q].orValue("Banyan's manager has yet to give it its limits")`,
			v1alpha1.ClosedReasonAnnotation))},
	}.Enforce()
}

// homeGuard keeps workloads and traffic out of homes, where no budget or pod rule holds.
func homeGuard() []client.Object {
	rules := []admissionv1.NamedRuleWithOperations{
		policy.Namespaced("", []string{"pods", "replicationcontrollers", "services", "endpoints", "persistentvolumeclaims"}, policy.Create),
		policy.Namespaced("networking.k8s.io", []string{"ingresses"}, policy.Create),
	}
	for _, group := range []string{"apps", "batch", "discovery.k8s.io", "gateway.networking.k8s.io", "platform.labhub.io", "resource.k8s.io", "route.openshift.io"} {
		rules = append(rules, policy.Namespaced(group, []string{"*"}, policy.Create))
	}
	return policy.Validating{
		Name:  "banyan-homes",
		Match: policy.Match{Rules: rules, Namespaces: []metav1.LabelSelectorRequirement{policy.Has(v1alpha1.HomeLabel)}},
		Validations: []admissionv1.Validation{policy.Require("false",
			`"namespace " + request.namespace + " is a tenant's home, which runs no workloads; make a namespace with 'banyan create namespace'"`)},
	}.Deny()
}

// clusterGuard holds what a Cluster's spec says of new namespaces. It binds admins too.
func clusterGuard(cluster *v1alpha1.Cluster) []client.Object {
	inTree := fmt.Sprintf(`object.metadata.?labels[?%q].orValue("") != ""`, v1alpha1.TenantLabel)
	var validations []admissionv1.Validation
	if cluster.Spec.Cordoned {
		validations = append(validations, policy.Require("!("+inTree+")",
			policy.Quote(fmt.Sprintf("cluster %s is cordoned and takes no new tenant namespaces; use another, or ask a platform admin", cluster.Name))))
	}
	if cluster.Spec.RequireTenant {
		exempt := append([]string{"default", "kube-*", v1alpha1.HomePrefix + "*"}, cluster.Spec.ExemptNamespaces...)
		validations = append(validations, policy.Require(
			inTree+" || "+policy.List(exempt)+`.exists(name, name.endsWith("*") ? object.metadata.name.startsWith(name.replace("*", "")) : object.metadata.name == name)`,
			policy.Quote(fmt.Sprintf("cluster %s requires a tenant for every namespace; set the label %s, or add the name to the Cluster's spec.exemptNamespaces",
				cluster.Name, v1alpha1.TenantLabel))))
	}
	if len(validations) == 0 {
		return nil
	}
	return policy.Validating{
		Name:        "banyan-new-namespaces",
		Match:       policy.Match{Rules: []admissionv1.NamedRuleWithOperations{policy.ClusterScoped("", []string{"namespaces"}, policy.Create)}},
		Validations: validations,
	}.Deny()
}
