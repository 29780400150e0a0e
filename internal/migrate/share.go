package migrate

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/share"
)

// share puts an object in the tenant's home, to be copied to these namespaces or, for none, to the whole subtree.
func (s source) share(field, resource string, object client.Object, namespaces []string) {
	portable := func(metadata map[string]string) map[string]string {
		metadata = share.Portable(metadata)
		maps.DeleteFunc(metadata, func(key, _ string) bool { return strings.Contains(key, s.peer.Group+"/") })
		return metadata
	}
	labels, annotations := portable(object.GetLabels()), portable(object.GetAnnotations())
	labels[v1alpha1.ShareLabel] = "true"
	if len(namespaces) > 0 {
		annotations[v1alpha1.ShareNamespacesAnnotation] = corev1.LabelMetadataName + " in (" + strings.Join(namespaces, ", ") + ")"
	}
	object.SetNamespace(v1alpha1.HomeOf(s.tenant.Name))
	object.SetLabels(labels)
	if object.SetAnnotations(nil); len(annotations) > 0 {
		object.SetAnnotations(annotations)
	}
	if err := share.OriginalOf(share.Kind{Resource: resource}, object).Invalid; err != nil {
		s.notef(lossOf(resource), field, "%v", err)
		return
	}
	if _, builtIn := builtInKind(resource); !builtIn {
		s.support["SharedKind/"+resource] = &v1alpha1.SharedKind{Name: resource}
	}
	s.inHomes = append(s.inHomes, object)
}

func builtInKind(resource string) (share.Kind, bool) {
	for _, kind := range share.BuiltIn {
		if kind.Resource == resource {
			return kind, true
		}
	}
	return share.Kind{}, false
}

// lossOf says what it means that an object of this resource reaches fewer namespaces.
func lossOf(resource string) Effect {
	if kind, _ := builtInKind(resource); kind.Inert {
		return Lost
	}
	return Looser
}

// defaultContainers gives the tenant a LimitRange's defaults. Under a budget Banyan adds a LimitRange of its own,
// and Kubernetes may take either's.
func (s source) defaultContainers(spec corev1.LimitRangeSpec) {
	defaults := &s.tenant.Spec.ContainerDefaults
	for _, item := range spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		// The last of each list that is set wins, as when an API server fills in a LimitRange.
		for into, lists := range map[*v1alpha1.Amounts][]corev1.ResourceList{
			&defaults.Limits:   {item.Max, item.Default},
			&defaults.Requests: {item.Min, item.Max, item.Default, item.DefaultRequest},
		} {
			for _, list := range lists {
				for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
					if quantity, ok := list[name]; ok {
						put(into, name, v1alpha1.Amount{Quantity: quantity})
					}
				}
			}
		}
	}
}

// A respelling turns a requirement on the peer's namespace labels into one on Banyan's.
type respelling func(metav1.LabelSelectorRequirement) metav1.LabelSelectorRequirement

// sharePolicy leaves out whom the tenant's isolation does not let in, since with them none of it would be copied.
func (s source) sharePolicy(field string, policy *networkingv1.NetworkPolicy, namespaces []string, respell respelling) {
	spec := &policy.Spec
	if len(spec.PolicyTypes) == 0 {
		if spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress); len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	for _, rule := range spec.Egress {
		respell.peers(rule.To)
	}
	if slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
		s.notef(Looser, field, "Banyan's own policy also lets in the tenant's namespaces and the cluster's trusted sources; "+
			"`banyan network default-deny NAMESPACE` leaves it to this one")
		spec.Ingress = s.letIn(field, spec.Ingress, respell)
	}
	s.share(field, "networkpolicies.networking.k8s.io", policy, namespaces)
}

func (s source) letIn(field string, rules []networkingv1.NetworkPolicyIngressRule, respell respelling) (kept []networkingv1.NetworkPolicyIngressRule) {
	// The policy is for every namespace of the subtree, so none of their names counts as its own.
	ceiling := network.CeilingOf(s.tree, &v1alpha1.Cluster{}, s.tree.Path(s.tenant.Name), v1alpha1.HomeOf(s.tenant.Name), nil)
	refused := func(from ...networkingv1.NetworkPolicyPeer) bool {
		err := ceiling.Check(&networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, Ingress: []networkingv1.NetworkPolicyIngressRule{{From: from}},
		}})
		if err != nil {
			s.notef(Stricter, field, "left out, as %v; `banyan network allow` lets another tenant in", err)
		}
		return err != nil
	}
	for _, rule := range rules {
		if len(rule.From) == 0 && refused() {
			continue
		}
		respell.peers(rule.From)
		// A rule that has lost its last peer would let in everyone.
		if rule.From = slices.DeleteFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool { return refused(peer) }); len(rule.From) > 0 {
			kept = append(kept, rule)
		}
	}
	return kept
}

// masked clears the bits after a range's prefix, which older API servers let by and newer ones refuse.
func masked(cidr string) string {
	if prefix, err := netip.ParsePrefix(cidr); err == nil {
		return prefix.Masked().String()
	}
	return cidr
}

func (respell respelling) peers(peers []networkingv1.NetworkPolicyPeer) {
	for _, peer := range peers {
		if block := peer.IPBlock; block != nil {
			block.CIDR = masked(block.CIDR)
			for i, except := range block.Except {
				block.Except[i] = masked(except)
			}
		}
		selector := peer.NamespaceSelector
		if selector == nil {
			continue
		}
		for i, requirement := range selector.MatchExpressions {
			selector.MatchExpressions[i] = respell(requirement)
		}
		for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
			requirement := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]}}
			if requirement = respell(requirement); requirement.Key != key {
				delete(selector.MatchLabels, key)
				selector.MatchExpressions = append(selector.MatchExpressions, requirement)
			}
		}
	}
}
