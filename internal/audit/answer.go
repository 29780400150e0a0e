package audit

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/roles"
)

// Report is the answers to one question, by cluster, namespace and binding.
type Report struct {
	Answers []Answer `json:"answers"`
	// Gaps is empty if the answers are complete.
	Gaps []Gap `json:"gaps"`
}

// Origin says who put a subject in a binding.
type Origin string

// The origins.
const (
	// ByGrant is the manager, for the answer's Grant.
	ByGrant Origin = "Grant"
	// ByBanyan is the manager, for something other than a Grant that the caller may read.
	ByBanyan Origin = "Banyan"
	// ByKubernetes is the API server, which does so in every cluster.
	ByKubernetes Origin = "Kubernetes"
	// ByHand is any other person or tool.
	ByHand Origin = "Hand"
	// ByUnknown is a binding that the caller may not read. The answer's Note has the API server's words for it.
	ByUnknown Origin = "Unknown"
)

// Answer is one way in which one subject has access in one place.
type Answer struct {
	Subject v1alpha1.Subject `json:"subject"`
	Cluster string           `json:"cluster"`
	// Namespace is empty for all of the cluster.
	Namespace string `json:"namespace,omitempty"`
	// Tenant is the namespace's.
	Tenant string `json:"tenant,omitempty"`

	Origin  Origin    `json:"origin"`
	Grant   *GrantRef `json:"grant,omitempty"`
	Binding Ref       `json:"binding,omitzero"`
	Role    Ref       `json:"role,omitzero"`
	// Sources are the roles in which the rules are written, if that is not the role itself. A hub's role is marked NAME@hub.
	Sources []string `json:"sources,omitempty"`
	// Names, if any, are the only objects that the right holds for.
	Names []string `json:"names,omitempty"`
	Note  string   `json:"note,omitempty"`
}

// Ref names an RBAC object.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (r Ref) String() string { return strings.TrimSpace(r.Kind + " " + r.Name) }

// GrantRef is the Grant that an answer comes from.
type GrantRef struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	Role   string `json:"role"`
	// Path leads from the Grant's tenant down to the namespace's.
	Path      []string     `json:"path,omitempty"`
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// IsComponent reports whether the subject is one of Kubernetes' own programs, with the rights that it has in every cluster.
func (a Answer) IsComponent() bool {
	return a.Origin == ByKubernetes && a.Subject.Kind != v1alpha1.GroupKind
}

// answers completes an answer for one subject of a binding: once, or once for each Grant behind it.
func (f *Fleet) answers(c *snapshot, b binding, bound rbacv1.Subject, answer Answer) []Answer {
	answer.Subject, answer.Cluster, answer.Namespace, answer.Tenant = c.subjectOf(b, bound), c.name, b.Namespace, c.tenants[b.Namespace]
	answer.Binding, answer.Role, answer.Origin = Ref{b.kind(), b.Name}, Ref{b.RoleRef.Kind, b.RoleRef.Name}, originOf(b, bound)
	if answer.Origin != ByBanyan {
		return []Answer{answer}
	}
	grants := f.tracer.grantsBehind(c, b, bound)
	if len(grants) == 0 {
		return []Answer{answer}
	}
	answers, path := make([]Answer, len(grants)), f.tracer.bare.Path(answer.Tenant).Names()
	for i, grant := range grants {
		answer.Origin, answer.Grant = ByGrant, &GrantRef{Tenant: v1alpha1.TenantOf(grant), Name: grant.Name, Role: grant.Spec.Role, ExpiresAt: grant.Spec.ExpiresAt}
		if from := slices.Index(path, v1alpha1.TenantOf(grant)); from >= 0 {
			answer.Grant.Path = path[from:]
		}
		answers[i] = answer
	}
	return answers
}

// originOf goes by the subject too, since one can be added to a binding of Kubernetes' own, such as cluster-admin.
func originOf(b binding, bound rbacv1.Subject) Origin {
	stock, isStock := stockBindings()[client.ObjectKeyFromObject(b)]
	switch {
	case b.generated(), bound.Namespace == v1alpha1.SystemNamespace && bound.Name == v1alpha1.ManagerServiceAccount:
		return ByBanyan
	case isStock && stock.RoleRef.Name == b.RoleRef.Name && slices.ContainsFunc(stock.Subjects, func(s rbacv1.Subject) bool {
		return s.Kind == bound.Kind && s.Namespace == bound.Namespace && s.Name == bound.Name
	}):
		return ByKubernetes
	default:
		return ByHand
	}
}

// sourcesOf names the roles behind a binding's role whose rules matter. Of the hub's it names those that the cluster lacks.
func (f *Fleet) sourcesOf(c *snapshot, b binding, matter func([]rbacv1.PolicyRule) bool) (names []string) {
	role := c.clusterRoles[b.RoleRef.Name]
	if b.RoleRef.Kind != roles.ClusterKind || role == nil {
		return nil
	}
	for _, source := range c.clusterRoles.Sources(role.Name) {
		if matter(source.Rules) {
			names = append(names, source.Name)
		}
	}
	origin, _ := access.MadeFrom(role)
	onHub := f.hubRoles[origin]
	if onHub == nil || c.name == v1alpha1.HubCluster {
		return names
	}
	sources := []*rbacv1.ClusterRole{onHub}
	if onHub.AggregationRule != nil {
		sources = f.hubRoles.Sources(origin)
	}
	for _, source := range sources {
		if matter(source.Rules) && !slices.Contains(names, source.Name) {
			names = append(names, source.Name+"@"+v1alpha1.HubCluster)
		}
	}
	return names
}

// perRole remembers what a function gives for each role of one cluster, since thousands of bindings share a few.
func perRole[T any](work func(binding) T) func(binding) T {
	known := map[string]T{}
	return func(b binding) T {
		if b.RoleRef.Kind != roles.ClusterKind {
			return work(b)
		}
		result, ok := known[b.RoleRef.Name]
		if !ok {
			result = work(b)
			known[b.RoleRef.Name] = result
		}
		return result
	}
}
