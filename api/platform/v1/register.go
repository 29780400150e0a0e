// Package v1 holds AppClaim, which every cluster serves. The version v1alpha1 is served too, with the same schema.
//
// +kubebuilder:object:generate=true
// +groupName=platform.labhub.io
package v1

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../../internal/appclaim

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is AppClaim's API group.
const Group = "platform.labhub.io"

var (
	// GroupVersion identifies the stored version of this API.
	GroupVersion = schema.GroupVersion{Group: Group, Version: "v1"}
	// AppClaims is the resource.
	AppClaims = schema.GroupResource{Group: Group, Resource: "appclaims"}
)

// AddToScheme registers AppClaim.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AppClaim{}, &AppClaimList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
