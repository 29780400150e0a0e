package domain

import "slices"

// Beyond returns those of some domains that a bound does not cover. Both are as Of gives them: nil stands for
// every domain, and comes back as AnyHost.
func Beyond(domains, bound []string) []string {
	switch {
	case bound == nil:
		return nil
	case domains == nil:
		return []string{AnyHost}
	default:
		return slices.DeleteFunc(slices.Clone(domains), func(domain string) bool { return inAny(domain, bound) })
	}
}

// Touches reports whether a host answers for a name in any of some domains.
func Touches(host string, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return touches(host, domain) })
}
