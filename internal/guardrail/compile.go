package guardrail

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// What no Guardrail refuses, so that none holds up a revocation or leaves anything stuck in deletion.
const (
	isBanyansOwn = policy.IsManager + ` && request.operation != "CONNECT"
&& "` + v1alpha1.GeneratedLabel + `" in (request.operation == "DELETE" ? oldObject : object).metadata.?labels.orValue({})
&& (request.operation == "DELETE" || !("` + v1alpha1.SharedByLabel + `" in object.metadata.labels))`
	emptiesNamespace = `request.operation == "DELETE" && authorizer.group("").resource("namespaces").subresource("finalize").check("update").allowed()`
	dropsFinalizers  = `request.operation == "UPDATE" && size(object.metadata.?finalizers.orValue([])) < size(oldObject.metadata.?finalizers.orValue([]))
&& ["labels", "annotations", "ownerReferences"].all(field, object.metadata[?field] == oldObject.metadata[?field])
&& oldObject.all(field, field in object) && object.all(field, field == "metadata" || object[?field] == oldObject[?field])`
)

// ForTenant returns what a tenant's own Guardrails put in a cluster, and which earlier objects stay as they are
// because it is not yet known what should replace them.
func ForTenant(t *tree.Tree, cluster *v1alpha1.Cluster, tenant string) (objects []client.Object, keep func(client.ObjectKey) bool) {
	var undecided []string
	for _, guardrail := range of(t, tenant) {
		if t.Path(tenant) == nil {
			// The namespaces of a detached tenant keep their limits.
			undecided = append(undecided, nameOf(guardrail))
		}
		if !Reaches(t, guardrail, cluster) {
			continue
		}
		stored := PolicyOf(t, guardrail)
		if problem := Check(t, guardrail, stored); problem == nil {
			objects = append(objects, compile(guardrail, stored)...)
		} else if problem.Reason == v1alpha1.ReasonProgressing {
			undecided = append(undecided, nameOf(guardrail))
		}
	}
	return objects, func(key client.ObjectKey) bool {
		return slices.Contains(undecided, key.Name[:strings.LastIndex(key.Name, ".")+1])
	}
}

// Reaches reports whether a Guardrail holds in a cluster.
func Reaches(t *tree.Tree, guardrail *v1alpha1.Guardrail, cluster *v1alpha1.Cluster) bool {
	tenant := v1alpha1.TenantOf(guardrail)
	return tree.Selects(guardrail.Spec.Clusters, cluster) && t.Reaches(tenant, cluster)
}

// nameOf begins the names of a Guardrail's objects, which a refusal shows. Each ends in one more word,
// and a home's name has no dot, so no two Guardrails share a name.
func nameOf(guardrail *v1alpha1.Guardrail) string {
	return guardrail.Namespace + "." + guardrail.Name + "."
}

