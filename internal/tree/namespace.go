package tree

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"banyan.dev/banyan/api/v1alpha1"
)

// Namespace is what Banyan remembers of a namespace in one cluster.
type Namespace struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Labels          map[string]string
	Annotations     map[string]string
	Created         time.Time
	Terminating     bool
	// The rest is kept only so that an update carries it.
	GenerateName    string
	Finalizers      []string
	OwnerReferences []metav1.OwnerReference
}

// NamespaceOf trims a namespace's metadata.
func NamespaceOf(object metav1.Object) *Namespace {
	return &Namespace{
		Name:            object.GetName(),
		UID:             object.GetUID(),
		ResourceVersion: object.GetResourceVersion(),
		Labels:          object.GetLabels(),
		Annotations:     object.GetAnnotations(),
		Created:         object.GetCreationTimestamp().Time,
		Terminating:     object.GetDeletionTimestamp() != nil,
		GenerateName:    object.GetGenerateName(),
		Finalizers:      object.GetFinalizers(),
		OwnerReferences: object.GetOwnerReferences(),
	}
}

// Tenant is the tenant that the namespace is labelled for. It is "" outside the tree, and for a nil Namespace.
func (n *Namespace) Tenant() string {
	if n == nil {
		return ""
	}
	return n.Labels[v1alpha1.TenantLabel]
}

// Open reports whether the namespace has its limits and takes pods.
func (n *Namespace) Open() bool {
	return n != nil && n.Labels[v1alpha1.StateLabel] == v1alpha1.StateOpen
}

// Warn reports whether an admin has the namespace's rules only warn.
func (n *Namespace) Warn() bool {
	return n != nil && n.Labels[v1alpha1.EnforceLabel] == v1alpha1.EnforceWarn
}
