package routing

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	"k8s.io/apimachinery/pkg/types"

	"banyan.dev/banyan/api/v1alpha1"
)

// Claim is the requests that one Route asks for.
type Claim struct {
	Route types.NamespacedName
	// Host begins with "*." for a wildcard.
	Host string
	Match
	// Plain and TLS say on which ports the Route answers.
	Plain, TLS, Passthrough bool
	// Restricted marks a Route that holds its claim, but is not to be served.
	Restricted bool
	// Established marks a claim whose host is closed to what other namespaces write directly. No other is served.
	Established bool
	Age         Age
}

// Match is the paths that a Route takes.
type Match struct {
	Path  string
	Exact bool
}

func (m Match) takes(path string) bool {
	return m.Path == path || (!m.Exact && strings.HasPrefix(path, strings.TrimSuffix(m.Path, "/")+"/"))
}

// Age orders claims. Kubernetes keeps time in whole seconds, so the rest keeps a newcomer of the same second
// from taking a host away.
type Age struct {
	Unix     int64
	Standing Standing
	// Order is shorter or lower for the older claim.
	Order string
}

// Standing is what a Route's status says of its claim.
type Standing int

// The standings, the strongest first.
const (
	Holding Standing = iota
	Unjudged
	Waiting
)

func (a Age) compare(b Age) int {
	return cmp.Or(cmp.Compare(a.Unix, b.Unix), cmp.Compare(a.Standing, b.Standing), cmp.Compare(len(a.Order), len(b.Order)), cmp.Compare(a.Order, b.Order))
}

// ageOf counts from when a Route got its host, so that nobody takes a host by editing an old Route.
func ageOf(route *routev1.Route, host string) Age {
	age := Age{Unix: route.CreationTimestamp.Unix(), Order: string(route.UID)}
	if since, err := strconv.ParseInt(route.Annotations[claimedAnnotation], 10, 64); err == nil && generatedBy(ingressTask, route) {
		age.Unix = since
	}
	if changed := Condition(route, ConditionHostChanged).LastTransitionTime; changed != nil {
		age.Unix = changed.Unix()
	}
	switch {
	case movedTo(route, host):
		age.Unix = math.MaxInt64
	case entryOf(route).Host == "":
		age.Standing, age.Order = Unjudged, route.ResourceVersion
	case slices.Contains([]string{ReasonHostAlreadyClaimed, ReasonRouteNotAdmitted}, Condition(route, routev1.RouteAdmitted).Reason):
		age.Standing = Waiting
	}
	return age
}

// ClaimOf returns what a Route claims, or why it may claim nothing.
func ClaimOf(route *routev1.Route, routing *v1alpha1.Routing, allows HostRule) (*Claim, *Refusal) {
	host := HostOf(route, routing.Domain)
	if err := checkHost(host); err != nil {
		return nil, &Refusal{ReasonInvalidHost, err.Error()}
	}
	claim := &Claim{
		Route: types.NamespacedName{Namespace: route.Namespace, Name: route.Name}, Host: host,
		Match:       Match{cmp.Or(route.Spec.Path, "/"), route.Annotations[PathTypeAnnotation] == pathTypeExact},
		Plain:       insecurePolicyOf(route) != routev1.InsecureEdgeTerminationPolicyNone,
		TLS:         route.Spec.TLS != nil,
		Passthrough: terminationOf(route) == routev1.TLSTerminationPassthrough,
		Restricted:  len(restrictions(route)) > 0,
		Age:         ageOf(route, host),
	}
	claim.Established = claim.Age.Standing == Holding && !movedTo(route, host)
	if route.Spec.WildcardPolicy == routev1.WildcardPolicySubdomain {
		if !routing.Wildcards {
			return nil, refuse(ReasonRouteNotAdmitted, "wildcard routes are not allowed; a platform admin can set the Cluster's spec.routing.wildcards")
		}
		if claim.Host = wildcardOver(host); claim.Host == "" {
			return nil, refuse(ReasonInvalidHost, "host %s has no domain to put a wildcard on", host)
		}
		// Once it was the oldest, it would put out every other namespace's generated hosts.
		if routing.NamespaceOwnership != v1alpha1.OwnershipInterNamespaceAllowed && covers(claim.Host, "*."+routing.Domain) {
			return nil, refuse(ReasonRouteNotAdmitted, "%s covers %s, where every namespace has its hosts; put the wildcard on another domain", claim.Host, routing.Domain)
		}
	}
	if err := allows(claim.Host); err != nil {
		return nil, &Refusal{ReasonRouteNotAdmitted, err.Error()}
	}
	return claim, nil
}

// Verdict is what the other claims mean for one.
type Verdict struct {
	// Conflict says who has the claim instead. It is empty for a claim that holds.
	Conflict string
	// Shadowed marks a restricted Route whose requests another Route would take in its place.
	Shadowed bool
	Patches  []Patch
}

// Patch makes up for a difference: a gateway takes /foo by the prefix /foo/, and a Route does not.
// So the Route that should get /foo matches it exactly, and if there is none, the Route for /foo/ turns it away.
type Patch struct {
	Path        string
	TLS, Served bool
}

