package budget

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestAllocate(t *testing.T) {
	root, child := []int{0}, []int{0, 1}
	tests := []struct {
		name          string
		limits        []int64
		holders       []Holder
		paused        bool
		targets, next []int64
	}{
		{
			name: "all room is handed out evenly", limits: []int64{90},
			holders: []Holder{{}, {}, {}},
			targets: []int64{30, 30, 30}, next: []int64{30, 30, 30},
		},
		{
			name: "a child's budget binds beside its parent's", limits: []int64{100, 10},
			holders: []Holder{{Under: child}, {Under: root}},
			targets: []int64{10, 90}, next: []int64{10, 90},
		},
		{
			name: "uneven shares are left alone", limits: []int64{100},
			holders: []Holder{{Hard: 70, Used: 5}, {Hard: 30, Used: 10}},
			targets: []int64{70, 30}, next: []int64{70, 30},
		},
		{
			name: "room is taken before it is given", limits: []int64{100},
			holders: []Holder{{Hard: 50, Claims: []int64{90}}, {Hard: 50}},
			targets: []int64{95, 5}, next: []int64{50, 5},
		},
		{
			name: "a smaller limit that is being written frees nothing yet", limits: []int64{100},
			holders: []Holder{{Hard: 50, Claims: []int64{90}}, {Hard: 10, Held: 50}},
			targets: []int64{95, 5}, next: []int64{50, 5},
		},
		{
			name: "a claim that cannot fit moves nothing", limits: []int64{100},
			holders: []Holder{{Hard: 50, Claims: []int64{90}}, {Hard: 50, Used: 11}},
			targets: []int64{50, 50}, next: []int64{50, 50},
		},
		{
			name: "a reserve is not lent", limits: []int64{100},
			holders: []Holder{{Hard: 50, Claims: []int64{90, 80}}, {Hard: 50, Reserve: 20}},
			targets: []int64{80, 20}, next: []int64{50, 20},
		},
		{
			name: "a busy holder is asked last", limits: []int64{100},
			holders: []Holder{{Hard: 10, Used: 10, Claims: []int64{1}}, {Hard: 70, Busy: true}, {Hard: 20}},
			targets: []int64{20, 70, 10}, next: []int64{10, 70, 10},
		},
		{
			name: "the later want wins", limits: []int64{10},
			holders: []Holder{{Hard: 10, Wants: []Want{{10, 1}}}, {Wants: []Want{{10, 2}}}},
			targets: []int64{0, 10}, next: []int64{0, 0},
		},
		{
			name: "what is out of reach stays reserved", limits: []int64{100},
			holders: []Holder{{Held: 60, Fixed: true}, {Hard: 10, Claims: []int64{41}}},
			targets: []int64{0, 40}, next: []int64{0, 40},
		},
		{
			name: "past a budget nothing is admitted below it, and others go on", limits: []int64{100, 10},
			holders: []Holder{{Under: child, Hard: 20, Used: 12}, {Under: child, Hard: 5}, {Under: root, Hard: 75}},
			targets: []int64{0, 0, 88}, next: []int64{0, 0, 75},
		},
		{
			name: "a stop stays while use is out of sight", limits: []int64{10},
			holders: []Holder{{Held: 6, Fixed: true}, {Used: 10}},
			targets: []int64{0, 0}, next: []int64{0, 0},
		},
		{
			name: "a newcomer gets half of what the richest can spare", limits: []int64{100},
			holders: []Holder{{Hard: 60}, {Hard: 40}, {}},
			targets: []int64{30, 40, 30}, next: []int64{30, 40, 0},
		},
		{
			name: "a closed holder gives all back", limits: []int64{100},
			holders: []Holder{{Hard: 50, Used: 5, Closed: true}, {Hard: 50}},
			targets: []int64{5, 95}, next: []int64{5, 50},
		},
		{
			name: "a pause takes but does not give", limits: []int64{100, 10}, paused: true,
			holders: []Holder{{Under: child, Hard: 20}, {Under: root, Claims: []int64{5}}},
			targets: []int64{10, 0}, next: []int64{10, 0},
		},
		{
			name: "absurd use overflows nothing", limits: []int64{maxUnits},
			holders: []Holder{{Used: math.MaxInt64}, {Used: math.MaxInt64}, {Used: 2, Claims: []int64{1}}},
			targets: []int64{0, 0, 0}, next: []int64{0, 0, 0},
		},
		{
			name: "the largest budget overflows nothing when it is lowered onto many", limits: []int64{maxUnits},
			holders: append([]Holder{{Hard: maxUnits, Reserve: 1}}, slices.Repeat([]Holder{{Hard: maxUnits}}, 15)...),
			targets: nil,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			for i := range test.holders {
				h := &test.holders[i]
				if h.Held = max(h.Held, h.Hard, h.Used); h.Under == nil {
					h.Under = root
				}
			}
			var targets, next []int64
			var sum int64
			for _, share := range Allocate(Problem{Limits: test.limits, Holders: test.holders, Grain: 1, Paused: test.paused}) {
				targets, next, sum = append(targets, share.Target), append(next, share.Next), add(sum, share.Target)
			}
			if sum > test.limits[0] {
				t.Errorf("targets %v pass the budget", targets)
			}
			if test.targets != nil && (!slices.Equal(targets, test.targets) || !slices.Equal(next, test.next)) {
				t.Errorf("got targets %v and next %v, want %v and %v", targets, next, test.targets, test.next)
			}
		})
	}
}

func TestOneChangeMovesAFewLimitsHoweverManyThereAre(t *testing.T) {
	changes := map[string]func(*Problem){
		"a claim past the holder's limit": func(p *Problem) { p.Holders[0].Claims = []int64{11} },
		"a holder is full":                func(p *Problem) { p.Holders[0].Used = 10 },
		"a holder comes":                  func(p *Problem) { p.Holders = append(p.Holders, Holder{Under: []int{0}}) },
		"a holder goes":                   func(p *Problem) { p.Holders = p.Holders[1:] },
	}
	for name, change := range changes {
		for _, count := range []int{10, 10_000} {
			t.Run(fmt.Sprint(name, " among ", count), func(t *testing.T) {
				p := Problem{Limits: []int64{int64(count) * 10}, Grain: 1, Holders: slices.Repeat([]Holder{{Under: []int{0}, Hard: 10, Held: 10}}, count)}
				change(&p)
				moved := 0
				for i, share := range Allocate(p) {
					if share.Target != p.Holders[i].Hard {
						moved++
					}
				}
				if moved == 0 || moved > 2 {
					t.Errorf("%d limits move", moved)
				}
			})
		}
	}
}
