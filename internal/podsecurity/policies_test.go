package podsecurity

import (
	"fmt"
	"strings"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/environment"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/fleet"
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
	shipped, _ := inForce()
	mustCompile(t, append(Policies(shipped, "hub"), SocketWarning("hub", []string{"cri-o"})...))
	forNobody, _ := inForce(builtIn(restrictedV2, ""), builtIn(nonrootV2, ""))
	mustCompile(t, Policies(forNobody, "hub"))
}

// Whatever Check lets by must not keep the policies from being stored, which would keep a cluster from connecting.
func TestLargestSCCsWithAwkwardTextStillCompile(t *testing.T) {
	const awkward = "\"'\\$%s{}\n\u00e9\U0001F333"
	grow := func(s *SCC, text *string) {
		for step := 4096; step > 0; step /= 2 {
			before := *text
			if *text += strings.Repeat("x", step); Check(s) != nil {
				*text = before
			}
		}
	}
	var stored []*SCC
	for i, s := range append(BuiltIn(), make([]*SCC, MaxCustom)...) {
		if s == nil {
			s = builtIn(fmt.Sprintf("%0253d", i), "")
		}
		s.Users, s.AllowedCapabilities = []string{awkward}, []corev1.Capability{awkward}
		s.AllowedFlexVolumes = []securityv1.AllowedFlexVolume{{Driver: awkward}}
		grow(s, &s.Users[0])
		grow(s, &s.AllowedFlexVolumes[0].Driver)
		stored = append(stored, s)
	}
	sccs, leftOut := inForce(stored...)
	if len(leftOut) > 0 {
		t.Fatal(leftOut)
	}
	objects := Policies(sccs, "hub")
	mustCompile(t, objects)
	const etcdLimit = 1536 << 10
	for _, object := range objects {
		if size := object.(interface{ Size() int }).Size(); size > etcdLimit {
			t.Errorf("%T %s takes %d bytes", object, object.GetName(), size)
		}
	}
}
