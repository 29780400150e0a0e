package network

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

// Ceiling is the most that a namespace's own NetworkPolicies may let in. Guards holds the same rule in CEL.
type Ceiling struct {
	unbounded bool
	terms     []term
	addresses Addresses
}

// CeilingOf returns the ceiling of one namespace of the path's tenant. Nodes may be nil where they are not known.
func CeilingOf(t *tree.Tree, cluster *v1alpha1.Cluster, path tree.Path, namespace string, nodes []Node) *Ceiling {
	return Of(t, path, namespace).ceiling(cluster, path, namespace, nodes)
}

func (r Reach) ceiling(cluster *v1alpha1.Cluster, path tree.Path, namespace string, nodes []Node) *Ceiling {
	return &Ceiling{
		unbounded: r.Isolation == v1alpha1.IsolationGlobal,
		terms:     slices.Concat(r.terms(path), clusterTerms(cluster), []term{source{named(namespace)}.term()}),
		addresses: AddressesOf(cluster, nodes),
	}
}

// CheckPolicy refuses a NetworkPolicy that a tenant could not write in a governed namespace.
// It is for what the manager writes on a tenant's behalf, which admission lets by.
func CheckPolicy(t *tree.Tree, want *desired.Namespace, p *networkingv1.NetworkPolicy) error {
	if err := CeilingOf(t, want.Cluster, want.Path, want.Name, nil).Check(p); err != nil {
		return fmt.Errorf("it lets more into namespace %s than the isolation of tenant %q allows: %w", want.Name, want.Path.Tenant().Name, err)
	}
	return nil
}

// Check says what a policy lets in beyond the ceiling.
func (c *Ceiling) Check(p *networkingv1.NetworkPolicy) error {
	if c.unbounded || !bounds(p, networkingv1.PolicyTypeIngress) {
		return nil
	}
	for _, rule := range p.Spec.Ingress {
		if len(rule.From) == 0 {
			return errors.New("a rule without 'from' lets in everyone")
		}
		for _, peer := range rule.From {
			if peer.IPBlock != nil && !c.addresses.include(blockOf(peer.IPBlock)) {
				return fmt.Errorf("ipBlock %s may hold other tenants' pods", peer.IPBlock.CIDR)
			}
			if peer.NamespaceSelector != nil && !c.admits(sourceOf(peer.NamespaceSelector)) {
				return fmt.Errorf("namespaceSelector %s may pick other namespaces than are let in", metav1.FormatLabelSelector(peer.NamespaceSelector))
			}
		}
	}
	return nil
}

// admits also takes a source that lists several values of one label, if each would do alone.
func (c *Ceiling) admits(s source) bool {
	parts := s.parts()
	fits := func(extra string) bool {
		return slices.ContainsFunc(c.terms, func(t term) bool {
			return all(strings.Split(t, ","), func(part string) bool { return part == extra || slices.Contains(parts, part) })
		})
	}
	return fits("") || slices.ContainsFunc(s, func(requirement metav1.LabelSelectorRequirement) bool {
		return requirement.Operator == metav1.LabelSelectorOpIn &&
			all(requirement.Values, func(value string) bool { return fits(requirement.Key + "=" + value) })
	})
}

// bounds reports whether a policy applies in a direction, also before an API server has filled in its types.
func bounds(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) bool {
	if len(p.Spec.PolicyTypes) == 0 {
		return direction == networkingv1.PolicyTypeIngress || len(p.Spec.Egress) > 0
	}
	return slices.Contains(p.Spec.PolicyTypes, direction)
}

func all[T any](items []T, pass func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !pass(item) })
}