// Settle decides between claims, the oldest first.
func Settle(claims []*Claim, ownership v1alpha1.NamespaceOwnership) map[types.NamespacedName]Verdict {
	claims = slices.SortedFunc(slices.Values(claims), func(a, b *Claim) int { return a.Age.compare(b.Age) })
	verdicts := make(map[types.NamespacedName]Verdict, len(claims))
	held := holdings{}
	var winners []*Claim
	for _, claim := range claims {
		rival := held.samePath(claim)
		if rival == nil && ownership != v1alpha1.OwnershipInterNamespaceAllowed {
			rival = held.otherNamespace(claim, winners)
		}
		if verdicts[claim.Route] = (Verdict{Conflict: conflict(claim, rival)}); rival == nil {
			held.add(claim)
			winners = append(winners, claim)
		}
	}
	for _, claim := range winners {
		if claim.Restricted {
			verdict := verdicts[claim.Route]
			verdict.Shadowed = slices.ContainsFunc(winners, claim.fallsTo)
			verdicts[claim.Route] = verdict
		}
		for owner, patch := range held.patchesFor(claim) {
			verdict := verdicts[owner.Route]
			verdict.Patches = append(verdict.Patches, patch)
			verdicts[owner.Route] = verdict
		}
	}
	return verdicts
}

// conflict names no Route of another namespace, which its reader may not see.
func conflict(claim, rival *Claim) string {
	switch {
	case rival == nil:
		return ""
	case rival.Route.Namespace == claim.Route.Namespace:
		return fmt.Sprintf("route %s already exposes %s and is older", rival.Route.Name, claim.Host)
	case covers(rival.Host, claim.Host):
		return fmt.Sprintf("a route in another namespace holds %s and is older than %s", rival.Host, claim.Route.Name)
	default:
		return fmt.Sprintf("a route in another namespace holds a host under %s and is older than %s", claim.Host, claim.Route.Name)
	}
}

func (c *Claim) fallsTo(other *Claim) bool {
	return !other.Restricted && covers(other.Host, c.Host) && other.takes(c.Path)
}

func (c *Claim) answers(tls bool) bool { return (tls && c.TLS) || (!tls && c.Plain) }

// holdings are the claims that hold, by host.
type holdings map[string]*holding

type holding struct {
	oldest, oldestTLS *Claim
	byMatch           map[Match]*Claim
}

func (h holdings) add(claim *Claim) {
	if h[claim.Host] == nil {
		h[claim.Host] = &holding{oldest: claim, byMatch: map[Match]*Claim{}}
	}
	host := h[claim.Host]
	host.byMatch[claim.Match] = claim
	if claim.TLS && host.oldestTLS == nil {
		host.oldestTLS = claim
	}
}

// samePath also finds any other TLS Route for a passthrough one, which takes every path.
func (h holdings) samePath(claim *Claim) *Claim {
	host := h[claim.Host]
	if host == nil {
		return nil
	}
	if other := host.oldestTLS; other != nil && claim.TLS && (claim.Passthrough || other.Passthrough) {
		return other
	}
	return host.byMatch[claim.Match]
}

// otherNamespace finds a claim from elsewhere to the same host, to a wildcard over it, or to a host under it.
func (h holdings) otherNamespace(claim *Claim, winners []*Claim) *Claim {
	for pattern := claim.Host; pattern != ""; pattern = wildcardOver(pattern) {
		if host := h[pattern]; host != nil && host.oldest.Route.Namespace != claim.Route.Namespace {
			return host.oldest
		}
	}
	if isWildcard(claim.Host) {
		for _, other := range winners {
			if covers(claim.Host, other.Host) && other.Route.Namespace != claim.Route.Namespace {
				return other
			}
		}
	}
	return nil
}

// unservable matches the paths with a slash at their end that Gateway API refuses. A patch for one would have
// the Route that carries it refused as well.
var unservable = regexp.MustCompile(`/\.{0,2}/|%2[fF]|%.?[^0-9a-fA-F]|[^-A-Za-z0-9/._~!$&'()*+,;=:@%]`)

// patchesFor gives the patches that a claim causes, each with the claim that carries it.
func (h holdings) patchesFor(claim *Claim) iter.Seq2[*Claim, Patch] {
	return func(yield func(*Claim, Patch) bool) {
		bare, slashed := strings.CutSuffix(claim.Path, "/")
		if !slashed || bare == "" || claim.Exact || unservable.MatchString(claim.Path) {
			return
		}
		for _, tls := range []bool{false, true} {
			owner := h[claim.Host].bestFor(bare, tls)
			if owner != nil && owner.Restricted {
				owner = nil
			}
			if claim.answers(tls) && (owner == nil || !owner.Exact) && !yield(cmp.Or(owner, claim), Patch{bare, tls, owner != nil}) {
				return
			}
		}
	}
}

// bestFor returns the claim that takes a path: an exact one, or else the longest.
func (h *holding) bestFor(path string, tls bool) *Claim {
	if exact := h.byMatch[Match{path, true}]; exact != nil && exact.answers(tls) {
		return exact
	}
	for end := len(path); end > 0; end-- {
		if claim := h.byMatch[Match{Path: path[:end]}]; claim != nil && claim.takes(path) && claim.answers(tls) {
			return claim
		}
	}
	return nil
}
