package network

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

const (
	// PolicyName is the NetworkPolicy that isolates a namespace.
	PolicyName = "banyan-isolation"
	// exposedPolicyName is there beside it under DefaultDeny.
	exposedPolicyName = "banyan-exposed"

	defaultDenyLabel = "network.banyan.dev/default-deny"
	// termsAnnotation holds a namespace's own terms, with spaces between them.
	termsAnnotation = "network.banyan.dev/may-let-in"
)

// Govern adds a namespace's NetworkPolicies, and the metadata by which others' policies and admission know it.
func Govern(t *tree.Tree, want *desired.Namespace) {
	reach := Of(t, want.Path, want.Name)
	isGlobal := reach.Isolation == v1alpha1.IsolationGlobal
	if isGlobal {
		want.Labels[v1alpha1.GlobalLabel] = "true"
	} else if terms := reach.terms(want.Path); len(terms) > 0 {
		want.Annotations[termsAnnotation] = strings.Join(terms, " ")
	}
	if want.Existing.Warn() {
		return
	}
	if reach.Apart {
		want.Labels[v1alpha1.ApartLabel] = "true"
	}

	addresses := AddressesOf(want.Cluster, nil)
	trusted := append(peersOf(trustedSources(want.Cluster)), addresses.peers()...)
	switch {
	case reach.DefaultDeny:
		want.Labels[defaultDenyLabel] = "true"
		exposed := ingressPolicy(want.Name, exposedPolicyName, trusted)
		exposed.Spec.PodSelector.MatchExpressions = exposedPods()
		want.Limits = append(want.Limits, ingressPolicy(want.Name, PolicyName, nil), exposed)
	case !isGlobal:
		itself := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
		inTree := peersOf(append(reach.sources(want.Path), global))
		want.Limits = append(want.Limits, ingressPolicy(want.Name, PolicyName, slices.Concat(itself, inTree, trusted)))
	}
}

// Trust brings the policies that Govern added in line with what is known of the cluster's nodes.
func Trust(want *desired.Namespace, addresses Addresses) {
	for _, limit := range want.Limits {
		if ours, ok := limit.(*networkingv1.NetworkPolicy); ok && isOurs(ours) && len(ours.Spec.Ingress) > 0 {
			rule := &ours.Spec.Ingress[0]
			rule.From = slices.DeleteFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool { return peer.IPBlock != nil })
			rule.From = append(rule.From, addresses.peers()...)
		}
	}
}

func exposedPods() []metav1.LabelSelectorRequirement {
	return []metav1.LabelSelectorRequirement{policy.Is(v1alpha1.ExposedLabel, "true")}
}

func isOurs(p *networkingv1.NetworkPolicy) bool {
	return p.Name == PolicyName || p.Name == exposedPolicyName
}

// ingressPolicy has no rule if there are no peers, because a rule without peers lets in everyone.
func ingressPolicy(namespace, name string, peers []networkingv1.NetworkPolicyPeer) *networkingv1.NetworkPolicy {
	p := &networkingv1.NetworkPolicy{
		Namespace: namespace, Name: name,
		Spec: networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}},
	}
	if len(peers) > 0 {
		p.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{From: peers}}
	}
	return p
}

// peersOf copies, because a client decodes the server's answer into the object that it wrote.
func peersOf(sources []source) []networkingv1.NetworkPolicyPeer {
	peers := make([]networkingv1.NetworkPolicyPeer, len(sources))
	for i, s := range sources {
		peers[i].NamespaceSelector = (&metav1.LabelSelector{MatchExpressions: s}).DeepCopy()
	}
	return peers
}
