package budget

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Read returns a budget or a reserve as the manager takes it, by canonical names.
func Read(written v1alpha1.Amounts) corev1.ResourceList { return specified(written).list() }

// Reserved returns what a tenant's own Spaces reserve, in all their clusters.
func Reserved(t *tree.Tree, tenant string, census Census) corev1.ResourceList {
	reserved := amounts{}
	for s := range t.InHome[*v1alpha1.Space](tenant) {
		if len(s.Spec.Reserve) > 0 {
			reserved.add(promisedTo(t, s, census))
		}
	}
	delete(reserved, v1alpha1.ResourceNamespaces)
	return reserved.list()
}

// CountedFrom returns the kind of object that uses a resource, and false if Charged knows of none.
func CountedFrom(name corev1.ResourceName) (schema.GroupResource, bool) {
	kind, err := chargedFor(name)
	return kind, err == nil && !kind.Empty()
}

// Charged returns what a quota counts of a resource for objects of the kind that CountedFrom names.
// Pods, claims and Services come in their own types; of other kinds the metadata will do.
func Charged(name corev1.ResourceName, objects []client.Object) corev1.ResourceList {
	kind, _ := chargedFor(name)
	use := amounts{}
	for _, object := range objects {
		if pod, ok := object.(*corev1.Pod); !ok || !Ended(pod) || strings.HasPrefix(string(name), countPrefix) {
			use.add(useOf(kind, object))
		}
	}
	return amounts{name: use[name]}.list()
}

// Ended reports whether a pod runs no more.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
