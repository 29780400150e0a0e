// Package desired holds the output of compiling the tree, which every concern adds its part to.
package desired

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// Fate says what becomes of a namespace.
type Fate int

const (
	// Outside namespaces are none of Banyan's business. What Banyan once put there is removed.
	Outside Fate = iota
	// Governed namespaces exist, and have their tenant's limits and people.
	Governed
	// Stranded namespaces are labelled for a tenant that is gone or may not use the cluster.
	// They keep their limits and lose their people.
	Stranded
	// Home is a tenant's home on the hub.
	Home
	// Deleted namespaces go with their Space.
	Deleted
)

// Namespace is what one namespace of one cluster should be.
type Namespace struct {
	Name    string
	Cluster *v1alpha1.Cluster
	// Existing is the namespace as it stands, or nil.
	Existing *tree.Namespace

	Fate Fate
	// Path leads to the tenant whose settings hold here. It is empty unless the fate is Governed or Home.
	Path tree.Path
	// Space is the one that made the namespace, or nil.
	Space *v1alpha1.Space
	// Closed says why the namespace takes no pods, or is empty.
	Closed string

	// Labels and Annotations are the namespace's whole metadata, other people's included. Keys under a
	// subdomain of banyan.dev start out absent in a governed namespace, so those that no concern sets are removed.
	Labels      map[string]string
	Annotations map[string]string
	// Limits are in place before the namespace opens, and outlast its tenant.
	Limits []client.Object
	// People are bound once the namespace is open.
	People []client.Object
}
