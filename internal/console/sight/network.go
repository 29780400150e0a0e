package sight

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

// Network is who reaches a tenant's pods, and whose pods they reach, as far as isolation decides it.
type Network struct {
	Isolation v1alpha1.Isolation
	In, Out   Some[Link]
	// Apart names the namespaces for which the arrows do not hold.
	Apart []string
}

// Link is one end of an arrow.
type Link struct {
	Name, Note string
	// Tenant is set if the person may open its page.
	Tenant string
}

func (s Sight) network(tenant string, most int) Network {
	path := s.tree.Path(tenant)
	reach := network.OfTenant(s.tree, path)
	in := []Link{{Name: "The platform", Note: "gateways and monitoring"}}
	var out []Link
	var apart []string
	if reach.Isolation == v1alpha1.IsolationGlobal {
		all := Link{Name: "Every namespace", Note: "its isolation is Global"}
		in, out = append(in, all), append(out, all)
	}
	for _, peer := range reach.AllowFrom {
		in = append(in, s.link(peer, "is let in"))
	}
	for _, own := range byName(s.tree.InHome[*v1alpha1.NamespaceNetwork](tenant)) {
		inForce := network.Of(s.tree, path, own.Name)
		if inForce.Apart || inForce.DefaultDeny {
			apart = append(apart, own.Name)
		}
		if inForce.Isolation == v1alpha1.IsolationGlobal && reach.Isolation != inForce.Isolation {
			in, out = append(in, Link{Name: "Every namespace", Note: "into " + own.Name}), append(out, Link{Name: "Every namespace", Note: "from " + own.Name})
		}
		for _, peer := range inForce.AllowFrom {
			if slices.Contains(own.Spec.AllowFrom, peer) {
				in = append(in, s.link(peer, "into "+own.Name))
			}
		}
	}

	others := sets.New(s.census.global...)
	for _, above := range path {
		others.Insert(s.census.opened[above.Name]...)
	}
	for _, other := range sets.List(others.Delete(tenant)) {
		if s.Sees(other) {
			both, only := s.openings(other, path)
			in, out = append(in, both...), slices.Concat(out, both, only)
		}
	}
	return Network{reach.Isolation, First(in, most), First(out, most), apart}
}

// openings returns the parts of a tenant that are open both ways to the tenant of a path, and those that only let it in.
func (s Sight) openings(tenant string, from tree.Path) (both, only []Link) {
	note := func(peer v1alpha1.Peer, set v1alpha1.Isolation, allowed []v1alpha1.Peer, inForce network.Reach) {
		if set == v1alpha1.IsolationGlobal && inForce.Isolation == set {
			both = append(both, s.link(peer, "its isolation is Global"))
			return
		}
		for _, admitted := range allowed {
			switch name, namespace := admitted.Split(); {
			case !slices.Contains(inForce.AllowFrom, admitted):
			case namespace == "" && from.Contains(name):
				only = append(only, s.link(peer, "lets "+name+" in"))
			case name == from.Tenant().Name:
				only = append(only, s.link(peer, "only from "+namespace))
			}
		}
	}
	path, spec := s.tree.Path(tenant), s.stored(tenant).Spec.Network
	if len(from) > 0 {
		note(v1alpha1.Peer(tenant), spec.Isolation, spec.AllowFrom, network.OfTenant(s.tree, path))
		for _, own := range byName(s.tree.InHome[*v1alpha1.NamespaceNetwork](tenant)) {
			note(v1alpha1.Peer(tenant+"/"+own.Name), own.Spec.Isolation, own.Spec.AllowFrom, network.Of(s.tree, path, own.Name))
		}
	}
	return both, only
}

func (s Sight) link(peer v1alpha1.Peer, note string) Link {
	link := Link{Name: string(peer), Note: note}
	if tenant, _ := peer.Split(); s.Sees(tenant) {
		link.Tenant = tenant
	}
	return link
}
