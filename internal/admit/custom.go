package admit

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// versionsOf returns nil for no CRD.
func versionsOf(crd *apiextensionsv1.CustomResourceDefinition) versions {
	if crd == nil {
		return nil
	}
	var served versions
	equivalents := runtime.NewEquivalentResourceRegistry()
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		in := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}
		k := &Kind{GroupVersionKind: in.WithKind(crd.Spec.Names.Kind), Resource: in.WithResource(crd.Spec.Names.Plural)}
		k.interfaces = &admission.RuntimeObjectInterfaces{
			ObjectCreater: unstructuredscheme.NewUnstructuredCreator(), ObjectTyper: crdserverscheme.NewUnstructuredObjectTyper(),
			ObjectDefaulter: custom{k}, ObjectConvertor: custom{k}, EquivalentResourceMapper: equivalents,
		}
		equivalents.RegisterKindFor(k.Resource, "", k.GroupVersionKind)
		if served == nil {
			served = versions{}
		}
		served[version.Name] = sync.OnceValues(func() (*Kind, error) {
			if err := k.define(&version, crd.Spec.Scope == apiextensionsv1.NamespaceScoped); err != nil {
				return nil, fmt.Errorf("%w: its CRD cannot be used: %w", ErrUnknownKind, err)
			}
			return k, nil
		})
	}
	return served
}

// define compiles a schema and its rules.
func (k *Kind) define(written *apiextensionsv1.CustomResourceDefinitionVersion, namespaced bool) error {
	var version apiextensions.CustomResourceDefinitionVersion
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinitionVersion_To_apiextensions_CustomResourceDefinitionVersion(written, &version, nil); err != nil {
		return err
	}
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return errors.New("it has no schema")
	}
	validator, _, err := validation.NewSchemaValidator(version.Schema.OpenAPIV3Schema)
	if err != nil {
		return err
	}
	if k.structure, err = structuralschema.NewStructural(version.Schema.OpenAPIV3Schema); err != nil {
		return err
	}
	var subresources apiextensions.CustomResourceSubresources
	if version.Subresources != nil {
		subresources = *version.Subresources
	}
	k.strategy = customresource.NewStrategy(k.interfaces.GetObjectTyper(), namespaced, k.GroupVersionKind, validator, nil, k.structure, subresources.Status, subresources.Scale, nil)
	return nil
}

func (k *Kind) decodeCustom(object *unstructured.Unstructured) (client.Object, Findings) {
	var findings Findings
	metadata, found, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err == nil && found {
		err = objectmeta.SetObjectMeta(object.Object, metadata)
	}
	if err != nil {
		findings.Addf(Refusal, RuleSchema, "metadata", "metadata: %v", err)
		return nil, findings
	}
	unknown = append(unknown, pruning.PruneWithOptions(object.Object, k.structure, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, k.structure)
	malformed, embedded := objectmeta.CoerceWithOptions(nil, object.Object, k.structure, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if malformed != nil {
		findings.Addf(Refusal, RuleSchema, malformed.Field, "%v", malformed)
		return nil, findings
	}
	for _, path := range append(unknown, embedded...) {
		findings.unknownField(path)
	}
	k.Default(object)
	return object, findings
}

// custom defaults and converts the objects of a CRD that has no conversion webhook.
type custom struct{ kind *Kind }

func (c custom) Default(object runtime.Object) {
	defaulting.Default(object.(*unstructured.Unstructured).Object, c.kind.structure)
}

func (custom) Convert(in, out, _ any) error {
	to := out.(*unstructured.Unstructured)
	version := to.GetAPIVersion()
	to.Object = in.(*unstructured.Unstructured).DeepCopy().Object
	to.SetAPIVersion(version)
	return nil
}

func (custom) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (custom) ConvertFieldLabel(_ schema.GroupVersionKind, label, value string) (string, string, error) {
	return label, value, nil
}
