package admit

import (
	"regexp"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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

func (c *Compiled) once[T any](text string, compile func() T) T {
	known, _ := c.byText.LoadOrStore(text, sync.OnceValue(compile))
	return known.(func() T)()
}

// A validator decides first, and compiles and works out the messages only for a request that fails.
// An API server works them out for every request.
type validator struct {
	// mu keeps requests out while the variables that only the messages read are added.
	mu      sync.RWMutex
	decide  validating.Validator
	explain func() validating.Validator
}

func (v *validator) validate(run func(validating.Validator) validating.ValidateResult) validating.ValidateResult {
	locked := func(with validating.Validator) validating.ValidateResult {
		v.mu.RLock()
		defer v.mu.RUnlock()
		return run(with)
	}
	result := locked(v.decide)
	if slices.ContainsFunc(result.Decisions, func(d validating.PolicyDecision) bool { return d.Evaluation == validating.EvalDeny }) {
		return locked(v.explain())
	}
	return result
}

func (c *Compiled) validator(policy *admissionv1.ValidatingAdmissionPolicy) *validator {
	spec := policy.Spec
	spec.MatchConstraints = nil
	return c.once(spec.String(), func() *validator {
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
		compiler := newCompiler(spec.ParamKind, spec.Variables)
		matcher := compiler.matcher(spec.MatchConditions, spec.FailurePolicy)
		checks, audits := compiler.conditions(validations, compiler.options), compiler.conditions(annotations, compiler.options)

		v := &validator{decide: validating.NewValidator(checks, matcher, audits, cel.NewCondition(nil), spec.FailurePolicy, nil)}
		v.explain = sync.OnceValue(func() validating.Validator {
			v.mu.Lock()
			defer v.mu.Unlock()
			texts := compiler.conditions(messages, cel.OptionalVariableDeclarations{HasParams: compiler.options.HasParams})
			return validating.NewValidator(checks, matcher, audits, texts, spec.FailurePolicy, nil)
		})
		return v
	})
}

func (c *Compiled) mutator(policy *admissionv1.MutatingAdmissionPolicy) mutating.PolicyEvaluator {
	spec := policy.Spec
	spec.MatchConstraints = nil
	return c.once(spec.String(), func() mutating.PolicyEvaluator {
		compiler := newCompiler(spec.ParamKind, spec.Variables)
		evaluator := mutating.PolicyEvaluator{Matcher: compiler.matcher(spec.MatchConditions, spec.FailurePolicy), CompositedCompiler: compiler.CompositedCompiler}
		options := compiler.options
		options.HasPatchTypes = true
		add := func(newPatcher func(cel.MutatingEvaluator) patch.Patcher, expression cel.ExpressionAccessor) {
			compiler.provide(expression)
			evaluator.Mutators = append(evaluator.Mutators, newPatcher(compiler.CompileMutatingEvaluator(expression, options, environment.StoredExpressions)))
		}
		for _, mutation := range spec.Mutations {
			if mutation.JSONPatch != nil {
				add(patch.NewJSONPatcher, &patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression})
			} else if mutation.ApplyConfiguration != nil {
				add(patch.NewApplyConfigurationPatcher, &patch.ApplyConfigurationCondition{Expression: mutation.ApplyConfiguration.Expression})
			}
		}
		return evaluator
	})
}

// A compiler compiles each of a policy's variables when an expression first reads it.
type compiler struct {
	*cel.CompositedCompiler
	options   cel.OptionalVariableDeclarations
	variables []admissionv1.Variable
	provided  sets.Set[string]
}

func newCompiler(params *admissionv1.ParamKind, variables []admissionv1.Variable) *compiler {
	composited, err := cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	utilruntime.Must(err) // It depends on nothing of the policy.
	return &compiler{composited, cel.OptionalVariableDeclarations{HasParams: params != nil, HasAuthorizer: true}, variables, sets.New[string]()}
}

func (c *compiler) provide(expression cel.ExpressionAccessor) {
	for _, variable := range readBy(expression.GetExpression(), c.variables) {
		if !c.provided.Has(variable.Name) {
			c.provided.Insert(variable.Name)
			c.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression}, c.options, environment.StoredExpressions)
		}
	}
}

func (c *compiler) conditions(expressions []cel.ExpressionAccessor, options cel.OptionalVariableDeclarations) cel.ConditionEvaluator {
	for _, expression := range expressions {
		if expression != nil {
			c.provide(expression)
		}
	}
	return c.CompileCondition(expressions, options, environment.StoredExpressions)
}

func (c *compiler) matcher(conditions []admissionv1.MatchCondition, onFailure *admissionv1.FailurePolicyType) matchconditions.Matcher {
	if len(conditions) == 0 {
		return nil
	}
	var expressions []cel.ExpressionAccessor
	for i := range conditions {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	return matchconditions.NewMatcher(c.conditions(expressions, c.options), onFailure, "policy", "validate", "")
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
