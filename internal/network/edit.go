package network

import (
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
)

// Party is what a tenant or a namespace states of its own isolation, as `banyan network` edits it.
type Party struct {
	Name      v1alpha1.Peer
	Isolation *v1alpha1.Isolation
	AllowFrom *[]v1alpha1.Peer
	// Global is true if that is its isolation now, stated or inherited.
	Global bool
}

// Parties looks up a party, and gives nil for one that is out of sight. It gives the same Party each time.
type Parties func(v1alpha1.Peer) *Party

// Allow lets others in.
func (p *Party) Allow(peers ...v1alpha1.Peer) {
	*p.AllowFrom = append(*p.AllowFrom, added(append([]v1alpha1.Peer{p.Name}, *p.AllowFrom...), slices.Compact(slices.Sorted(slices.Values(peers))))...)
}

// Disallow takes back an Allow.
func (p *Party) Disallow(peers ...v1alpha1.Peer) { *p.AllowFrom = added(peers, *p.AllowFrom) }

// joined returns those that a party lets in and that let it in.
func (all Parties) joined(p *Party) []*Party {
	var group []*Party
	for _, peer := range *p.AllowFrom {
		if other := all(peer); other != nil && other != p && slices.Contains(*other.AllowFrom, p.Name) {
			group = append(group, other)
		}
	}
	return group
}

// leave takes a party out of its group, in both directions, and ends its being Global.
func (all Parties) leave(p *Party) {
	for _, other := range all.joined(p) {
		other.Disallow(p.Name)
		p.Disallow(other.Name)
	}
	if _, namespace := p.Name.Split(); p.Global && namespace == "" {
		*p.Isolation = v1alpha1.IsolationTenant
	} else if *p.Isolation == v1alpha1.IsolationGlobal {
		*p.Isolation = ""
	}
}

// Isolate has a party let in nobody by its own word, and sets a namespace apart.
func (all Parties) Isolate(p *Party) {
	all.leave(p)
	*p.AllowFrom = nil
	if _, namespace := p.Name.Split(); namespace != "" {
		*p.Isolation = v1alpha1.IsolationNamespace
	}
}

// Join has parties leave their groups for the target's, in which each reaches every other.
// To join a Global target is to become Global.
func (all Parties) Join(target *Party, parties ...*Party) {
	group := append(all.joined(target), target)
	for _, p := range parties {
		if target.Global {
			*p.Isolation = v1alpha1.IsolationGlobal
		} else if !slices.Contains(group, p) {
			all.leave(p)
			for _, member := range group {
				member.Allow(p.Name)
				p.Allow(member.Name)
			}
			group = append(group, p)
		}
	}
}
