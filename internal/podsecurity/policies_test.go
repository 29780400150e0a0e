package podsecurity

import (
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/environment"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// mustCompile compiles policies as the oldest supported API server does a new one.
func mustCompile(t *testing.T, objects []client.Object) {
	t.Helper()
	for _, object := range objects {
		var variables []admissionv1.Variable
		var conditions []admissionv1.MatchCondition
		var others []plugincel.ExpressionAccessor
		switch p := object.(type) {
		case *admissionv1.MutatingAdmissionPolicy:
			variables, conditions = p.Spec.Variables, p.Spec.MatchConditions
			for _, mutation := range p.Spec.Mutations {
				others = append(others, &patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression})
			}
		case *admissionv1.ValidatingAdmissionPolicy:
			variables, conditions = p.Spec.Variables, p.Spec.MatchConditions
			for _, validation := range p.Spec.Validations {
				others = append(others, &validating.ValidationCondition{Expression: validation.Expression})
				if validation.MessageExpression != "" {
					others = append(others, &validating.MessageExpressionCondition{MessageExpression: validation.MessageExpression})
				}
			}
		default:
			continue
		}
		for _, condition := range conditions {
			others = append(others, &validating.ValidationCondition{Expression: condition.Expression})
		}
		compiler, err := plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(fleet.MinVersion.SubtractMinor(1)))
		if err != nil {
			t.Fatal(err)
		}
		options := plugincel.OptionalVariableDeclarations{HasAuthorizer: true}
		for _, v := range variables {
			if err := compiler.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression}, options, environment.NewExpressions).Error; err != nil {
				t.Errorf("%s, variable %s: %.900s", object.GetName(), v.Name, err)
			}
		}
		for _, expression := range others {
			_, options.HasPatchTypes = expression.(*patch.JSONPatchCondition)
			if err := compiler.CompileCELExpression(expression, options, environment.NewExpressions).Error; err != nil {
				t.Errorf("%s: %.900s", object.GetName(), err)
			}
		}
	}
}

func TestPoliciesCompile(t *testing.T) {
	sccs, _ := InForce(tree.New(time.Time{}))
	mustCompile(t, append(Policies(sccs, "hub"), SocketWarning("hub", []string{"cri-o"})...))
}
