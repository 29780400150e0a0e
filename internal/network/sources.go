package network

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// A source picks namespaces by their labels, all of which are out of tenants' hands.
type source []metav1.LabelSelectorRequirement

func ofTenant(tenant string) metav1.LabelSelectorRequirement {
	return policy.Is(v1alpha1.TenantLabel, tenant)
}

func named(names ...string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: names}
}

var global = source{policy.Is(v1alpha1.GlobalLabel, "true")}

// trustedSources reach every tenant. A namespace whose rules only warn was outside the tree a moment ago,
// and must not be cut off.
func trustedSources(cluster *v1alpha1.Cluster) []source {
	if names := cluster.Spec.Network.TrustedNamespaces; names != nil {
		return []source{{named(append([]string{metav1.NamespaceSystem}, names...)...)}}
	}
	return []source{{policy.Lacks(v1alpha1.TenantLabel)}, {policy.Warned}}
}

// sources returns the namespaces of the tree that are let in, but for the Global ones.
func (r Reach) sources(path tree.Path) []source {
	var all []source
	if r.Isolation == v1alpha1.IsolationTenant {
		all = append(all, source{ofTenant(r.Tenant), policy.Lacks(v1alpha1.ApartLabel)})
	}
	for _, peer := range r.AllowFrom {
		all = append(all, r.source(path, peer))
	}
	return all
}

// source leaves the receiver's own tenant out of a subtree, because its isolation alone speaks for that one.
func (r Reach) source(path tree.Path, peer v1alpha1.Peer) source {
	tenant, namespace := peer.Split()
	if namespace != "" {
		return source{ofTenant(tenant), named(namespace)}
	}
	subtree := source{policy.Is(v1alpha1.AncestorLabelPrefix+tenant, "true")}
	if path.Contains(tenant) {
		return append(subtree, policy.IsNot(v1alpha1.TenantLabel, r.Tenant))
	}
	return subtree
}

// A term is a label selector in text, such as a=b,c!=d,!e. A tenant's own policy may use any selector
// that has all the parts of some term.
type term = string

// terms returns those for the namespaces of the tree that are let in.
func (r Reach) terms(path tree.Path) []term {
	var all []term
	if r.Isolation == v1alpha1.IsolationTenant {
		all = append(all, source{ofTenant(r.Tenant)}.term())
	}
	for _, peer := range r.AllowFrom {
		all = append(all, r.source(path, peer).term())
		if tenant, namespace := peer.Split(); namespace == "" && tenant != r.Tenant {
			all = append(all, source{ofTenant(tenant)}.term())
		}
	}
	return all
}

// clusterTerms returns those for the namespaces that reach every tenant.
func clusterTerms(cluster *v1alpha1.Cluster) []term {
	all := []term{global.term(), source{named(metav1.NamespaceSystem)}.term()}
	names := cluster.Spec.Network.TrustedNamespaces
	for _, name := range names {
		all = append(all, source{named(name)}.term())
	}
	if names == nil {
		for _, trusted := range trustedSources(cluster) {
			all = append(all, trusted.term())
		}
		// Policies written for OpenShift pick its router and monitoring by these, which only an admin can set.
		all = append(all, "network.openshift.io/policy-group=ingress", "network.openshift.io/policy-group=monitoring",
			"policy-group.network.openshift.io/ingress=")
	}
	return all
}

// parts returns what is true of every namespace that the source picks.
func (s source) parts() []string {
	var parts []string
	for _, requirement := range s {
		switch key, values := requirement.Key, requirement.Values; {
		case requirement.Operator == metav1.LabelSelectorOpIn && len(values) == 1:
			parts = append(parts, key+"="+values[0])
		case requirement.Operator == metav1.LabelSelectorOpDoesNotExist:
			parts = append(parts, "!"+key)
		case requirement.Operator == metav1.LabelSelectorOpNotIn:
			for _, value := range values {
				parts = append(parts, key+"!="+value)
			}
		}
	}
	return parts
}

func (s source) term() term { return strings.Join(s.parts(), ",") }

func sourceOf(selector *metav1.LabelSelector) source {
	s := source(slices.Clone(selector.MatchExpressions))
	for key, value := range selector.MatchLabels {
		s = append(s, policy.Is(key, value))
	}
	return s
}

// rule words why one of Banyan's own policies lets a source in.
func (s source) rule() string {
	first := s[0]
	switch subtree, isSubtree := strings.CutPrefix(first.Key, v1alpha1.AncestorLabelPrefix); {
	case isSubtree:
		return "allowFrom " + subtree
	case first.Key == v1alpha1.GlobalLabel:
		return "the caller's isolation is Global"
	case first.Key == corev1.LabelMetadataName:
		return "the Cluster's spec.network.trustedNamespaces"
	case first.Key == v1alpha1.EnforceLabel:
		return "the cluster trusts namespaces whose rules only warn"
	case len(first.Values) == 0:
		return "the cluster trusts namespaces outside the tree"
	case s[len(s)-1].Key == corev1.LabelMetadataName:
		return fmt.Sprintf("allowFrom %s/%s", first.Values[0], s[len(s)-1].Values[0])
	default:
		return fmt.Sprintf("both are namespaces of tenant %s, whose isolation is Tenant", first.Values[0])
	}
}
