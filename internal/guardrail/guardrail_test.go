package guardrail

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

func storedWith(expression string, resources ...string) *Stored {
	return &Stored{Name: "stored", Spec: admissionv1.ValidatingAdmissionPolicySpec{
		ParamKind: &admissionv1.ParamKind{APIVersion: "example.com/v1", Kind: "Settings"},
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{
			policy.Namespaced("", append(resources, "pods"), policy.Create),
		}},
		Validations: []admissionv1.Validation{{Expression: expression, MessageExpression: "params.onlyInAMessage"}},
	}}
}

func guardrailWith(params string) *v1alpha1.Guardrail {
	return &v1alpha1.Guardrail{
		Namespace: "banyan-team", Name: "rail",
		Spec: v1alpha1.GuardrailSpec{Policy: "stored", Params: &runtime.RawExtension{Raw: []byte(params)}},
	}
}

func expectProblem(t *testing.T, what string, got *Problem, want string) {
	t.Helper()
	if (got == nil) != (want == "") || (got != nil && !strings.Contains(got.Message, want)) {
		t.Errorf("%s: got %v, want %q", what, got, want)
	}
}

func TestParamsAreCheckedAgainstHowThePolicyReadsThem(t *testing.T) {
	for _, c := range []struct{ expression, params, want string }{
		{`object.n <= params.a.b`, `{"a": {"b": 1.5}}`, ""},
		{`object.n <= params.a.b`, `{"b": 1}`, "it reads params.a, which is not given"},
		{`object.n <= params["a"].b`, `{"a": 1}`, "it reads params.a.b, which"},
		{`object.n <= params.a`, `{"a": "1"}`, "params.a must be a number"},
		{`object.n <= int(params.a)`, `{"a": "1"}`, ""},
		{`!has(params.a) || params.a.b`, `{}`, ""},
		{`!has(params.a) || params.a.b`, `{"a": {}}`, "it reads params.a.b"},
		{`!("a" in params) || params.a`, `{}`, ""},
		{`params.?a.b.orValue(true) && params[?"c"].orValue(true)`, `{}`, ""},
		{`params.a.all(x, x)`, `{"a": "b"}`, "params.a must be a list or a map"},
		{`params.a in params.b`, `{"a": "b", "b": []}`, ""},
		{`params.a in params.b`, `{"a": "b", "b": null}`, "params.b must be a list or a map"},
		{`object.name.startsWith(params.a)`, `{"a": 1}`, "must be a string"},
		{`object.name.matches(params.a)`, `{"a": "*-prod"}`, "params.a must be a regular expression"},
		{`params.a.matches(params.b)`, `{"a": "*-prod", "b": ".*-prod"}`, ""},
		{`quantity(params.a).isInteger()`, `{"a": "lots"}`, "such as 500m"},
		{`params.metadata.name != "params.a" && object.params.b // params.c`, `{}`, ""},
		{`true`, `{"a": [[[[[[[[1]]]]]]]]}`, "9 levels deep, and the limit is 8"},
		{`true` + strings.Repeat(" ", 89_990), `{"a": 1}`, "the policy leaves room for 6"},
	} {
		expectProblem(t, fmt.Sprintf("%.80s with %s", c.expression, c.params), Check(tree.New(time.Now()), guardrailWith(c.params), storedWith(c.expression)), c.want)
	}
}

func TestABrokenSchemaIsThePolicysFault(t *testing.T) {
	for schema, want := range map[string]string{"[": "is no schema", "properties: {a: {$ref: '#/b'}}": "has a $ref", "required: [a]": ""} {
		stored := storedWith("true")
		stored.Annotations = map[string]string{v1alpha1.ParamsSchemaAnnotation: schema}
		expectProblem(t, schema, Check(tree.New(time.Now()), guardrailWith(`{"a": 1}`), stored), want)
	}
}

func TestOnlyACertainTypeErrorStopsAGuardrail(t *testing.T) {
	found := func(kind, field string) string {
		return fmt.Sprintf("/v1, Kind=%s: ERROR: <input>:1:7: undefined field '%s'\n | object.%[2]s\n | ......^\n", kind, field)
	}
	for _, c := range []struct{ field, warning, want string }{
		{"expression", found("Pod", "sepc") + found("Service", "sepc"), "undefined field 'sepc'"},
		{"expression", found("Pod", "ports") + found("Service", "containers"), ""},
		{"expression", found("Pod", "limits") + found("Service", "limits"), ""},
		{"messageExpression", found("Pod", "sepc") + found("Service", "sepc"), ""},
	} {
		stored := storedWith("true", "services", "pods/status")
		stored.Status.TypeChecking = &admissionv1.TypeChecking{ExpressionWarnings: []admissionv1.ExpressionWarning{{FieldRef: "spec.validations[0]." + c.field, Warning: c.warning}}}
		expectProblem(t, c.warning, Check(tree.New(time.Now()), guardrailWith("{}"), stored), c.want)
		stored.Annotations = map[string]string{v1alpha1.TypeCheckAnnotation: "false"}
		expectProblem(t, c.warning+", unchecked", Check(tree.New(time.Now()), guardrailWith("{}"), stored), "")
	}
}

