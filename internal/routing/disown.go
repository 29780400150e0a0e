package routing

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Disown has a later manager write a generated object again, and so give it back the ownerReference that it is losing.
func Disown(object metav1.Object) {
	annotations := object.GetAnnotations()
	delete(annotations, sourceAnnotation)
	object.SetAnnotations(annotations)
}
