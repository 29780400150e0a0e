package confine

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

const (
	isNew    = policy.IsNew
	tenantOf = `namespaceObject.metadata.labels["` + v1alpha1.TenantLabel + `"]`
	// maxQuoted keeps a message under the length past which an API server drops it.
	maxQuoted = 1000
	// maxMessages is how many such messages fit in one.
	maxMessages = 3
)

// Policies returns what enforces the rules in one cluster. Their number does not grow with the tree.
// Each judges only what a request adds, so an object that predates a rule can still be edited and deleted.
func Policies(t *tree.Tree, cluster *v1alpha1.Cluster) []client.Object {
	reserved := reservedKeys(t, cluster)
	return slices.Concat(
		placeDaemonSets(), podPolicy(), workloadPolicy(), reservedPolicy(reserved), bindingPolicy(reserved),
		classPolicy("banyan-storage-classes", policy.Namespaced("", []string{"persistentvolumeclaims"}, policy.Create, policy.Update),
			storageClasses, "storageClassName", corev1.BetaStorageClassAnnotation),
		classPolicy("banyan-ingress-classes", policy.Namespaced("networking.k8s.io", []string{"ingresses"}, policy.Create, policy.Update),
			ingressClasses, "ingressClassName", "kubernetes.io/ingress.class"),
		claimTemplatePolicy(), servicePolicy())
}

func in(namespaces []metav1.LabelSelectorRequirement, rules ...admissionv1.NamedRuleWithOperations) policy.Match {
	return policy.Match{Rules: rules, Namespaces: namespaces}
}

func labelled(label string, more ...metav1.LabelSelectorRequirement) []metav1.LabelSelectorRequirement {
	return append([]metav1.LabelSelectorRequirement{policy.Has(label)}, more...)
}

// unset is CEL for "no tenant on the namespace's path sets the rule".
func (r rule) unset() string {
	return fmt.Sprintf(`!(has(namespaceObject.metadata.annotations) && %q in namespaceObject.metadata.annotations)`, keyPrefix+r.field)
}

// text is CEL for the rule's annotation.
func (r rule) text() string {
	return fmt.Sprintf(`namespaceObject.metadata.?annotations[?%q].orValue("")`, keyPrefix+r.field)
}

// values is CEL for the rule's entries.
func (r rule) values() string {
	return fmt.Sprintf(`(%[1]s == "" ? [] : %[1]s.split(","))`, r.text())
}

// split is like values and cheaper, but gives one empty entry if there are none.
func (r rule) split() string { return r.text() + `.split(",")` }

// refusal is CEL for a message, given CEL for what is refused.
func (r rule) refusal(what string) string {
	return fmt.Sprintf(`%s + " is not allowed in tenant " + %s + ", whose spec.%s comes to [" + (size(%[4]s) > %[5]d ? %[4]s.substring(0, %[5]d) + "..." : %[4]s)
+ "]; stay within that, or ask for more: 'banyan describe' shows who set it"`, what, tenantOf, r.field, r.text(), maxQuoted)
}

// classPolicy holds both ways to name a class to the list. A default class has been filled in by then; one that
// is filled in later is an update, and is judged too.
func classPolicy(name string, resource admissionv1.NamedRuleWithOperations, r rule, field, annotation string) []client.Object {
	classesOf := func(object string) string {
		return fmt.Sprintf(`[?%[1]s.spec.?%s, ?%[1]s.metadata.?annotations[?%[3]q]]`, object, field, annotation)
	}
	return policy.Validating{
		Name:  name,
		Match: in(labelled(r.labels[0]), resource),
		Variables: []admissionv1.Variable{
			{Name: "named", Expression: classesOf("object")},
			{Name: "before", Expression: isNew + ` ? [] : ` + classesOf("oldObject")},
			{Name: "refused", Expression: `variables.named.filter(class, !(class in variables.before) && !(class in ` + r.values() + `))`},
		},
		Validations: []admissionv1.Validation{
			r.noneRefused(),
			policy.Require(`size(variables.named) > 0 || (!(`+isNew+`) && size(variables.before) == 0)`,
				r.refusal(policy.Quote("leaving out spec."+field))),
		},
	}.Enforce()
}

// claimTemplatePolicy tells the author of a StatefulSet that its claims will be refused.
func claimTemplatePolicy() []client.Object {
	return policy.Validating{
		Name:  "banyan-claim-templates",
		Match: in(labelled(claimsLabel), policy.Namespaced("apps", []string{"statefulsets"}, policy.Create)),
		Variables: []admissionv1.Variable{
			{Name: "refused", Expression: `object.spec.?volumeClaimTemplates.orValue([]).map(claim, has(claim.spec.storageClassName), claim.spec.storageClassName)
.filter(class, !(class in ` + storageClasses.values() + `))`},
		},
		Validations: []admissionv1.Validation{storageClasses.noneRefused()},
	}.Warn()
}

// noneRefused requires that the variable refused lists no class.
func (r rule) noneRefused() admissionv1.Validation {
	return policy.Require(`size(variables.refused) == 0`, r.refusal(`"the class '" + variables.refused.join("', '") + "'"`))
}

// servicePolicy holds in every tenant's namespace, since an external IP draws other people's traffic to the Service.
func servicePolicy() []client.Object {
	return policy.Validating{
		Name:  "banyan-services",
		Match: in(labelled(v1alpha1.TenantLabel), policy.Namespaced("", []string{"services"}, policy.Create, policy.Update)),
		Variables: []admissionv1.Variable{
			{Name: "before", Expression: isNew + ` ? dyn({}) : oldObject.spec`},
			{Name: "addresses", Expression: `object.spec.?externalIPs.orValue([]).filter(address, !(address in variables.before.?externalIPs.orValue([]))
&& !(isIP(address) && ` + externalIPs.values() + `.exists(range, cidr(range).containsIP(ip(address)))))`},
		},
		Validations: []admissionv1.Validation{
			policy.Require(
				serviceTypes.unset()+` || object.spec.type == variables.before.?type.orValue("") || object.spec.type in `+serviceTypes.values(),
				serviceTypes.refusal(`"a Service of type " + object.spec.type`)),
			policy.Require(`size(variables.addresses) == 0`, externalIPs.refusal(`"spec.externalIPs " + variables.addresses.join(", ")`)),
		},
	}.Enforce()
}