func randomJSON(random *rand.Rand, levels int) any {
	text := func() string {
		pieces := []string{`"`, `\`, "'", "\n", "\x00", "\x7f", "é", "🌳", "//", "}", "params"}
		return pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
	}
	if levels == 0 {
		return []any{nil, true, text(), int64(random.Uint64()), random.NormFloat64() * 1e9, 2.0}[random.IntN(6)]
	}
	return object{text(): randomJSON(random, levels-1), "list": []any{randomJSON(random, levels-1), randomJSON(random, 0)}}
}

func TestALiteralEvaluatesToItsValue(t *testing.T) {
	env, err := cel.NewEnv(cel.HomogeneousAggregateLiterals())
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		value := randomJSON(random, random.IntN(3))
		compiled, issues := env.Compile(literal(value))
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		program, err := env.Program(compiled)
		if err != nil {
			t.Fatal(err)
		}
		want := types.DefaultTypeAdapter.NativeToValue(value)
		if got, _, err := program.Eval(cel.NoVars()); err != nil || got.Equal(want) != types.True || got.Type() != want.Type() {
			t.Fatalf("%s gives %v and %v, want %v", literal(value), got, err, value)
		}
	}
}

func TestWhatReachesACluster(t *testing.T) {
	const name = "banyan-team.rail.guardrail"
	east := &v1alpha1.Cluster{Name: "east"}
	elsewhere := &metav1.LabelSelector{MatchLabels: map[string]string{"env": "dev"}}
	for what, c := range map[string]struct {
		change  func(*v1alpha1.Tenant, *v1alpha1.Guardrail, *Stored)
		objects int
		kept    bool
	}{
		"in force":          {func(*v1alpha1.Tenant, *v1alpha1.Guardrail, *Stored) {}, 3, false},
		"tenant not here":   {func(t *v1alpha1.Tenant, _ *v1alpha1.Guardrail, _ *Stored) { t.Spec.Clusters = elsewhere }, 0, false},
		"not selected":      {func(_ *v1alpha1.Tenant, g *v1alpha1.Guardrail, _ *Stored) { g.Spec.Clusters = elsewhere }, 0, false},
		"policy missing":    {func(_ *v1alpha1.Tenant, _ *v1alpha1.Guardrail, s *Stored) { s.Name = "other" }, 0, false},
		"policy unchecked":  {func(_ *v1alpha1.Tenant, _ *v1alpha1.Guardrail, s *Stored) { s.Generation = 1 }, 0, true},
		"ancestor not here": {func(t *v1alpha1.Tenant, _ *v1alpha1.Guardrail, _ *Stored) { t.Spec.Parent = "gone" }, 0, true},
	} {
		tenant, guardrail, stored := &v1alpha1.Tenant{Name: "team"}, guardrailWith(`{"a": true}`), storedWith("params.a")
		c.change(tenant, guardrail, stored)
		untouched := stored.DeepCopy()
		objects, keep := ForTenant(tree.New(time.Now(), tenant, guardrail, stored), east, "team")
		if len(objects) != c.objects || keep(client.ObjectKey{Name: name}) != c.kept || keep(client.ObjectKey{Name: "banyan-team.rail.other.guardrail"}) {
			t.Errorf("%s: got %d objects and kept %t, want %d and %t", what, len(objects), keep(client.ObjectKey{Name: name}), c.objects, c.kept)
		}
		if slices.ContainsFunc(objects, func(o client.Object) bool { return !strings.HasPrefix(o.GetName(), name) }) || !reflect.DeepEqual(stored, untouched) {
			t.Errorf("%s: got %v from %v", what, objects, stored)
		}
	}
}

func TestATenantHasRoomForSoManyGuardrails(t *testing.T) {
	company := tree.New(time.Now())
	for i := range MaxPerTenant {
		if err := CheckRoom(company, "team"); err != nil {
			t.Fatal(err)
		}
		company.Put(&v1alpha1.Guardrail{Namespace: "banyan-team", Name: fmt.Sprint(i)})
	}
	if err := CheckRoom(company, "team"); err == nil || !strings.Contains(err.Error(), "the limit is 64") {
		t.Errorf("got %v, want a refusal", err)
	}
}
