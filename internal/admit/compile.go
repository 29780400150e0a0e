package admit

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
)

// Compiled holds the CEL of policies, which is compiled when a request first meets it. Policies that differ only in
// name and in what they match share theirs, as do servers. The zero value is ready for concurrent use.
type Compiled struct{ byText sync.Map }

func once[T any](c *Compiled, text string, compile func() T) T {
	known, _ := c.byText.LoadOrStore(text, sync.OnceValue(compile))
	return known.(func() T)()
}

// validator returns one that gives messages, or one that only decides and leaves out all that the messages need.
func (c *Compiled) validator(policy *admissionv1.ValidatingAdmissionPolicy, withMessages bool) validating.Validator {
	spec := policy.Spec
	spec.MatchConstraints, spec.Validations = nil, slices.Clone(spec.Validations)
	for i := range spec.Validations {
		if !withMessages {
			spec.Validations[i].MessageExpression = ""
		}
	}
	return once(c, spec.String(), func() validating.Validator {
		var validations, annotations []cel.ExpressionAccessor
		messages := make([]cel.ExpressionAccessor, len(spec.Validations))
		for i, v := range spec.Validations {
			validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
			if v.MessageExpression != "" {
				messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
			}
		}
		for _, a := range spec.AuditAnnotations {
			annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
		}
		options := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
		compiler, matcher, err := newCompiler(options, spec.Variables, spec.MatchConditions, spec.FailurePolicy, slices.Concat(validations, annotations, messages))
		if err != nil {
			return validating.NewValidator(nil, nil, nil, nil, spec.FailurePolicy, err)
		}
		return validating.NewValidator(
			compiler.CompileCondition(validations, options, environment.StoredExpressions), matcher,
			compiler.CompileCondition(annotations, options, environment.StoredExpressions),
			compiler.CompileCondition(messages, cel.OptionalVariableDeclarations{HasParams: options.HasParams}, environment.StoredExpressions),
			spec.FailurePolicy, nil)
	})
}

func (c *Compiled) mutator(policy *admissionv1.MutatingAdmissionPolicy) mutating.PolicyEvaluator {
	spec := policy.Spec
	spec.MatchConstraints = nil
	return once(c, spec.String(), func() mutating.PolicyEvaluator {
		var patches []cel.ExpressionAccessor
		for _, mutation := range spec.Mutations {
			if mutation.JSONPatch != nil {
				patches = append(patches, &patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression})
			} else if mutation.ApplyConfiguration != nil {
				patches = append(patches, &patch.ApplyConfigurationCondition{Expression: mutation.ApplyConfiguration.Expression})
			}
		}
		options := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
		compiler, matcher, err := newCompiler(options, spec.Variables, spec.MatchConditions, spec.FailurePolicy, patches)
		if err != nil {
			return mutating.PolicyEvaluator{Error: err}
		}
		evaluator := mutating.PolicyEvaluator{Matcher: matcher, CompositedCompiler: compiler}
		options.HasPatchTypes = true
		for _, expression := range patches {
			newPatcher := patch.NewApplyConfigurationPatcher
			if _, isJSON := expression.(*patch.JSONPatchCondition); isJSON {
				newPatcher = patch.NewJSONPatcher
			}
			evaluator.Mutators = append(evaluator.Mutators, newPatcher(compiler.CompileMutatingEvaluator(expression, options, environment.StoredExpressions)))
		}
		return evaluator
	})
}

// newCompiler compiles a policy's conditions, and the variables that they and its other expressions read.
func newCompiler(
	options cel.OptionalVariableDeclarations, variables []admissionv1.Variable, conditions []admissionv1.MatchCondition,
	onFailure *admissionv1.FailurePolicyType, others []cel.ExpressionAccessor,
) (compiler *cel.CompositedCompiler, matcher matchconditions.Matcher, err error) {
	if compiler, err = cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())); err != nil {
		return nil, nil, err
	}
	var matches []cel.ExpressionAccessor
	for i := range conditions {
		matches = append(matches, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	var texts []string
	for _, expression := range slices.Concat(matches, others) {
		if expression != nil {
			texts = append(texts, expression.GetExpression())
		}
	}
	for _, variable := range readBy(strings.Join(texts, "\n"), variables) {
		compiler.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression}, options, environment.StoredExpressions)
	}
	if len(matches) > 0 {
		matcher = matchconditions.NewMatcher(compiler.CompileCondition(matches, options, environment.StoredExpressions), onFailure, "policy", "validate", "")
	}
	return compiler, matcher, nil
}

var variableUse = regexp.MustCompile(`variables(?:\.(\w+))?`)

// readBy returns the variables that some CEL may read, in their order. Each can read only those before it.
func readBy(expression string, variables []admissionv1.Variable) []admissionv1.Variable {
	used := sets.New[string]()
	note := func(expression string) {
		for _, use := range variableUse.FindAllStringSubmatch(expression, -1) {
			used.Insert(use[1])
		}
	}
	note(expression)
	var read []admissionv1.Variable
	for _, variable := range slices.Backward(variables) {
		// A use that names none may be of any.
		if used.HasAny(variable.Name, "") {
			read = append(read, variable)
			note(variable.Expression)
		}
	}
	slices.Reverse(read)
	return read
}
