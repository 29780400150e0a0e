package network

import (
	"net/netip"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
)

// Sighting is the address of a pod, and the node that it runs on.
type Sighting struct {
	Node    string
	Address netip.Addr
}

// SightingsOf trims an EndpointSlice that is out of tenants' hands.
func SightingsOf(slice *discoveryv1.EndpointSlice) []Sighting {
	var all []Sighting
	for _, endpoint := range slice.Endpoints {
		for _, text := range endpoint.Addresses {
			if address, err := netip.ParseAddr(text); err == nil && endpoint.NodeName != nil {
				all = append(all, Sighting{*endpoint.NodeName, address})
			}
		}
	}
	return all
}

// PodRangesOf returns the ranges that hold every pod, or nil if the nodes do not show them. Many network plugins ignore
// the range that a node reports, so it counts only if some pods are seen in their own node's, and none outside it.
func PodRangesOf(nodes []Node, pods []Sighting) []netip.Prefix {
	var ranges []netip.Prefix
	byName := make(map[string]Node, len(nodes))
	for _, node := range nodes {
		if len(node.PodRanges) == 0 && !node.Starting {
			return nil
		}
		byName[node.Name] = node
		for _, prefix := range node.PodRanges {
			ranges = append(ranges, widened(prefix))
		}
	}
	borneOut := false
	for _, pod := range pods {
		switch node, known := byName[pod.Node]; {
		case !known, slices.Contains(node.Addresses, pod.Address):
		case inAny(alone(pod.Address), node.PodRanges):
			borneOut = true
		default:
			return nil
		}
	}
	if !borneOut {
		return nil
	}
	return outermost(ranges)
}
