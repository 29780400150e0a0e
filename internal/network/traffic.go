package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// End is one end of a call: a pod, or an address with no namespace.
type End struct {
	Namespace *tree.Namespace
	// Policies are all of the namespace's.
	Policies []networkingv1.NetworkPolicy
	// Labels, Ports and Address are the pod's, where they are known.
	Labels  map[string]string
	Ports   []corev1.ContainerPort
	Address netip.Addr
}

// Call is a connection. With no Port it stands for one on whichever port is open.
type Call struct {
	From, To End
	Protocol corev1.Protocol
	Port     int32
}

// Verdict says whether a call goes through, by which rule, and if not, what would open it.
type Verdict struct {
	Allowed bool   `json:"allowed"`
	Rule    string `json:"rule"`
	Remedy  string `json:"remedy,omitempty"`
}

// Judge applies NetworkPolicies to a call, whoever wrote them, as a network plugin does that matches pods by address too.
func (c Call) Judge() Verdict {
	out := c.pass(networkingv1.PolicyTypeEgress, c.From, c.To)
	if !out.Allowed {
		out.Remedy = fmt.Sprintf("add an egress rule for it to a NetworkPolicy of namespace %s", c.From.Namespace.Name)
		return out
	}
	in := c.pass(networkingv1.PolicyTypeIngress, c.To, c.From)
	if !in.Allowed {
		in.Remedy = c.remedy()
	}
	return in
}

// pass judges one direction, by the policies at one end.
func (c Call) pass(direction networkingv1.PolicyType, here, there End) Verdict {
	var isolating []string
	var onSomePorts Verdict
	for _, p := range here.Policies {
		if !bounds(&p, direction) || !matches(&p.Spec.PodSelector, here.Labels) {
			continue
		}
		isolating = append(isolating, p.Name)
		for _, rule := range rulesOf(&p, direction) {
			i := slices.IndexFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool { return picks(peer, here, there) })
			if i < 0 && len(rule.From) > 0 {
				continue
			}
			verdict := Verdict{Allowed: true, Rule: fmt.Sprintf("NetworkPolicy %s/%s", here.Namespace.Name, p.Name)}
			if i >= 0 && isOurs(&p) {
				verdict.Rule += ": " + ruleOf(rule.From[i])
			} else if service, ok := strings.CutPrefix(p.Name, balancerPrefix); ok {
				verdict.Rule += ": Service " + service + " is published by a load balancer, an Ingress or a NodePort"
			}
			if len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, c.uses) {
				return verdict
			}
			if c.Port == 0 {
				onSomePorts = Verdict{Allowed: true, Rule: verdict.Rule + ", on some ports only"}
			}
		}
	}
	switch {
	case onSomePorts.Allowed:
		return onSomePorts
	case len(isolating) == 0:
		return Verdict{Allowed: true, Rule: here.unisolated()}
	default:
		return Verdict{Rule: fmt.Sprintf("no %s rule of NetworkPolicy %s in namespace %s matches", direction, prose.List(isolating), here.Namespace.Name)}
	}
}

// rulesOf gives egress rules the shape of ingress rules, from which they differ by a field's name.
func rulesOf(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) []networkingv1.NetworkPolicyIngressRule {
	if direction == networkingv1.PolicyTypeIngress {
		return p.Spec.Ingress
	}
	var rules []networkingv1.NetworkPolicyIngressRule
	for _, rule := range p.Spec.Egress {
		rules = append(rules, networkingv1.NetworkPolicyIngressRule{From: rule.To, Ports: rule.Ports})
	}
	return rules
}