// compile takes a Guardrail that has passed Check.
func compile(guardrail *v1alpha1.Guardrail, stored *Stored) []client.Object {
	tenant := v1alpha1.TenantOf(guardrail)
	subtree := []metav1.LabelSelectorRequirement{policy.Has(v1alpha1.AncestorLabelPrefix + tenant)}
	namespaces := requirements(stored.Spec.MatchConstraints.NamespaceSelector, guardrail.Spec.NamespaceSelector)
	objects := requirements(stored.Spec.MatchConstraints.ObjectSelector, guardrail.Spec.ObjectSelector)

	bound := &admissionv1.ValidatingAdmissionPolicy{
		Name: nameOf(guardrail) + "guardrail",
		Spec: withParams(guardrail, stored),
	}
	// An API server parses every policy's selectors on every request, and a binding's only once the policy matches.
	match := bound.Spec.MatchConstraints
	match.NamespaceSelector, match.ObjectSelector = &metav1.LabelSelector{MatchExpressions: subtree}, &metav1.LabelSelector{}
	match.ResourceRules = namespacedRules(stored)
	bound.Spec.MatchConditions = append(bound.Spec.MatchConditions, admissionv1.MatchCondition{
		Name:       v1alpha1.Group + "/not-exempt",
		Expression: fmt.Sprintf("!(%s)\n&& !(%s)\n&& !(%s)", isBanyansOwn, emptiesNamespace, dropsFinalizers),
	})

	binding := func(name string, action admissionv1.ValidationAction, mode ...metav1.LabelSelectorRequirement) client.Object {
		return (&admissionv1.ValidatingAdmissionPolicyBinding{
			Name: name,
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName:        bound.Name,
				ValidationActions: []admissionv1.ValidationAction{action},
				MatchResources: &admissionv1.MatchResources{
					NamespaceSelector: &metav1.LabelSelector{MatchExpressions: append(mode, namespaces...)},
					ObjectSelector:    &metav1.LabelSelector{MatchExpressions: objects},
					MatchPolicy:       new(admissionv1.Equivalent),
				},
			},
		}).DeepCopy()
	}
	all, hold := []client.Object{bound}, policy.Validating.Enforce
	if action := cmp.Or(guardrail.Spec.Action, v1alpha1.ActionDeny); action == v1alpha1.ActionDeny {
		all = append(all, binding(bound.Name, admissionv1.Deny, policy.Enforced), binding(bound.Name+"-warn", admissionv1.Warn, policy.Warned))
	} else {
		all, hold = append(all, binding(bound.Name, admissionv1.ValidationAction(action))), policy.Validating.Warn
	}
	if len(namespaces) > 0 {
		all = append(all, hold(selectorGuard(guardrail, tenant, subtree, namespaces))...)
	}
	return all
}

// selectorGuard keeps a namespace that a Guardrail selects from being relabelled out of it.
// An object selector matches an update by the old labels as well as by the new.
func selectorGuard(guardrail *v1alpha1.Guardrail, tenant string, subtree, selector []metav1.LabelSelectorRequirement) policy.Validating {
	terms := make([]string, len(selector))
	for i, requirement := range selector {
		label := fmt.Sprintf(`object.metadata.?labels[?%s]`, policy.Quote(requirement.Key))
		if len(requirement.Values) > 0 {
			terms[i] = fmt.Sprintf(`%s.optMap(value, value in %s).orValue(false)`, label, policy.List(requirement.Values))
		} else {
			terms[i] = label + ".hasValue()"
		}
		if requirement.Operator == metav1.LabelSelectorOpNotIn || requirement.Operator == metav1.LabelSelectorOpDoesNotExist {
			terms[i] = "!" + terms[i]
		}
	}
	return policy.Validating{
		Name: nameOf(guardrail) + "selector",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.ClusterScoped("", []string{"namespaces", "namespaces/status", "namespaces/finalize"}, policy.Update)},
			Namespaces: subtree,
			Objects:    selector,
			Conditions: []admissionv1.MatchCondition{policy.NotAdmin},
		},
		Validations: []admissionv1.Validation{policy.Require(strings.Join(terms, " && "), policy.Quote(fmt.Sprintf(
			"these labels would take the namespace out of Guardrail %s of tenant %s, which holds for %s; ask an owner of that tenant to change the Guardrail, or a platform admin to relabel it",
			guardrail.Name, tenant, metav1.FormatLabelSelector(&metav1.LabelSelector{MatchExpressions: selector}))))},
	}
}

// namespacedRules keeps a policy from cluster-scoped objects, which every namespace selector lets through.
func namespacedRules(stored *Stored) []admissionv1.NamedRuleWithOperations {
	if stored.Spec.MatchConstraints == nil {
		return nil
	}
	var rules []admissionv1.NamedRuleWithOperations
	for _, rule := range stored.Spec.MatchConstraints.DeepCopy().ResourceRules {
		if ptr.Deref(rule.Scope, admissionv1.AllScopes) != admissionv1.ClusterScope {
			rule.Scope = new(admissionv1.NamespacedScope)
			rules = append(rules, rule)
		}
	}
	return rules
}

// requirements returns what it takes to match all of these selectors, in a fixed order.
func requirements(selectors ...*metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	var all []metav1.LabelSelectorRequirement
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
			all = append(all, policy.Is(key, selector.MatchLabels[key]))
		}
		all = append(all, selector.DeepCopy().MatchExpressions...)
	}
	return all
}
