package fleet

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind is a kind of object that Banyan generates. Every cluster must serve it.
type Kind struct {
	Object  client.Object
	HubOnly bool
	// Policy marks kinds that an API server reloads about once a second, so that a write is not in force at once.
	Policy bool
}

func coreKinds() []Kind {
	return []Kind{
		{Object: &rbacv1.Role{}},
		{Object: &rbacv1.RoleBinding{}},
		{Object: &rbacv1.ClusterRole{}},
		{Object: &rbacv1.ClusterRoleBinding{}},
		{Object: &admissionv1.ValidatingAdmissionPolicy{}, Policy: true},
		{Object: &admissionv1.ValidatingAdmissionPolicyBinding{}, Policy: true},
		{Object: &admissionv1.MutatingAdmissionPolicy{}, Policy: true},
		{Object: &admissionv1.MutatingAdmissionPolicyBinding{}, Policy: true},
	}
}

// emptyList returns the list that goes with an object.
func emptyList(scheme *runtime.Scheme, object client.Object, kind schema.GroupVersionKind) (client.ObjectList, error) {
	var list runtime.Object
	kind.Kind += "List"
	switch object.(type) {
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	default:
		var err error
		if list, err = scheme.New(kind); err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list.(client.ObjectList), nil
}
