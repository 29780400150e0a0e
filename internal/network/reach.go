// Package network isolates tenants from each other.
//
// Each namespace gets one NetworkPolicy, which picks its sources by the labels of their namespaces. So a change to
// a tenant rewrites the policies of its own subtree and no others. NetworkPolicies add up, so admission keeps a
// tenant's own within what that policy lets in.
package network

import (
	"fmt"
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// MaxAllowFrom is the most peers that a tenant lets in, with those that it inherits.
const MaxAllowFrom = 256

// Reach says which of the tree's namespaces reach a tenant, or one namespace of it.
type Reach struct {
	Tenant    string
	Isolation v1alpha1.Isolation
	AllowFrom []v1alpha1.Peer
	// Apart and DefaultDeny come from a NamespaceNetwork.
	Apart, DefaultDeny bool

	// sealedBy is the highest tenant with isolation Namespace, or "".
	sealedBy string
	bounds   []bound
}

// A bound is all that may be added to allowFrom below a tenant.
type bound struct {
	tenant string
	peers  []v1alpha1.Peer
}

// OfTenant returns what holds for a tenant's namespaces. What an ancestor does not allow has no effect.
func OfTenant(t *tree.Tree, path tree.Path) Reach {
	reach := Reach{Isolation: v1alpha1.IsolationTenant}
	for _, tenant := range path {
		reach = reach.descend(t, tenant)
	}
	reach.AllowFrom = reach.AllowFrom[:min(len(reach.AllowFrom), MaxAllowFrom)]
	return reach
}

func (r Reach) descend(t *tree.Tree, tenant *v1alpha1.Tenant) Reach {
	spec := tenant.Spec.Network
	r.Tenant = tenant.Name
	r.AllowFrom = extend(r.AllowFrom, spec.AllowFrom, func(peer v1alpha1.Peer) error { return r.checkBounds(t, peer) })
	if spec.Isolation != "" && r.sealedBy == "" {
		if r.Isolation = spec.Isolation; spec.Isolation == v1alpha1.IsolationNamespace {
			r.sealedBy = tenant.Name
		}
	}
	if spec.OpenableTo != nil || r.sealedBy == tenant.Name {
		r.bounds = append(slices.Clip(r.bounds), bound{tenant.Name, spec.OpenableTo})
	}
	return r
}

// Of returns what holds for one namespace of the path's tenant.
func Of(t *tree.Tree, path tree.Path, namespace string) Reach {
	tenant := OfTenant(t, path)
	return ofNamespace(t, tenant, t.Get[*v1alpha1.NamespaceNetwork](v1alpha1.HomeOf(tenant.Tenant), namespace))
}

// ofNamespace takes nil for a namespace that has no NamespaceNetwork.
func ofNamespace(t *tree.Tree, tenant Reach, own *v1alpha1.NamespaceNetwork) Reach {
	if own == nil {
		return tenant
	}
	reach := tenant
	reach.DefaultDeny = own.Spec.DefaultDeny
	switch isolation := own.Spec.Isolation; {
	case isolation == v1alpha1.IsolationNamespace:
		reach.Isolation, reach.Apart, reach.AllowFrom = isolation, true, nil
	case isolation != "" && tenant.checkIsolation(isolation) == nil:
		reach.Isolation = isolation
	}
	reach.AllowFrom = extend(reach.AllowFrom, own.Spec.AllowFrom, func(peer v1alpha1.Peer) error { return tenant.checkOpening(t, peer) })
	return reach
}

func extend(peers, more []v1alpha1.Peer, check func(v1alpha1.Peer) error) []v1alpha1.Peer {
	peers = slices.Clip(peers)
	for _, peer := range more {
		if !slices.Contains(peers, peer) && check(peer) == nil {
			peers = append(peers, peer)
		}
	}
	return peers
}

// checkIsolation refuses an isolation that nothing below the tenant may have.
func (r Reach) checkIsolation(isolation v1alpha1.Isolation) error {
	if r.sealedBy == "" || isolation == "" || isolation == v1alpha1.IsolationNamespace {
		return nil
	}
	return fmt.Errorf("isolation %s would loosen the isolation Namespace of tenant %q; leave it out, or have that tenant changed", isolation, r.sealedBy)
}

// checkBounds refuses a peer that nothing below the tenant may add.
func (r Reach) checkBounds(t *tree.Tree, peer v1alpha1.Peer) error {
	for _, b := range r.bounds {
		if covers(t, b.peers, peer) {
			continue
		}
		allowed := "nobody"
		if len(b.peers) > 0 {
			allowed = "only " + prose.List(Names(b.peers))
		}
		return fmt.Errorf("%s may not be let in: tenant %q is openable to %s; ask an owner of its parent to add %[1]s to its spec.network.openableTo",
			peer, b.tenant, allowed)
	}
	return nil
}

// checkOpening is checkBounds for one namespace, which may also keep, when set apart, whom its tenant lets in.
func (r Reach) checkOpening(t *tree.Tree, peer v1alpha1.Peer) error {
	known := covers(t, r.AllowFrom, peer)
	if tenant, namespace := peer.Split(); tenant == r.Tenant && namespace != "" {
		known = r.Isolation == v1alpha1.IsolationTenant || slices.Contains(r.AllowFrom, peer)
	}
	if known || r.Isolation == v1alpha1.IsolationGlobal {
		return nil
	}
	return r.checkBounds(t, peer)
}

// covers reports whether a peer is one of these, or lies in the subtree of one.
func covers(t *tree.Tree, peers []v1alpha1.Peer, peer v1alpha1.Peer) bool {
	tenant, _ := peer.Split()
	return slices.Contains(peers, peer) ||
		slices.ContainsFunc(t.Lineage(tenant), func(above string) bool { return slices.Contains(peers, v1alpha1.Peer(above)) })
}

// InForce is what a Tenant's status says of its reach.
func (r Reach) InForce() v1alpha1.NetworkInForce {
	status := v1alpha1.NetworkInForce{AllowFrom: r.AllowFrom}
	if r.Isolation != v1alpha1.IsolationTenant {
		status.Isolation = r.Isolation
	}
	return status
}

// Names returns peers as text.
func Names(peers []v1alpha1.Peer) []string {
	names := make([]string, len(peers))
	for i, peer := range peers {
		names[i] = string(peer)
	}
	return names
}
