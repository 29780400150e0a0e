// Package domain keeps hosts to the tenants that hold them.
//
// A host is allowed when it lies in the tenant's domains, if it has any, and every tenant that holds a domain which
// the host touches is the tenant itself or an ancestor.
package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// AnyHost stands for a rule that names no host, and so answers for all.
const AnyHost = "*"

// Of returns the domains that a tenant's hosts must lie in, sorted. It is nil if nothing on the path sets a bound.
// A tenant keeps only the part of its own domains that its ancestors have.
func Of(path tree.Path) []string {
	var bound []string
	for _, tenant := range path {
		stated := tenant.Spec.Domains
		if stated == nil {
			continue
		}
		kept := []string{}
		for _, domain := range slices.Concat(stated, bound) {
			if inAny(domain, stated) && (bound == nil || inAny(domain, bound)) {
				kept = append(kept, domain)
			}
		}
		slices.Sort(kept)
		bound = slices.Compact(kept)
	}
	return bound
}

// Allows refuses a host that a namespace of the path's tenant may not use. The host may be a wildcard or AnyHost.
// No rule applies to an empty path, which stands for a namespace outside the tree or one whose rules only warn.
func Allows(t *tree.Tree, cluster *v1alpha1.Cluster, path tree.Path, namespace, host string) error {
	if len(path) == 0 {
		return nil
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	routing := routingDomain(cluster)
	generated := routing != "" && strings.HasSuffix(host, "-"+namespace+"."+routing)

	if bound := Of(path); bound != nil && !generated && !inAny(host, bound) {
		return fmt.Errorf("host %s is outside the domains of tenant %q (%s); use one of those, or ask an owner of its parent for more",
			host, path.Tenant().Name, cmp.Or(prose.List(bound), "none"))
	}
	closed := holdings(t, func(domain string) bool { return touches(host, domain) })
	for _, held := range closed {
		if !path.Contains(held.tenant) && (!generated || !in(routing, held.domain)) {
			return fmt.Errorf("host %s reaches into the domain %s, which is held by a tenant that %q is not under; use another host",
				host, held.domain, path.Tenant().Name)
		}
	}
	return nil
}

// A holding closes a domain to every tenant outside the holder's subtree.
type holding struct{ domain, tenant string }

// holdings returns, sorted, those whose domain passes a test. What passes for a domain must pass for those above it.
func holdings(t *tree.Tree, pass func(domain string) bool) []holding {
	var all []holding
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		if !slices.ContainsFunc(tenant.Spec.Domains, pass) {
			continue
		}
		for _, domain := range Of(t.Path(tenant.Name)) {
			if pass(domain) {
				all = append(all, holding{domain, tenant.Name})
			}
		}
	}
	slices.SortFunc(all, func(a, b holding) int {
		return cmp.Or(cmp.Compare(a.domain, b.domain), cmp.Compare(a.tenant, b.tenant))
	})
	return all
}

// in reports whether a name is the domain or lies below it.
func in(name, domain string) bool {
	rest, ok := strings.CutSuffix(name, domain)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}

func inAny(name string, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return in(name, domain) })
}

// touches reports whether a host answers for any name in a domain. A wildcard counts at any depth, as in Gateway API.
func touches(host, domain string) bool {
	ending, wildcard := strings.CutPrefix(host, "*")
	return in(host, domain) || (wildcard && strings.HasSuffix(domain, ending))
}

func routingDomain(cluster *v1alpha1.Cluster) string {
	if cluster.Spec.Routing == nil {
		return ""
	}
	return cluster.Spec.Routing.Domain
}
