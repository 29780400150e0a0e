// Package plan says what a change to the tree would do, before it is made. It runs the manager's own compiler on
// the tree as it is and as it would be, for the namespaces that the change can reach, and compares the two.
// It writes nothing.
package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
)

// Plan is all that a change would do. Its lists are sorted.
type Plan struct {
	// Objects are those of the change that differ from what is there.
	Objects []Object `json:"objects,omitempty"`

	Namespaces []Namespace `json:"namespaces,omitempty"`
	Access     []Access    `json:"access,omitempty"`
	Roles      []Role      `json:"roles,omitempty"`
	Clusters   []Holding   `json:"clusters,omitempty"`
	Domains    []Holding   `json:"domains,omitempty"`
	Settings   []Setting   `json:"settings,omitempty"`
	Budgets    []Budget    `json:"budgets,omitempty"`
	Pods       []Refusal   `json:"pods,omitempty"`
	Hosts      []Refusal   `json:"hosts,omitempty"`
	Pruned     []Pruned    `json:"pruned,omitempty"`

	// Unchecked names what could not be read or judged, so that findings may be missing.
	Unchecked []string `json:"unchecked,omitempty"`
	// Notes name what the plan leaves out by its nature.
	Notes []string `json:"notes,omitempty"`
}

// Effect is what happens to the subject of a finding.
type Effect string

// The effects on an Object, the first and last of which are also on a Namespace.
const (
	Created Effect = "created"
	Changed Effect = "changed"
	Deleted Effect = "deleted"
)

// The other effects on a Namespace.
const (
	// Adopted namespaces come into the tree, or to another tenant.
	Adopted Effect = "adopted"
	// Released namespaces leave the tree, and lose all that Banyan put there.
	Released Effect = "released"
	// Stranded namespaces keep their limits and lose their people.
	Stranded Effect = "stranded"
	// Closed namespaces are stranded, and take no new pods.
	Closed Effect = "closed"
	// Reopened namespaces are no longer stranded.
	Reopened Effect = "reopened"
	// Enforced namespaces have rules that only warned.
	Enforced Effect = "enforced"
	// Relaxed namespaces come to have rules that only warn.
	Relaxed Effect = "relaxed"
)

// The effects on who or what holds something.
const (
	Gains Effect = "gains"
	Loses Effect = "loses"
	// Reserves closes a domain to all outside a tenant's subtree.
	Reserves Effect = "reserves"
)

// Place is a namespace of a cluster or, with no namespace, all of the cluster.
type Place struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
}

func (p Place) String() string {
	if p.Namespace == "" {
		return "all of " + p.Cluster
	}
	return p.Cluster + "/" + p.Namespace
}

// Compare orders places by cluster, and then by namespace.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Cluster, other.Cluster), cmp.Compare(p.Namespace, other.Namespace))
}

// Object is one object on the hub that is created, changed or deleted.
type Object struct {
	Effect    Effect `json:"effect"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Object) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// Namespace is a change in what becomes of one namespace or home.
type Namespace struct {
	Place  `json:",inline"`
	Tenant string `json:"tenant,omitempty"`
	Effect Effect `json:"effect"`
	Reason string `json:"reason,omitempty"`
}

// Holder is a subject with a role in some places.
type Holder struct {
	Subject v1alpha1.Subject `json:"subject"`
	// Role is a Grant's, one of the roles that Grants give in homes, or the role of a binding that was made by hand.
	Role string `json:"role"`
	// Binding names the bindings, if they were made by hand.
	Binding string  `json:"binding,omitempty"`
	Places  []Place `json:"places"`
}

// Access is a role that a subject gains or loses.
type Access struct {
	Effect Effect `json:"effect"`
	Holder `json:",inline"`
}

// Role is a change in the rights of a role, and those who keep the role and so feel it.
type Role struct {
	Name     string   `json:"name"`
	Clusters []string `json:"clusters"`
	// Through names the edited ClusterRoles that it aggregates.
	Through []string            `json:"through,omitempty"`
	Gains   []rbacv1.PolicyRule `json:"gains,omitempty"`
	Loses   []rbacv1.PolicyRule `json:"loses,omitempty"`
	Holders []Holder            `json:"holders,omitempty"`
}

// Holding is a cluster or a domain that some tenants gain or lose. The domain * is any that is not named.
type Holding struct {
	Effect  Effect   `json:"effect"`
	Name    string   `json:"name"`
	Tenants []string `json:"tenants"`
}

// Setting is a change in an inherited rule, for some tenants.
type Setting struct {
	Field   string   `json:"field"`
	Before  string   `json:"before"`
	After   string   `json:"after"`
	Tenants []string `json:"tenants"`
}

// Budget is a budget that would be passed: by what is in use, by what Spaces reserve, or by both.
type Budget struct {
	Tenant   string              `json:"tenant"`
	Resource corev1.ResourceName `json:"resource"`
	Limit    resource.Quantity   `json:"limit"`
	Used     resource.Quantity   `json:"used"`
	Reserved resource.Quantity   `json:"reserved,omitzero"`
}

// Refusal is something that is there now, and would be refused when it is next created.
type Refusal struct {
	Place `json:",inline"`
	// Kind and Name are those of a pod's controller, of a pod that has none, or of a Route or an Ingress.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Pods are the running pods.
	Pods    []string `json:"pods,omitempty"`
	Reasons []string `json:"reasons"`
}

// Pruned is an object of Banyan's that would be removed from some places.
type Pruned struct {
	Kind   string  `json:"kind"`
	Name   string  `json:"name"`
	Places []Place `json:"places"`
}

// Harms reports whether the change can cost a workload its data, its room, its next pod, its traffic or its people.
func (p *Plan) Harms() bool {
	lost := func(h Holding) bool { return h.Effect == Loses }
	return len(p.Budgets)+len(p.Pods)+len(p.Hosts)+len(p.Pruned) > 0 || slices.ContainsFunc(p.Clusters, lost) || slices.ContainsFunc(p.Domains, lost) ||
		slices.ContainsFunc(p.Namespaces, func(n Namespace) bool { return n.Effect == Deleted || n.Effect == Closed || n.Effect == Stranded })
}
