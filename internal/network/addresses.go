package network

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/api/v1alpha1"
)

// MaxNodeAddresses is the most that a policy lists one by one.
const MaxNodeAddresses = 512

// privateRanges are where pods' IPv4 addresses come from, in all but a few clusters.
var privateRanges = prefixes([]string{"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "240.0.0.0/4"})

// Node is what isolation needs to know of one.
type Node struct {
	Name string
	// Addresses are those from which its host network calls pods on other nodes.
	Addresses []netip.Addr
	PodRanges []netip.Prefix
	// Starting marks one that has no range yet, and says that it runs no pods.
	Starting bool
}

// NodeOf trims a node. Over Calico's and Flannel's overlays a host calls from its tunnel's address, in the pods' range.
func NodeOf(node *corev1.Node) Node {
	n := Node{Name: node.Name, PodRanges: prefixes(node.Spec.PodCIDRs)}
	n.Starting = len(n.PodRanges) == 0 && slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionFalse
	})
	for _, address := range node.Status.Addresses {
		n.add(address.Address)
	}
	for _, tunnel := range []string{"IPv4IPIPTunnelAddr", "IPv4VXLANTunnelAddr", "IPv6VXLANTunnelAddr", "IPv4WireguardInterfaceAddr", "IPv6WireguardInterfaceAddr"} {
		n.add(node.Annotations["projectcalico.org/"+tunnel])
	}
	if _, flannel := node.Annotations["flannel.alpha.coreos.com/backend-type"]; flannel {
		for _, pods := range n.PodRanges {
			n.Addresses = append(n.Addresses, pods.Addr())
		}
	}
	return n
}

// APIServersOf takes the endpoints of the Service kubernetes for one more node. A managed cluster's API servers run on none.
func APIServersOf(slice *discoveryv1.EndpointSlice) Node {
	var n Node
	for _, endpoint := range slice.Endpoints {
		for _, address := range endpoint.Addresses {
			n.add(address)
		}
	}
	return n
}

func (n *Node) add(text string) {
	if address, err := netip.ParseAddr(text); err == nil {
		n.Addresses = append(n.Addresses, address)
	}
}

// A block is a range of addresses with holes.
type block struct {
	cidr   netip.Prefix
	except []netip.Prefix
}

func (b block) peer() networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: b.cidr.String(), Except: texts(b.except)}}
}

// blocksOf cuts the pods' ranges out of others.
func blocksOf(ranges, pods []netip.Prefix) []block {
	var blocks []block
	pods = outermost(pods)
	for _, cidr := range outermost(ranges) {
		if !inAny(cidr, pods) {
			blocks = append(blocks, block{cidr, slices.DeleteFunc(slices.Clone(pods), func(hole netip.Prefix) bool { return !cidr.Overlaps(hole) })})
		}
	}
	return blocks
}

// familiesOf returns all of IPv4 or IPv6 for each range. IPv6 pods have public addresses, so a family is let in
// only if its pods' ranges are known.
func familiesOf(pods []netip.Prefix) []netip.Prefix {
	families := make([]netip.Prefix, len(pods))
	for i, prefix := range pods {
		families[i] = netip.PrefixFrom(prefix.Addr(), 0).Masked()
	}
	return families
}

// Addresses are those that reach every tenant of a cluster. Many network plugins match pods by address too,
// so none may be a pod's.
type Addresses struct {
	blocks []block
	nodes  []netip.Addr
	// Unlisted counts the nodes' addresses past MaxNodeAddresses.
	Unlisted int
}

// publicBlocks are trusted by default. They are worked out once, since each namespace that is compiled asks for them.
var publicBlocks = blocksOf(familiesOf(privateRanges), privateRanges)

// AddressesOf returns what a cluster trusts. Nodes may be nil where they are not known.
func AddressesOf(cluster *v1alpha1.Cluster, nodes []Node) Addresses {
	spec := cluster.Spec.Network
	if spec.TrustedCIDRs == nil && len(spec.PodCIDRs) == 0 && len(nodes) == 0 {
		return Addresses{blocks: publicBlocks}
	}
	trusted, pods := prefixes(spec.TrustedCIDRs), prefixes(spec.PodCIDRs)
	if spec.TrustedCIDRs == nil {
		if len(pods) == 0 {
			pods = slices.Clone(privateRanges)
		}
		trusted = familiesOf(pods)
	}
	known := slices.Clone(pods)
	for _, node := range nodes {
		for _, prefix := range node.PodRanges {
			if !inAny(prefix, known) {
				pods = append(pods, widened(prefix))
			}
		}
	}

	a := Addresses{blocks: blocksOf(trusted, pods)}
	if ptr.Deref(spec.TrustNodes, true) {
		a.addNodes(nodes)
	}
	return a
}

func (a *Addresses) addNodes(nodes []Node) {
	for _, node := range nodes {
		for _, address := range node.Addresses {
			if !a.include(block{cidr: alone(address)}) {
				a.nodes = append(a.nodes, address)
			}
		}
	}
	slices.SortFunc(a.nodes, netip.Addr.Compare)
	a.nodes = slices.Compact(a.nodes)
	a.Unlisted = max(0, len(a.nodes)-MaxNodeAddresses)
	a.nodes = a.nodes[:len(a.nodes)-a.Unlisted]
}

// include reports whether a block lies in a trusted one. The nodes do not count, since their addresses are reused.
func (a *Addresses) include(b block) bool {
	return slices.ContainsFunc(a.blocks, func(trusted block) bool {
		return within(b.cidr, trusted.cidr) &&
			!slices.ContainsFunc(trusted.except, func(hole netip.Prefix) bool { return hole.Overlaps(b.cidr) && !inAny(hole, b.except) })
	})
}

func (a *Addresses) peers() []networkingv1.NetworkPolicyPeer {
	var peers []networkingv1.NetworkPolicyPeer
	for _, b := range a.blocks {
		peers = append(peers, b.peer())
	}
	for _, address := range a.nodes {
		peers = append(peers, block{cidr: alone(address)}.peer())
	}
	return peers
}

// blockOf gives an invalid range, which lies in no other, for one that is malformed.
func blockOf(ipBlock *networkingv1.IPBlock) block {
	cidr, _ := netip.ParsePrefix(ipBlock.CIDR)
	return block{cidr, prefixes(ipBlock.Except)}
}

// widened keeps the ranges few, so that most new nodes change no policy.
func widened(prefix netip.Prefix) netip.Prefix {
	bits := 48
	if prefix.Addr().Is4() {
		bits = 16
	}
	return netip.PrefixFrom(prefix.Addr(), min(bits, prefix.Bits())).Masked()
}

// outermost sorts ranges, and drops those that lie in another.
func outermost(ranges []netip.Prefix) []netip.Prefix {
	var kept []netip.Prefix
	for _, prefix := range slices.SortedFunc(slices.Values(ranges), netip.Prefix.Compare) {
		if !inAny(prefix, kept) {
			kept = append(kept, prefix)
		}
	}
	return kept
}

func alone(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

func within(inner, outer netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func inAny(inner netip.Prefix, ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(outer netip.Prefix) bool { return within(inner, outer) })
}

func prefixes[T ~string](cidrs []T) []netip.Prefix {
	var parsed []netip.Prefix
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(string(cidr)); err == nil {
			parsed = append(parsed, prefix.Masked())
		}
	}
	return parsed
}

func texts(ranges []netip.Prefix) []string {
	var all []string
	for _, prefix := range ranges {
		all = append(all, prefix.String())
	}
	return all
}
