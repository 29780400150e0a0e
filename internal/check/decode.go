package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"sync"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/manifests"
)

var (
	namespaceKind   = schema.GroupKind{Kind: "Namespace"}
	sccKind         = schema.ParseGroupKind("SecurityContextConstraints.security.openshift.io")
	clusterRoleKind = schema.ParseGroupKind("ClusterRole.rbac.authorization.k8s.io")
	policyKind      = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingAdmissionPolicy"}
	claimKind       = platformv1.GroupVersion.WithKind("AppClaim").GroupKind()
	routeKind       = schema.GroupKind{Group: routev1.GroupName, Kind: "Route"}
)

// ofHub reports whether a kind is served by the hub alone.
func ofHub(kind schema.GroupKind) bool { return kind.Group == v1alpha1.Group || kind == sccKind }

// ofTree reports whether the manager keeps a kind in its tree.
func ofTree(kind schema.GroupKind) bool {
	return ofHub(kind) || kind == clusterRoleKind || kind == policyKind
}

// installed returns the CRD that Banyan installs for a kind, or nil.
func installed(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	var candidates []*unstructured.Unstructured
	switch {
	case kind == claimKind:
		candidates = append(candidates, appclaim.Definition())
	case kind == routeKind:
		candidates = append(candidates, routing.Definition())
	case ofHub(kind) && len(scheme.Scheme.VersionsForGroupKind(kind)) > 0:
		var err error
		candidates, err = manifests.Definitions(kind)
		utilruntime.Must(err)
	}
	for _, candidate := range candidates {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(candidate.Object, crd)); crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

// An entry is a document on its way to being an object.
type entry struct {
	manifest.Document
	// fields are the document's, as kubectl would send them.
	fields *unstructured.Unstructured
	// kind is nil if the document cannot be judged, and findings then say why.
	kind     *admit.Kind
	findings admit.Findings
	// guessed is true if nothing said which namespace it is for.
	guessed bool
}

const ruleVersion = "APIVersion"

// read finds a document's kind, and its namespace if it names none.
func read(catalog *admit.Catalog, document manifest.Document, namespace string) *entry {
	e := &entry{Document: document, fields: &unstructured.Unstructured{Object: maps.Clone(document.Object.Object)}}
	if metadata, ok := e.fields.Object["metadata"].(map[string]any); ok {
		// What a cluster wrote would tie the document to that cluster.
		metadata = maps.Clone(metadata)
		for _, field := range []string{"resourceVersion", "managedFields", "generation"} {
			delete(metadata, field)
		}
		e.fields.Object["metadata"] = metadata
	}
	e.upgradePolicy()

	kind := e.fields.GroupVersionKind()
	var err error
	switch e.kind, err = catalog.Kind(kind); {
	case err == nil && !e.kind.Namespaced():
		e.fields.SetNamespace("")
	case err == nil && e.namesNoNamespace():
		e.fields.SetNamespace(cmp.Or(namespace, "default"))
		e.guessed = namespace == ""
	case err == nil:
	case !errors.Is(err, admit.ErrUnknownKind):
		e.findings.Addf(admit.Refusal, ruleVersion, "apiVersion", "%v", err)
	case kind.Group == v1alpha1.Group:
		e.findings.Addf(admit.Refusal, ruleVersion, "kind", "%s has no kind %s", kind.GroupVersion(), kind.Kind)
	default:
		e.findings.Addf(admit.Unchecked, ruleVersion, "kind", "%s in %s: %v; if it is a custom resource, add its CRD to the files", kind.Kind, kind.GroupVersion(), err)
	}
	return e
}

// namesNoNamespace is false for a namespace that is no string, which is for decoding to refuse.
func (e *entry) namesNoNamespace() bool {
	name, _, _ := unstructured.NestedFieldNoCopy(e.fields.Object, "metadata", "namespace")
	return name == nil || name == ""
}

var (
	oldPolicyVersions = sets.New("v1alpha1", "v1beta1")
	policyKinds       = sets.New("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding")
)

// upgradePolicy reads a policy or binding of an earlier version as v1, and writes out what that version implied.
func (e *entry) upgradePolicy() {
	kind := e.fields.GroupVersionKind()
	if kind.Group != admissionv1.GroupName || !policyKinds.Has(kind.Kind) || !oldPolicyVersions.Has(kind.Version) {
		return
	}
	e.fields = e.fields.DeepCopy()
	e.fields.SetAPIVersion(admissionv1.SchemeGroupVersion.String())
	message := fmt.Sprintf("%s is read as v1; a cluster no longer serves it by default, so write apiVersion: %s", kind.Version, e.fields.GetAPIVersion())
	imply := func(holder any, field string, value any) {
		if fields, ok := holder.(map[string]any); ok && fields[field] == nil && kind.Version == "v1alpha1" {
			fields[field], message = value, fmt.Sprintf("%s, and %s: %v", message, field, value)
		}
	}
	if spec, ok := e.fields.Object["spec"].(map[string]any); ok {
		if kind.Kind == "ValidatingAdmissionPolicyBinding" {
			imply(spec, "validationActions", []any{string(admissionv1.Deny)})
		}
		imply(spec["paramRef"], "parameterNotFoundAction", string(admissionv1.DenyAction))
	}
	e.findings.Addf(admit.Unchecked, ruleVersion, "apiVersion", "%s", message)
}

// decode returns the object with its defaults, or the first reason why there is none.
func (e *entry) decode() (client.Object, error) {
	findings := e.findings
	if e.kind != nil {
		var object client.Object
		if object, findings = e.kind.Decode(e.fields.Object); len(findings) == 0 {
			return object, nil
		}
	}
	return nil, e.fault(findings)
}

func (e *entry) fault(findings admit.Findings) error {
	for _, finding := range findings {
		if finding.Severity == admit.Refusal {
			return e.Errorf(finding.Field, "%s", finding.Message)
		}
	}
	return nil
}

// typed gives one of Banyan's kinds its Go type.
func typed(object client.Object) (client.Object, error) {
	fields, isUnstructured := object.(*unstructured.Unstructured)
	kind := object.GetObjectKind().GroupVersionKind()
	if !isUnstructured || (!ofHub(kind.GroupKind()) && kind.GroupKind() != claimKind) {
		return object, nil
	}
	if kind.GroupKind() == claimKind {
		kind.Version = platformv1.GroupVersion.Version
	}
	into, err := scheme.Scheme.New(kind)
	data, encoding := json.Marshal(fields.Object)
	if err := errors.Join(err, encoding); err != nil {
		return nil, err
	}
	return into.(client.Object), json.Unmarshal(data, into)
}

var ownCatalog = sync.OnceValue(func() *admit.Catalog { return admit.NewCatalog(installed) })

// Decode returns the typed object, with its defaults, of a document that is a Namespace or of a kind that the tree holds.
// It is nil for any other. What the kind's schema refuses is a *manifest.Error.
func Decode(document manifest.Document) (client.Object, error) {
	if kind := document.Object.GroupVersionKind().GroupKind(); !ofTree(kind) && kind != namespaceKind {
		return nil, nil
	}
	e := read(ownCatalog(), document, "")
	object, err := e.decode()
	if object == nil {
		return nil, err
	}
	if err := e.fault(e.kind.Validate(object)); err != nil {
		return nil, err
	}
	if object, err = typed(object); err != nil {
		return nil, e.Errorf("", "%w", err)
	}
	return object, nil
}