func picks(peer networkingv1.NetworkPolicyPeer, here, there End) bool {
	switch {
	case peer.IPBlock != nil:
		b := blockOf(peer.IPBlock)
		return b.cidr.Contains(there.Address) && !inAny(alone(there.Address), b.except)
	case there.Namespace == nil || (peer.PodSelector != nil && !matches(peer.PodSelector, there.Labels)):
		return false
	case peer.NamespaceSelector == nil:
		return there.Namespace.Name == here.Namespace.Name
	default:
		return matches(peer.NamespaceSelector, there.Namespace.Labels)
	}
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

func (c Call) uses(port networkingv1.NetworkPolicyPort) bool {
	protocol := ptr.Deref(port.Protocol, corev1.ProtocolTCP)
	switch {
	case c.Port == 0 || protocol != cmp.Or(c.Protocol, corev1.ProtocolTCP):
		return false
	case port.Port == nil:
		return true
	case port.Port.Type == intstr.String:
		return slices.ContainsFunc(c.To.Ports, func(p corev1.ContainerPort) bool {
			return p.Name == port.Port.StrVal && p.ContainerPort == c.Port && p.Protocol == protocol
		})
	default:
		return port.Port.IntVal <= c.Port && c.Port <= ptr.Deref(port.EndPort, port.Port.IntVal)
	}
}

func ruleOf(peer networkingv1.NetworkPolicyPeer) string {
	switch {
	case peer.IPBlock != nil:
		return "the cluster trusts " + peer.IPBlock.CIDR
	case peer.NamespaceSelector == nil || len(peer.NamespaceSelector.MatchExpressions) == 0:
		return "a namespace reaches itself"
	default:
		return sourceOf(peer.NamespaceSelector).rule()
	}
}

func (e End) unisolated() string {
	switch {
	case e.Namespace == nil:
		return "NetworkPolicies protect only pods"
	case e.Namespace.Labels[v1alpha1.GlobalLabel] != "":
		return fmt.Sprintf("the isolation of namespace %s is Global", e.Namespace.Name)
	case e.Namespace.Tenant() == "":
		return fmt.Sprintf("namespace %s is outside the tree, and no NetworkPolicy selects the pod", e.Namespace.Name)
	case e.Namespace.Warn():
		return fmt.Sprintf("the rules of namespace %s only warn", e.Namespace.Name)
	default:
		return fmt.Sprintf("no NetworkPolicy of namespace %s selects the pod", e.Namespace.Name)
	}
}

// remedy says what would let a blocked call in.
func (c Call) remedy() string {
	from, to := c.From.Namespace, c.To.Namespace
	ownRule := fmt.Sprintf("add an ingress rule for it to a NetworkPolicy of namespace %s", to.Name)
	exposed := c.To
	exposed.Labels = map[string]string{v1alpha1.ExposedLabel: "true"}
	exposed.Policies = slices.DeleteFunc(slices.Clone(exposed.Policies), func(p networkingv1.NetworkPolicy) bool { return !isOurs(&p) })

	switch defaultDeny := to.Labels[defaultDenyLabel] != ""; {
	case len(exposed.Policies) == 0:
		return ownRule
	case c.pass(networkingv1.PolicyTypeIngress, exposed, c.From).Allowed:
		return fmt.Sprintf("label the pod %s=true, or %s", v1alpha1.ExposedLabel, ownRule)
	case defaultDeny && from != nil && mayLetIn(to, from):
		return ownRule
	case from == nil:
		return "a platform admin adds its range to the Cluster's spec.network.trustedCIDRs, or states its podCIDRs"
	case from.Tenant() == "":
		return fmt.Sprintf("a platform admin adds %s to the Cluster's spec.network.trustedNamespaces", from.Name)
	default:
		remedy := fmt.Sprintf("an owner of tenant %s runs 'banyan network allow %[1]s/%s --from %s/%s'", to.Tenant(), to.Name, from.Tenant(), from.Name)
		if defaultDeny {
			remedy += "; then " + ownRule
		}
		return remedy
	}
}

// mayLetIn reports whether a namespace's isolation allows its own policies to let in another of the tree.
func mayLetIn(to, from *tree.Namespace) bool {
	if to.Name == from.Name || to.Labels[v1alpha1.GlobalLabel] != "" || from.Labels[v1alpha1.GlobalLabel] != "" {
		return true
	}
	return slices.ContainsFunc(strings.Fields(to.Annotations[termsAnnotation]), func(t term) bool {
		selector, err := labels.Parse(t)
		return err == nil && selector.Matches(labels.Set(from.Labels))
	})
}
