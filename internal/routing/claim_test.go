package routing

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"banyan.dev/banyan/api/v1alpha1"
)

const strict, shared = v1alpha1.OwnershipStrict, v1alpha1.OwnershipInterNamespaceAllowed

// claimFrom reads "namespace host/path", followed by tls, passthrough, exact or restricted.
func claimFrom(age int, text string) *Claim {
	words := strings.Fields(text)
	host, path, _ := strings.Cut(words[1], "/")
	has := func(word string) bool { return slices.Contains(words[2:], word) }
	tls := has("tls") || has("passthrough")
	return &Claim{
		Route: types.NamespacedName{Namespace: words[0], Name: fmt.Sprint("r", age)}, Host: host, Match: Match{"/" + path, has("exact")},
		Plain: !tls, TLS: tls, Passthrough: has("passthrough"), Restricted: has("restricted"), Age: Age{Unix: int64(age)},
	}
}

// settle gives the verdicts on claims that are listed from the oldest.
func settle(ownership v1alpha1.NamespaceOwnership, texts ...string) []Verdict {
	claims, verdicts := make([]*Claim, len(texts)), make([]Verdict, len(texts))
	for i, text := range texts {
		claims[i] = claimFrom(i, text)
	}
	settled := Settle(claims, ownership)
	for i, claim := range claims {
		verdicts[i] = settled[claim.Route]
	}
	return verdicts
}

func TestSettle(t *testing.T) {
	for _, test := range []struct {
		name      string
		ownership v1alpha1.NamespaceOwnership
		claims    []string
		losers    []int
	}{
		{"siblings", strict, []string{"a foo.x.com", "b bar.x.com"}, nil},
		{"a namespace owns the whole host", strict, []string{"a x.com/a", "b x.com/b", "a x.com/b"}, []int{1}},
		{"namespaces share a host", shared, []string{"a x.com/a", "b x.com/b", "b x.com/a"}, []int{2}},
		{"one path, whatever the TLS", strict, []string{"a x.com/a", "a x.com/a tls"}, []int{1}},
		{"exact beside prefix", strict, []string{"a x.com/a", "a x.com/a exact"}, nil},
		{"passthrough first", strict, []string{"a x.com passthrough", "a x.com/a tls", "a x.com/b"}, []int{1}},
		{"passthrough last", shared, []string{"a x.com/a tls", "b x.com passthrough"}, []int{1}},
		{"wildcard first", strict, []string{"a *.x.com", "b www.x.com", "b a.b.x.com", "a own.x.com", "b x.com"}, []int{1, 2}},
		{"wildcard last", strict, []string{"b www.x.com", "a *.x.com", "c shop.x.com"}, []int{1}},
		{"nested wildcards", strict, []string{"a *.b.x.com", "b *.x.com"}, []int{1}},
		{"wildcard among sharers", shared, []string{"a *.x.com", "b www.x.com"}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i, verdict := range settle(test.ownership, test.claims...) {
				if (verdict.Conflict != "") != slices.Contains(test.losers, i) {
					t.Errorf("%q got %+v", test.claims[i], verdict)
				}
			}
		})
	}
}

func TestNeighborsShapeAVerdict(t *testing.T) {
	for _, test := range []struct {
		claims []string
		want   []Verdict
	}{
		{[]string{"a x.com/foo/"}, []Verdict{{Patches: []Patch{{Path: "/foo"}}}}},
		{[]string{"a x.com/foo/", "a x.com/", "a x.com/fo"}, []Verdict{{}, {Patches: []Patch{{Path: "/foo", Served: true}}}, {}}},
		{[]string{"a x.com/foo/", "a x.com/foo exact"}, []Verdict{{}, {}}},
		{[]string{"a x.com/foo/ tls", "a x.com/"}, []Verdict{{Patches: []Patch{{Path: "/foo", TLS: true}}}, {}}},
		{[]string{"a x.com/", "a x.com/a//b/", "a x.com/../", "a x.com/{id}/", "a x.com/a%2F/", "a x.com/5%/", "a x.com/%a/"}, make([]Verdict, 7)},
		{[]string{"a x.com/", "a x.com/.a%20b/"}, []Verdict{{Patches: []Patch{{Path: "/.a%20b", Served: true}}}, {}}},
		{[]string{"a x.com/foo/", "a x.com/foo restricted"}, []Verdict{{Patches: []Patch{{Path: "/foo"}}}, {}}},
		{[]string{"a x.com/admin restricted", "a x.com/shop"}, []Verdict{{}, {}}},
		{[]string{"a x.com/admin restricted", "a x.com/"}, []Verdict{{Shadowed: true}, {}}},
		{[]string{"a admin.x.com restricted", "a *.x.com"}, []Verdict{{Shadowed: true}, {}}},
	} {
		if got := settle(strict, test.claims...); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%q: got %+v, want %+v", test.claims, got, test.want)
		}
	}
}

