package podsecurity

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	"k8s.io/apimachinery/pkg/types"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

func namespace(name, uids, groups, level string) *tree.Namespace {
	return &tree.Namespace{Name: name, UID: types.UID(name), Labels: map[string]string{}, Annotations: map[string]string{
		securityv1.UIDRangeAnnotation: uids, securityv1.SupplementalGroupsAnnotation: groups, securityv1.MCSAnnotation: level,
	}}
}

func assign(t *testing.T, l *Ledger, n *tree.Namespace) ranges {
	t.Helper()
	if err := l.Assign(n, n.Annotations); err != nil {
		t.Fatal(err)
	}
	n.Labels[v1alpha1.StateLabel] = v1alpha1.StateOpen
	return rangesIn(n.Annotations)
}

func TestNamespaceKeepsWhatItBringsIfThatIsFree(t *testing.T) {
	drawn := assign(t, NewLedger(nil), namespace("new", "", "", ""))
	for _, c := range []struct {
		uids, groups, level string
		want                ranges
	}{
		{"5000-5999", "", "s0:c9,c8", ranges{[]block{{5000, 5999}}, []block{{5000, 5999}}, "s0:c9,c8"}},
		{"5000/10", "1/1, 3-4", "", ranges{[]block{{5000, 5009}}, []block{{1, 1}, {3, 4}}, drawn.level}},
		{"199/5", "1/1,150/1", "s0:c1,c2", drawn},
		{"9-1", "1/0", "", drawn},
		{"2147483647/2", "many", "", drawn},
	} {
		l := NewLedger([]*tree.Namespace{namespace("old", "100/100", "", "s0:c2,c1")})
		if got := assign(t, l, namespace("new", c.uids, c.groups, c.level)); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestOpenNamespaceKeepsItsRangesFromAnOlderOne(t *testing.T) {
	open := namespace("open", "", "", "")
	open.Created = time.Unix(1, 0)
	want := assign(t, NewLedger(nil), open)
	adopted := namespace("adopted", want.uids[0].String(), "", want.level)
	l := NewLedger([]*tree.Namespace{adopted, open})
	if other, got := assign(t, l, adopted), assign(t, l, open); fmt.Sprint(got) != fmt.Sprint(want) || other.uids[0] == want.uids[0] {
		t.Errorf("the open one had %v and has %v; the adopted one has %v", want, got, other)
	}
}

func TestPoolCanRunOut(t *testing.T) {
	l := NewLedger([]*tree.Namespace{namespace("wide", "1000010000-1999999999", "", "")})
	first, second := namespace("first", "", "", ""), namespace("second", "", "", "")
	assign(t, l, first)
	if err := l.Assign(second, second.Annotations); !errors.Is(err, errPoolExhausted) {
		t.Errorf("got %v and %v", err, second.Annotations)
	}
	l.Release(first.UID)
	if got := assign(t, l, second).uids[0].String(); got != "1000000000/10000" {
		t.Errorf("got %s, want the range that was released", got)
	}
}

func TestRangesNeverOverlapOrMoveByThemselves(t *testing.T) {
	overlap := func(a, b []block) bool {
		return slices.ContainsFunc(a, func(x block) bool {
			return slices.ContainsFunc(b, func(y block) bool { return x.first <= y.last && y.first <= x.last })
		})
	}
	for seed := range uint64(10) {
		random, l, live := rand.New(rand.NewPCG(seed, 0)), NewLedger(nil), map[string]*tree.Namespace{}
		ids := func() string { return fmt.Sprintf("%d/%d", random.IntN(100), random.IntN(20)) }
		for range 200 {
			switch name := fmt.Sprint("n", random.IntN(20)); random.IntN(5) {
			case 0:
				l = NewLedger(slices.Collect(maps.Values(live)))
			case 1:
				l.Release(types.UID(name))
				delete(live, name)
			case 2:
				live[name] = namespace(name, "", "", "")
				assign(t, l, live[name])
			default:
				live[name] = namespace(name, ids(), ids()+","+ids(), fmt.Sprintf("s0:c%d,c%d", random.IntN(4), random.IntN(4)))
				assign(t, l, live[name])
			}
			var seen []ranges
			for _, n := range live {
				before, r := fmt.Sprint(rangesIn(n.Annotations)), assign(t, l, n)
				if before != fmt.Sprint(r) || slices.ContainsFunc(seen, func(other ranges) bool {
					return overlap(r.uids, other.uids) || overlap(r.groups, other.groups) || levelKey(r.level) == levelKey(other.level)
				}) {
					t.Fatalf("seed %d: %s had %s and has %v, beside %v", seed, n.Name, before, r, seen)
				}
				seen = append(seen, r)
			}
		}
	}
}
