package routing

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"banyan.dev/banyan/api/v1alpha1"
)

// A ledger keeps one cluster's claims settled. A change costs work for the claims to its own host,
// or to all hosts under a wildcard if one covers it.
type ledger struct {
	ownership v1alpha1.NamespaceOwnership
	claims    map[types.NamespacedName]*Claim
	byHost    map[string][]*Claim
	verdicts  map[types.NamespacedName]Verdict
}

func newLedger(ownership v1alpha1.NamespaceOwnership) *ledger {
	return &ledger{ownership, map[types.NamespacedName]*Claim{}, map[string][]*Claim{}, map[types.NamespacedName]Verdict{}}
}

// set records a Route's claim, which is nil if it has none, and returns the Routes whose verdict that changes.
func (l *ledger) set(route types.NamespacedName, claim *Claim) (changed []types.NamespacedName) {
	before := l.claims[route]
	if reflect.DeepEqual(before, claim) {
		return nil
	}
	var scopes []string
	if before != nil {
		scopes = append(scopes, l.scopeOf(before.Host))
		delete(l.claims, route)
		rest := slices.DeleteFunc(l.byHost[before.Host], func(other *Claim) bool { return other == before })
		if l.byHost[before.Host] = rest; len(rest) == 0 {
			delete(l.byHost, before.Host)
		}
	}
	if claim != nil {
		l.claims[route], l.byHost[claim.Host] = claim, append(l.byHost[claim.Host], claim)
		scopes = append(scopes, l.scopeOf(claim.Host))
	} else {
		delete(l.verdicts, route)
		changed = append(changed, route)
	}
	for _, scope := range slices.Compact(scopes) {
		for key, verdict := range Settle(l.within(scope), l.ownership) {
			if current, known := l.verdicts[key]; !known || !reflect.DeepEqual(current, verdict) {
				l.verdicts[key], changed = verdict, append(changed, key)
			}
		}
	}
	return changed
}

// scopeOf returns the widest claimed wildcard over a host, or else the host.
func (l *ledger) scopeOf(host string) string {
	for pattern := wildcardOver(host); pattern != ""; pattern = wildcardOver(pattern) {
		if l.byHost[pattern] != nil {
			host = pattern
		}
	}
	return host
}

func (l *ledger) within(scope string) []*Claim {
	if !isWildcard(scope) {
		return l.byHost[scope]
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(l.claims)), func(claim *Claim) bool { return !covers(scope, claim.Host) })
}

func (l *ledger) holds(claim *Claim) bool { return l.verdicts[claim.Route].Conflict == "" }

// established reports whether a claim's namespace has an established claim to its host already.
func (l *ledger) established(claim *Claim) bool {
	return slices.ContainsFunc(l.byHost[claim.Host], func(other *Claim) bool {
		return other.Established && other.Route.Namespace == claim.Route.Namespace && l.holds(other)
	})
}

// holderOf returns a namespace that holds a host or a wildcard over it, or "" if none does.
func (l *ledger) holderOf(host string) string {
	for pattern := host; pattern != ""; pattern = wildcardOver(pattern) {
		for _, claim := range l.byHost[pattern] {
			if l.holds(claim) {
				return claim.Route.Namespace
			}
		}
	}
	return ""
}

// holders returns the namespace that holds each host, or "" where several share it.
func (l *ledger) holders() map[string]string {
	holders := make(map[string]string, len(l.byHost))
	for route, claim := range l.claims {
		if !l.holds(claim) {
			continue
		}
		if holder, known := holders[claim.Host]; known && holder != route.Namespace {
			route.Namespace = ""
		}
		holders[claim.Host] = route.Namespace
	}
	return holders
}
