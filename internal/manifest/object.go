package manifest

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"banyan.dev/banyan/internal/scheme"
)

// Of leaves out all that a server adds to an object, so that what is left can be kept in git.
func Of(object client.Object) (*unstructured.Unstructured, error) {
	kind, err := apiutil.GVKForObject(object, scheme.Scheme)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	delete(content, "metadata")
	delete(content, "status")
	manifest := &unstructured.Unstructured{Object: content}
	manifest.SetGroupVersionKind(kind)
	manifest.SetNamespace(object.GetNamespace())
	manifest.SetName(object.GetName())
	if labels := object.GetLabels(); len(labels) > 0 {
		manifest.SetLabels(labels)
	}
	annotations := maps.Clone(object.GetAnnotations())
	if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) > 0 {
		manifest.SetAnnotations(annotations)
	}
	return manifest, nil
}