func TestLedgerAgreesWithSettlingEverything(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		ownership := v1alpha1.NamespaceOwnership(pick(string(strict), string(shared)))
		l := newLedger(ownership)
		for range 60 {
			age := random.IntN(12)
			claim := claimFrom(age, fmt.Sprint("ns", age%3, " ", pick("x.com", "a.x.com", "b.x.com", "c.a.x.com", "*.x.com", "*.a.x.com", "y.org"),
				pick("", "/a", "/a/", "/a/b"), " ", pick("", "", "tls", "passthrough", "exact", "restricted")))
			route, before := claim.Route, maps.Clone(l.verdicts)
			if random.IntN(4) == 0 {
				claim = nil
			}
			changed := l.set(route, claim)

			want := Settle(slices.Collect(maps.Values(l.claims)), ownership)
			if !reflect.DeepEqual(l.verdicts, want) {
				t.Fatalf("seed %d: the ledger has %+v, want %+v", seed, l.verdicts, want)
			}
			for key, verdict := range want {
				if !reflect.DeepEqual(before[key], verdict) && !slices.Contains(changed, key) {
					t.Fatalf("seed %d: the verdict on %s changed untold", seed, key)
				}
				for other := range want {
					a, b := l.claims[key], l.claims[other]
					if ownership == strict && verdict.Conflict+want[other].Conflict == "" && key.Namespace != other.Namespace && covers(a.Host, b.Host) {
						t.Fatalf("seed %d: %+v and %+v both hold", seed, a, b)
					}
				}
			}
		}
	}
}

func TestAge(t *testing.T) {
	const host = "www.example.com"
	settings, start := &v1alpha1.Routing{Domain: "apps.example.com"}, time.Unix(1000, 0)
	route := func(created time.Time, uid types.UID, version string) *routev1.Route {
		return &routev1.Route{
			CreationTimestamp: metav1.NewTime(created), UID: uid, ResourceVersion: version,
			Spec: routev1.RouteSpec{Host: host},
		}
	}
	older := func(why string, a, b *routev1.Route) {
		t.Helper()
		if ageOf(a, host).compare(ageOf(b, host)) >= 0 {
			t.Error(why)
		}
	}
	first, second := route(start, "z", "99"), route(start, "a", "100")
	older("within a second, the first to be stored is the older", first, second)
	first.Status, first.ResourceVersion = statusOf(first, settings, Plan{}, start), "101"
	older("a holder is older than a newcomer of the same second", first, second)
	second.Status = statusOf(second, settings, Plan{Refusal: &Refusal{Reason: ReasonHostAlreadyClaimed}}, start)
	older("a holder is older than one that waits since the same second", first, second)

	edited := route(start.Add(-time.Hour), "a", "1")
	edited.Spec.Host = "other.example.com"
	edited.Status, edited.Spec.Host = statusOf(edited, settings, Plan{}, start), host
	older("an edited host is new", first, edited)
	edited.Status = statusOf(edited, settings, Plan{}, start.Add(time.Minute))
	edited.Status = statusOf(edited, settings, Plan{}, start.Add(time.Hour))
	older("an edited host dates from the edit", first, edited)
	older("an edited host keeps its date", edited, route(start.Add(2*time.Minute), "a", "200"))
}

func TestNoWildcardTakesTheRoutingDomain(t *testing.T) {
	settings := &v1alpha1.Routing{Domain: "apps.example.com", Wildcards: true}
	for host, refused := range map[string]bool{"www.apps.example.com": true, "www.example.com": true, "www.shop.apps.example.com": false, "www.example.org": false} {
		route := &routev1.Route{Spec: routev1.RouteSpec{Host: host, WildcardPolicy: routev1.WildcardPolicySubdomain}}
		if _, refusal := ClaimOf(route, settings, func(string) error { return nil }); (refusal != nil) != refused {
			t.Errorf("a wildcard over %s got %v", host, refusal)
		}
	}
}
