package domain

import (
	"cmp"
	"fmt"
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// Authorize refuses a domain that is not the caller's to give. Giving one closes it to all who shared it, so that takes
// an owner of the nearest ancestor that states domains, or a platform admin. Before is nil for a new tenant.
func Authorize(t *tree.Tree, caller access.Caller, before, after *v1alpha1.Tenant) error {
	var giver string
	for _, ancestor := range t.Path(after.Spec.Parent) {
		if states(ancestor) {
			giver = ancestor.Name
		}
	}
	for _, claim := range claims(t, before, after) {
		if giver == "" {
			return fmt.Errorf("tenant %q asks for the domain %s, and no tenant above it has domains to give; ask a platform admin", claim.tenant, claim.domain)
		}
		held := states(t.Tenant(claim.tenant)) && inAny(claim.domain, Of(t.Path(claim.tenant)))
		if !held && !caller.Owns(t, giver) {
			return fmt.Errorf("tenant %q asks for the domain %s, which would close it to the rest of tenant %q; ask an owner of that tenant to give it",
				claim.tenant, claim.domain, giver)
		}
	}
	return nil
}

func states(tenant *v1alpha1.Tenant) bool { return tenant != nil && tenant.Spec.Domains != nil }

// Check refuses a domain that lies outside the ancestors', or overlaps one of another subtree. Before is nil for a new tenant.
func Check(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	for _, claim := range claims(t, before, after) {
		if claim.bound != nil && !inAny(claim.domain, claim.bound) {
			return fmt.Errorf("tenant %q asks for the domain %s, outside those of the tenants above it (%s); choose one within them, or ask for more there",
				claim.tenant, claim.domain, cmp.Or(prose.List(claim.bound), "none"))
		}
		// What a tenant states counts even while it has no effect, because it may come to have one.
		var rivals []holding
		for other := range t.In[*v1alpha1.Tenant]("") {
			i := slices.IndexFunc(other.Spec.Domains, func(domain string) bool { return in(domain, claim.domain) || in(claim.domain, domain) })
			if i >= 0 && !slices.Contains(t.Lineage(other.Name), after.Name) && !slices.Contains(t.Lineage(after.Spec.Parent), other.Name) {
				rivals = append(rivals, holding{other.Spec.Domains[i], other.Name})
			}
		}
		if len(rivals) > 0 {
			rival := slices.MinFunc(rivals, func(a, b holding) int { return cmp.Compare(a.tenant, b.tenant) })
			return fmt.Errorf("tenant %q asks for the domain %s, but tenant %q holds %s, which is closed to all outside its subtree; choose another, or have it taken off that tenant",
				claim.tenant, claim.domain, rival.tenant, rival.domain)
		}
	}
	return nil
}

// A claim is a holding that a change asks for, with the bound that it would lie under.
type claim struct {
	holding
	bound []string
}

// claims returns the domains that a change adds or, if it puts a subtree under another bound, all of that subtree's.
func claims(t *tree.Tree, before, after *v1alpha1.Tenant) []claim {
	stays := before != nil && before.Spec.Parent == after.Spec.Parent
	above := t.Path(after.Spec.Parent)
	var all []claim
	for _, domain := range after.Spec.Domains {
		if !stays || !slices.Contains(before.Spec.Domains, domain) {
			all = append(all, claim{holding{domain, after.Name}, Of(above)})
		}
	}
	// Domains of its own bound all that is below a tenant, so they speak for it.
	if after.Spec.Domains != nil || (stays && before.Spec.Domains == nil) {
		return all
	}
	for _, name := range t.Subtree(after.Name)[1:] {
		for _, domain := range t.Get[*v1alpha1.Tenant]("", name).Spec.Domains {
			all = append(all, claim{holding{domain, name}, Of(above)})
		}
	}
	return all
}

// Affects reports whether a change to a Tenant, which the tree already holds, can alter what is held.
func Affects(t *tree.Tree, before, after *v1alpha1.Tenant) bool {
	return states(before) || slices.ContainsFunc(t.Subtree(cmp.Or(after, before).Name), func(name string) bool {
		return states(t.Get[*v1alpha1.Tenant]("", name))
	})
}
