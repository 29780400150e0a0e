package admit

import (
	"encoding/json"
	"errors"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"
)

type strategy interface {
	rest.RESTCreateStrategy
	rest.RESTUpdateStrategy
}

// Kind is what an API server knows of one version of a kind.
type Kind struct {
	runtimeschema.GroupVersionKind
	Resource runtimeschema.GroupVersionResource

	strategy   strategy
	interfaces admission.ObjectInterfaces
	// Kubernetes' own kinds have a scheme, and custom ones a structure.
	scheme    *runtime.Scheme
	structure *schema.Structural
}

// Namespaced reports whether the kind's objects are in namespaces.
func (k *Kind) Namespaced() bool { return k.strategy.NamespaceScoped() }

func (k *Kind) scope() meta.RESTScope {
	if k.Namespaced() {
		return meta.RESTScopeNamespace
	}
	return meta.RESTScopeRoot
}

// Decode returns a new object with its defaults: of its Go type or, for a custom kind, unstructured. An unknown field
// is a refusal, as kubectl asks for by default. The object is nil if a value is of the wrong type.
func (k *Kind) Decode(fields map[string]any) (client.Object, Findings) {
	if k.scheme == nil {
		return k.decodeCustom(&unstructured.Unstructured{Object: runtime.DeepCopyJSON(fields)})
	}
	var findings Findings
	object, err := k.scheme.New(k.GroupVersionKind)
	data, encoding := json.Marshal(fields)
	var unknown []error
	if err = errors.Join(err, encoding); err == nil {
		unknown, err = kjson.UnmarshalStrict(data, object, kjson.DisallowUnknownFields)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		findings.Addf(Refusal, RuleSchema, mistyped.Field, "%s: a value of type %s is wanted, and this is of type %s", mistyped.Field, mistyped.Type, mistyped.Value)
		return nil, findings
	} else if err != nil {
		findings.Refuse(RuleSchema, err)
		return nil, findings
	}
	for _, err := range unknown {
		if field, ok := errors.AsType[kjson.FieldError](err); ok {
			findings.unknownField(field.FieldPath())
		}
	}
	k.scheme.Default(object)
	return object.(client.Object), findings
}

func (f *Findings) unknownField(path string) {
	f.Addf(Refusal, RuleSchema, path, "unknown field %q", path)
}

// Default gives an object of the kind's Go type its defaults.
func (k *Kind) Default(object client.Object) {
	object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	k.interfaces.GetObjectDefaulter().Default(object)
}

// Apply returns the fields that kubectl apply would leave, given the JSON that it last applied, which may be empty.
func (k *Kind) Apply(stored client.Object, lastApplied []byte, fields map[string]any) (merged map[string]any, err error) {
	if stored, err = k.convert(stored); err != nil {
		return nil, err
	}
	current, err := json.Marshal(stored)
	modified, encoding := json.Marshal(fields)
	if err := errors.Join(err, encoding); err != nil {
		return nil, err
	}
	var patch []byte
	if k.scheme == nil {
		if patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied, modified, current); err == nil {
			current, err = jsonpatch.MergePatch(current, patch)
		}
	} else {
		keys := strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(stored)}
		if patch, err = strategicpatch.CreateThreeWayMergePatch(lastApplied, modified, current, keys, true); err == nil {
			current, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, keys)
		}
	}
	if err != nil {
		return nil, err
	}
	return merged, kjson.UnmarshalCaseSensitivePreserveInts(current, &merged)
}

// convert returns a copy in this version, of an object in any version.
func (k *Kind) convert(object client.Object) (client.Object, error) {
	inner, err := k.internal(object)
	if err != nil {
		return nil, err
	}
	return k.external(inner)
}

// internal returns a copy in the form that strategies and admission plugins work on.
func (k *Kind) internal(object client.Object) (runtime.Object, error) {
	if k.scheme != nil {
		return k.scheme.ConvertToVersion(object, runtime.InternalGroupVersioner)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	copied := &unstructured.Unstructured{Object: fields}
	copied.SetGroupVersionKind(k.GroupVersionKind)
	return copied, err
}

// external takes the object over.
func (k *Kind) external(object runtime.Object) (_ client.Object, err error) {
	if k.scheme != nil {
		if object, err = k.scheme.UnsafeConvertToVersion(object, k.GroupVersion()); err != nil {
			return nil, err
		}
	}
	return object.(client.Object), nil
}
