// Package v1alpha1 holds the kinds that draw a company as a tree of tenants.
//
// +kubebuilder:object:generate=true
// +groupName=banyan.dev
package v1alpha1

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../manifests/crds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group of Banyan's own kinds, and the domain of its labels.
const Group = "banyan.dev"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

var kinds []runtime.Object

func register(objects ...runtime.Object) { kinds = append(kinds, objects...) }

// AddToScheme registers every kind of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, kinds...)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Resource qualifies a resource of this API, such as "tenants".
func Resource(name string) schema.GroupResource {
	return schema.GroupResource{Group: Group, Resource: name}
}
