// Package audit answers who may do what, and why. It judges the RBAC objects that clusters hold, or would hold
// given some files, with Kubernetes' own rule matching, and traces Banyan's bindings back through its compiler.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// Scope narrows an audit. Its zero value is all that the caller sees.
type Scope struct {
	// Tenant keeps a subtree's namespaces and homes, and what holds cluster-wide in their clusters.
	Tenant   string
	Clusters []string
	// Namespace keeps the namespaces of one name, and what holds cluster-wide.
	Namespace string
}

func (s Scope) hasCluster(name string) bool {
	return len(s.Clusters) == 0 || slices.Contains(s.Clusters, name)
}

func (s Scope) hasNamespace(name string) bool { return s.Namespace == "" || s.Namespace == name }

// Fleet is the RBAC of the clusters in a scope, at one moment. It is for one goroutine.
type Fleet struct {
	clusters []*snapshot
	// hubRoles are there even if the hub is out of scope, since Banyan's roles are made from them.
	hubRoles roles.Set
	tracer   *tracer

	// defined holds the custom resources of files.
	defined []Resource
	// lacking holds the gaps in the tree itself.
	lacking []Gap
	// released holds the bindings of Banyan's that an offboarding expects the manager to change.
	released sets.Set[Ref]
}

// snapshot is one cluster's RBAC.
type snapshot struct {
	name  string
	scope Scope
	// tenants gives the tenant of each namespace and home in the scope.
	tenants map[string]string
	// whole is true if namespaces outside the tree are in the scope too.
	whole bool

	// clusterRoles is nil if the caller may not read them.
	clusterRoles roles.Set
	roles        map[client.ObjectKey][]rbacv1.PolicyRule
	bindings     []binding
	gaps         []Gap

	// These are the caller's, and nil for files or a cluster that does not answer.
	client    client.Client
	discovery discovery.DiscoveryInterface
}

// A binding is a RoleBinding or, with no namespace, a ClusterRoleBinding. Their fields are the same.
type binding struct{ *rbacv1.RoleBinding }

// Gap is a part of the scope that could not be read, so that answers may be missing.
type Gap struct {
	// Cluster is empty for a gap in the tree itself.
	Cluster string `json:"cluster,omitempty"`
	// Namespaces is empty if the gap is not confined to some.
	Namespaces []string `json:"namespaces,omitempty"`
	Reason     string   `json:"reason"`
}

func (g Gap) String() string {
	switch {
	case g.Cluster == "":
		return g.Reason
	case len(g.Namespaces) > 0:
		return fmt.Sprintf("cluster %s, %s: %s", g.Cluster, prose.Named("namespace", g.Namespaces), g.Reason)
	default:
		return fmt.Sprintf("cluster %s: %s", g.Cluster, g.Reason)
	}
}

// gapsOf turns each namespace's reason, where it has one, into a gap for each reason.
func gapsOf(cluster string, namespaces, reasons []string) (gaps []Gap) {
	for i, reason := range reasons {
		if reason == "" {
			continue
		}
		at := slices.IndexFunc(gaps, func(gap Gap) bool { return gap.Reason == reason })
		if at < 0 {
			at, gaps = len(gaps), append(gaps, Gap{Cluster: cluster, Reason: reason})
		}
		gaps[at].Namespaces = slices.Compact(append(gaps[at].Namespaces, namespaces[i]))
	}
	return gaps
}

// Gaps returns what could not be read.
func (f *Fleet) Gaps() []Gap {
	gaps := append([]Gap{}, f.lacking...)
	for _, c := range f.clusters {
		gaps = append(gaps, c.gaps...)
	}
	return gaps
}

func newFleet(t *tree.Tree, hubRoles roles.Set, clusters []*snapshot) *Fleet {
	slices.SortFunc(clusters, func(a, b *snapshot) int { return cmp.Compare(a.name, b.name) })
	return &Fleet{clusters: clusters, hubRoles: hubRoles, tracer: newTracer(t, hubRoles), released: sets.New[Ref]()}
}

func (c *snapshot) sortBindings() {
	slices.SortFunc(c.bindings, func(a, b binding) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// covers reports whether a namespace is in the scope.
func (c *snapshot) covers(namespace string) bool {
	return c.scope.hasNamespace(namespace) && (c.whole || c.tenants[namespace] != "")
}

// rulesOf returns the rules of a binding's role, and whether there is such a role, as far as the caller can see.
func (c *snapshot) rulesOf(b binding) (rules []rbacv1.PolicyRule, found bool) {
	if b.RoleRef.Kind == roles.NamespacedKind {
		rules, found = c.roles[client.ObjectKey{Namespace: b.Namespace, Name: b.RoleRef.Name}]
		return rules, found
	}
	if role := c.clusterRoles[b.RoleRef.Name]; role != nil {
		return role.Rules, true
	}
	return nil, false
}

// hidesRole reports whether a binding's role is one that the caller may not read.
func (c *snapshot) hidesRole(b binding) bool {
	return b.RoleRef.Kind == roles.ClusterKind && c.clusterRoles == nil
}

// subjectOf names one of a binding's subjects as a Grant would.
func (c *snapshot) subjectOf(b binding, bound rbacv1.Subject) v1alpha1.Subject {
	return SubjectIn(c.name, b.Namespace, bound)
}

// SubjectIn names, as a Grant would, a subject of a binding in a cluster and, if it has one, a namespace.
func SubjectIn(cluster, namespace string, bound rbacv1.Subject) v1alpha1.Subject {
	subject := v1alpha1.Subject{Kind: v1alpha1.SubjectKind(bound.Kind), Name: bound.Name}
	if subject.Kind == v1alpha1.ServiceAccountKind {
		subject.Namespace = cmp.Or(bound.Namespace, namespace)
	}
	if subject = Canonical(subject); subject.Kind == v1alpha1.ServiceAccountKind && cluster != v1alpha1.HubCluster {
		subject.Cluster = cluster
	}
	return subject
}

// Canonical gives each identity one spelling: a user named like a ServiceAccount is that ServiceAccount,
// and one of the hub names no cluster.
func Canonical(subject v1alpha1.Subject) v1alpha1.Subject {
	if subject.Kind == v1alpha1.UserKind && strings.HasPrefix(subject.Name, serviceaccount.ServiceAccountUsernamePrefix) {
		if namespace, name, err := serviceaccount.SplitUsername(subject.Name); err == nil {
			return v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: namespace, Name: name}
		}
	}
	if subject.Cluster == v1alpha1.HubCluster {
		subject.Cluster = ""
	}
	return subject
}

func bindingOf(wide *rbacv1.ClusterRoleBinding) binding {
	b := binding{&rbacv1.RoleBinding{ObjectMeta: wide.ObjectMeta, Subjects: wide.Subjects, RoleRef: wide.RoleRef}}
	b.Namespace = "" // An API server ignores one in a file.
	return b
}

func (b binding) kind() string {
	if b.Namespace == "" {
		return "ClusterRoleBinding"
	}
	return "RoleBinding"
}

func (b binding) generated() bool {
	_, generated := b.Labels[v1alpha1.GeneratedLabel]
	return generated
}
