package network

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/policy"
)

// balancerPrefix and a Service's name make that of its NetworkPolicy.
const balancerPrefix = "banyan-balancer-"

// BalancerPolicy lets the clients of a Service's load balancer reach the pods and ports behind it.
// It is nil until there is a balancer, which is for the Service's status to say, and so not for a tenant.
func BalancerPolicy(service *corev1.Service) *networkingv1.NetworkPolicy {
	spec := service.Spec
	if spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) == 0 || len(spec.Selector) == 0 || len(spec.Ports) == 0 {
		return nil
	}
	var rule networkingv1.NetworkPolicyIngressRule
	for _, port := range spec.Ports {
		rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: &port.Protocol, Port: &port.TargetPort})
	}
	ranges := strings.Join(spec.LoadBalancerSourceRanges, ",")
	if ranges == "" {
		ranges = strings.TrimSpace(service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey])
	}
	for _, cidr := range prefixes(strings.Fields(strings.ReplaceAll(ranges, ",", " "))) {
		rule.From = append(rule.From, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: cidr.String()}})
	}
	// A rule without peers lets in everyone.
	if ranges != "" && len(rule.From) == 0 {
		return nil
	}
	p := ingressPolicy(service.Namespace, balancerPrefix+service.Name, nil)
	p.Spec.PodSelector.MatchLabels, p.Spec.Ingress = spec.Selector, []networkingv1.NetworkPolicyIngressRule{rule}
	return p
}

// Expose adds the balancers' policies to a namespace that Govern has isolated. A cluster that states its ranges
// needs none: there a balancer's clients are told from pods by their address.
func Expose(want *desired.Namespace, balancers []*networkingv1.NetworkPolicy) {
	trust := want.Cluster.Spec.Network
	isolated := slices.ContainsFunc(want.Limits, func(limit client.Object) bool { return limit.GetName() == PolicyName })
	if !isolated || trust.TrustedCIDRs != nil || len(trust.PodCIDRs) > 0 {
		return
	}
	for _, balancer := range balancers {
		p := balancer.DeepCopy()
		if want.Labels[defaultDenyLabel] != "" {
			p.Spec.PodSelector.MatchExpressions = source{policy.Is(v1alpha1.ExposedLabel, "true")}
		}
		want.Limits = append(want.Limits, p)
	}
}
