// Package policy builds the admission policies that the tree compiles to.
// It fills in every default, so that what an API server stores equals what was written.
package policy

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The operations that policies match.
const (
	Create = admissionv1.Create
	Update = admissionv1.Update
	Delete = admissionv1.Delete
)

// Match says which requests a policy sees.
type Match struct {
	Rules []admissionv1.NamedRuleWithOperations
	// Namespaces and Objects cost no CEL, so they should do as much of the matching as they can.
	Namespaces []metav1.LabelSelectorRequirement
	Objects    []metav1.LabelSelectorRequirement
	Conditions []admissionv1.MatchCondition
}

// Namespaced matches namespaced resources of one API group. It never matches cluster-scoped objects,
// which every namespace selector would let through.
func Namespaced(group string, resources []string, operations ...admissionv1.OperationType) admissionv1.NamedRuleWithOperations {
	return rule(admissionv1.NamespacedScope, group, resources, operations)
}

// ClusterScoped matches cluster-scoped resources of one API group.
func ClusterScoped(group string, resources []string, operations ...admissionv1.OperationType) admissionv1.NamedRuleWithOperations {
	return rule(admissionv1.ClusterScope, group, resources, operations)
}

func rule(scope admissionv1.ScopeType, group string, resources []string, operations []admissionv1.OperationType) admissionv1.NamedRuleWithOperations {
	return admissionv1.NamedRuleWithOperations{
		Operations: operations,
		APIGroups:  []string{group}, APIVersions: []string{"*"}, Resources: resources, Scope: &scope,
	}
}

// Has selects by the presence of a label.
func Has(key string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpExists}
}

// Lacks selects by the absence of a label.
func Lacks(key string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist}
}

// Is selects by the value of a label.
func Is(key, value string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}}
}

// IsNot selects where a label is absent or has another value.
func IsNot(key, value string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}}
}

func (m Match) resources() *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		ResourceRules:     m.Rules,
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: m.Namespaces},
		ObjectSelector:    &metav1.LabelSelector{MatchExpressions: m.Objects},
		MatchPolicy:       new(admissionv1.Equivalent),
	}
}

// Require is a validation that refuses as Forbidden, with the message that a CEL expression gives.
func Require(expression, messageExpression string) admissionv1.Validation {
	return admissionv1.Validation{Expression: expression, MessageExpression: messageExpression, Reason: new(metav1.StatusReasonForbidden)}
}

// Validating is a ValidatingAdmissionPolicy that fails closed.
type Validating struct {
	Name        string
	Match       Match
	Variables   []admissionv1.Variable
	Validations []admissionv1.Validation
}

// Deny returns the policy and a binding that refuses.
func (v Validating) Deny() []client.Object {
	return []client.Object{v.policy(), v.binding(v.Name, admissionv1.Deny)}
}

// Warn returns the policy and a binding that only warns.
func (v Validating) Warn() []client.Object {
	return []client.Object{v.policy(), v.binding(v.Name, admissionv1.Warn)}
}

// Enforce returns the policy and bindings that refuse, except in namespaces whose rules an admin has set to warn.
func (v Validating) Enforce() []client.Object {
	return []client.Object{
		v.policy(),
		v.binding(v.Name, admissionv1.Deny, Enforced),
		v.binding(v.Name+"-warn", admissionv1.Warn, Warned),
	}
}

func (v Validating) policy() client.Object {
	return &admissionv1.ValidatingAdmissionPolicy{
		Name: v.Name,
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: v.Match.resources(),
			MatchConditions:  v.Match.Conditions,
			Variables:        v.Variables,
			Validations:      v.Validations,
			FailurePolicy:    new(admissionv1.Fail),
		},
	}
}

func (v Validating) binding(name string, action admissionv1.ValidationAction, namespaces ...metav1.LabelSelectorRequirement) client.Object {
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		Name: name,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        v.Name,
			ValidationActions: []admissionv1.ValidationAction{action},
			MatchResources:    Match{Namespaces: namespaces}.resources(),
		},
	}
}

// Mutating is a MutatingAdmissionPolicy that fails closed.
type Mutating struct {
	Name      string
	Match     Match
	Variables []admissionv1.Variable
	// Patches are CEL expressions that each give a list of JSONPatch, applied in order.
	Patches []string
	// Reinvoke runs the policy once more if a later mutation changes the object.
	Reinvoke bool
}

// Bound returns the policy and its binding.
func (m Mutating) Bound() []client.Object {
	spec := admissionv1.MutatingAdmissionPolicySpec{
		MatchConstraints:   m.Match.resources(),
		MatchConditions:    m.Match.Conditions,
		Variables:          m.Variables,
		FailurePolicy:      new(admissionv1.Fail),
		ReinvocationPolicy: admissionv1.NeverReinvocationPolicy,
	}
	if m.Reinvoke {
		spec.ReinvocationPolicy = admissionv1.IfNeededReinvocationPolicy
	}
	for _, patch := range m.Patches {
		spec.Mutations = append(spec.Mutations, admissionv1.Mutation{
			PatchType: admissionv1.PatchTypeJSONPatch,
			JSONPatch: &admissionv1.JSONPatch{Expression: patch},
		})
	}
	return []client.Object{
		&admissionv1.MutatingAdmissionPolicy{Name: m.Name, Spec: spec},
		&admissionv1.MutatingAdmissionPolicyBinding{
			Name: m.Name,
			Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: m.Name},
		},
	}
}
