package network

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/tree"
)

// AuthorizeTenant refuses what only a platform admin may do to a Tenant. Before is nil for a new one.
func AuthorizeTenant(t *tree.Tree, caller access.Caller, before, after *v1alpha1.Tenant) error {
	if before != nil {
		return checkGlobal("tenant", after.Name, before.Spec.Network.Isolation, after.Spec.Network.Isolation)
	}
	// A new tenant must not walk through a door that was opened for another of its name.
	for receiver, writers := range receivers(t, []string{after.Name}) {
		if receiver != after.Name && !caller.Owns(t, writers) {
			return fmt.Errorf("the name %q is taken: another tenant lets in a tenant of that name; choose another, or ask a platform admin", after.Name)
		}
	}
	return checkGlobal("tenant", after.Name, "", after.Spec.Network.Isolation)
}

// AuthorizeNamespace is AuthorizeTenant for a NamespaceNetwork in a tenant's home. After is nil for a deletion.
func AuthorizeNamespace(t *tree.Tree, caller access.Caller, tenant string, before, after *v1alpha1.NamespaceNetwork) error {
	name := cmp.Or(after, before).Name
	if !caller.Owns(t, tenant) {
		return fmt.Errorf("who reaches namespace %q is for an owner of tenant %q to say, and %s is not one; ask one of them", name, tenant, caller.Name)
	}
	return checkGlobal("namespace", name, specOf(before).Isolation, specOf(after).Isolation)
}

func specOf(own *v1alpha1.NamespaceNetwork) v1alpha1.NamespaceNetworkSpec {
	if own == nil {
		return v1alpha1.NamespaceNetworkSpec{}
	}
	return own.Spec
}

func checkGlobal(kind, name string, before, after v1alpha1.Isolation) error {
	if after == v1alpha1.IsolationGlobal && before != after {
		return fmt.Errorf("only a platform admin makes %s %q Global, since it would reach every tenant; ask one, or ask the tenants that it calls for an allowFrom", kind, name)
	}
	return nil
}

// CheckTenant refuses a change that loosens what an ancestor has set. Before is nil for a new tenant.
func CheckTenant(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	var old v1alpha1.NetworkSpec
	stays := before != nil && before.Spec.Parent == after.Spec.Parent
	if stays {
		old = before.Spec.Network
	}
	above, spec := OfTenant(t, t.Path(after.Spec.Parent)), after.Spec.Network
	var refusal error
	if spec.Isolation != old.Isolation {
		refusal = above.checkIsolation(spec.Isolation)
	}
	for _, peer := range slices.Concat(added(old.AllowFrom, spec.AllowFrom), added(old.OpenableTo, spec.OpenableTo)) {
		if !slices.Contains(above.AllowFrom, peer) {
			refusal = cmp.Or(refusal, above.checkBounds(t, peer))
		}
	}
	if !stays || len(spec.AllowFrom) > len(old.AllowFrom) {
		refusal = cmp.Or(refusal, checkSize(t, above.descend(t, after)))
	}
	if refusal != nil {
		return fmt.Errorf("tenant %q: %w", after.Name, refusal)
	}
	return nil
}

// checkSize goes through a subtree, because all of it inherits.
func checkSize(t *tree.Tree, top Reach) error {
	reaches := map[string]Reach{top.Tenant: top}
	for _, name := range t.Subtree(top.Tenant) {
		if tenant := t.Tenant(name); tenant != nil && name != top.Tenant {
			reaches[name] = reaches[tenant.Spec.Parent].descend(t, tenant)
		}
		if count := len(reaches[name].AllowFrom); count > MaxAllowFrom {
			return fmt.Errorf("%q would let in %d peers with those that it inherits, and the limit is %d; name a tenant above several of them", name, count, MaxAllowFrom)
		}
	}
	return nil
}

// CheckNamespace refuses a change that opens a namespace further than its tenant allows. Before is nil for a new one.
func CheckNamespace(t *tree.Tree, path tree.Path, before, after *v1alpha1.NamespaceNetwork) error {
	reach, old := OfTenant(t, path), specOf(before)
	var refusal error
	if after.Spec.Isolation != old.Isolation {
		refusal = reach.checkIsolation(after.Spec.Isolation)
	}
	for _, peer := range added(old.AllowFrom, after.Spec.AllowFrom) {
		refusal = cmp.Or(refusal, reach.checkOpening(t, peer))
	}
	if refusal != nil {
		return fmt.Errorf("namespace %q: %w", after.Name, refusal)
	}
	return nil
}

func added(before, after []v1alpha1.Peer) []v1alpha1.Peer {
	return slices.DeleteFunc(slices.Clone(after), func(peer v1alpha1.Peer) bool { return slices.Contains(before, peer) })
}

// receivers yields each tenant that names one of these in an allowFrom or openableTo, with the tenant whose owners wrote that.
func receivers(t *tree.Tree, names []string) iter.Seq2[string, string] {
	isNamed := func(peer v1alpha1.Peer) bool {
		tenant, _ := peer.Split()
		return slices.Contains(names, tenant)
	}
	return func(yield func(receiver, writers string) bool) {
		for tenant := range t.In[*v1alpha1.Tenant]("") {
			spec := tenant.Spec.Network
			if slices.ContainsFunc(slices.Concat(spec.AllowFrom, spec.OpenableTo), isNamed) && !yield(tenant.Name, tenant.Spec.Parent) {
				return
			}
			for own := range t.InHome[*v1alpha1.NamespaceNetwork](tenant.Name) {
				if slices.ContainsFunc(own.Spec.AllowFrom, isNamed) && !yield(tenant.Name, tenant.Name) {
					return
				}
			}
		}
	}
}
