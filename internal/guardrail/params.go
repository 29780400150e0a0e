package guardrail

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

const (
	// maxParamsSize, in bytes of JSON, and maxParamsDepth keep the params within what an API server compiles as CEL.
	maxParamsSize  = 16 << 10
	maxParamsDepth = 8
)

var configMapKind = admissionv1.ParamKind{APIVersion: "v1", Kind: "ConfigMap"}

// object is JSON of no known kind.
type object = map[string]any

func givenParams(guardrail *v1alpha1.Guardrail) (object, error) {
	given := object{}
	if guardrail.Spec.Params == nil {
		return given, nil
	}
	if size := len(guardrail.Spec.Params.Raw); size > maxParamsSize {
		return nil, fmt.Errorf("they take %d bytes, and the limit is %d", size, maxParamsSize)
	}
	if err := json.Unmarshal(guardrail.Spec.Params.Raw, &given); err != nil {
		return nil, err
	}
	if levels := depth(given); levels > maxParamsDepth {
		return nil, fmt.Errorf("they are %d levels deep, and the limit is %d", levels, maxParamsDepth)
	}
	return given, nil
}

func depth(value any) int {
	items, isList := value.([]any)
	if fields, isObject := value.(object); isObject {
		items = slices.Collect(maps.Values(fields))
	} else if !isList {
		return 0
	}
	deepest := 0
	for _, item := range items {
		deepest = max(deepest, depth(item))
	}
	return 1 + deepest
}

// paramsObject makes what a Guardrail gives into an object of the policy's paramKind.
func paramsObject(guardrail *v1alpha1.Guardrail, kind admissionv1.ParamKind, given object) object {
	params := object{"apiVersion": kind.APIVersion, "kind": kind.Kind, "metadata": object{"name": guardrail.Name, "namespace": guardrail.Namespace}}
	if kind != configMapKind {
		maps.Copy(params, given)
		return params
	}
	if data, whole := given["data"].(object); whole {
		maps.Copy(params, given)
		given = data
	}
	data := object{}
	for key, value := range given {
		if data[key] = value; !isText(value) {
			// What was decoded encodes.
			encoded, _ := json.Marshal(value)
			data[key] = string(encoded)
		}
	}
	params["data"] = data
	return params
}

func schemaOf(stored *Stored) (schema *spec.Schema, err error) {
	if err := yaml.Unmarshal([]byte(stored.Annotations[v1alpha1.ParamsSchemaAnnotation]), &schema); err != nil {
		return nil, fmt.Errorf("its annotation %s is no schema: %w", v1alpha1.ParamsSchemaAnnotation, err)
	}
	if encoded, _ := json.Marshal(schema); strings.Contains(string(encoded), `"$ref":`) {
		// The validator panics on one.
		return nil, fmt.Errorf("its annotation %s has a $ref; write the schema out", v1alpha1.ParamsSchemaAnnotation)
	}
	return schema, nil
}

// checkParams goes by the policy's schema or, if it has none, by how its CEL reads the params.
func checkParams(guardrail *v1alpha1.Guardrail, stored *Stored, schema *spec.Schema) error {
	given, err := givenParams(guardrail)
	switch {
	case err != nil:
		return err
	case stored.Spec.ParamKind == nil && len(given) > 0:
		return errors.New("it takes none")
	case stored.Spec.ParamKind == nil:
		return nil
	}
	params := paramsObject(guardrail, *stored.Spec.ParamKind, given)
	longest := 0
	for _, expression := range expressions(&stored.Spec) {
		longest = max(longest, len(*expression))
	}
	if size := len(literal(params)); size+longest > policy.MaxExpression {
		return fmt.Errorf("they take %d characters of CEL, and the policy leaves room for %d", size, policy.MaxExpression-longest)
	}
	if schema == nil {
		return checkReads(stored, params)
	}
	var faults []string
	for _, err := range validate.NewSchemaValidator(schema, nil, "params", strfmt.Default).Validate(given).Errors {
		faults = append(faults, strings.Replace(err.Error(), " in body", "", 1))
	}
	if slices.Sort(faults); len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

// withParams returns a policy's spec with no paramKind. Each expression stays as it was written, inside a
// comprehension that binds the name params: a variable would not do, since matchConditions have none.
func withParams(guardrail *v1alpha1.Guardrail, stored *Stored) admissionv1.ValidatingAdmissionPolicySpec {
	bound := *stored.Spec.DeepCopy()
	if bound.ParamKind == nil {
		return bound
	}
	// Check has seen any error.
	given, _ := givenParams(guardrail)
	params := literal(paramsObject(guardrail, *bound.ParamKind, given))
	bound.ParamKind = nil
	for _, expression := range expressions(&bound) {
		if strings.Contains(*expression, "params") {
			// The line breaks end any comment.
			*expression = "[" + params + "].map(params,\n" + *expression + "\n)[0]"
		}
	}
	return bound
}

// expressions returns all the CEL of a policy.
func expressions(policy *admissionv1.ValidatingAdmissionPolicySpec) []*string {
	var all []*string
	for i := range policy.MatchConditions {
		all = append(all, &policy.MatchConditions[i].Expression)
	}
	for i := range policy.Variables {
		all = append(all, &policy.Variables[i].Expression)
	}
	for i := range policy.Validations {
		all = append(all, &policy.Validations[i].Expression, &policy.Validations[i].MessageExpression)
	}
	for i := range policy.AuditAnnotations {
		all = append(all, &policy.AuditAnnotations[i].ValueExpression)
	}
	return all
}

// literal writes JSON as CEL. Every value is dyn, as params are, and as the items of a literal of mixed types must be.
func literal(value any) string {
	var parts []string
	text := "null"
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, policy.Quote(key)+": "+literal(value[key]))
		}
		text = "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, literal(item))
		}
		text = "[" + strings.Join(parts, ", ") + "]"
	case string:
		text = policy.Quote(value)
	case float64:
		text = strconv.FormatFloat(value, 'e', -1, 64)
	case int64, bool:
		text = fmt.Sprint(value)
	}
	return "dyn(" + text + ")"
}
