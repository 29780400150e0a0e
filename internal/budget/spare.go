package budget

import (
	"cmp"
	"math"
	"slices"
)

// starvedAt is the fraction of a fair share below which a holder gets room from a richer one.
// Between the two nothing moves, which is what keeps a fleet quiet.
const starvedAt = 4

// shareOut hands out all the room that nobody needs, so that it can be used without the manager.
func (a *allocation) shareOut() {
	open := slices.DeleteFunc(slices.Clone(a.movable), func(i int) bool { return a.Holders[i].Closed })
	fair := a.fairShares(open)
	starved := func(i int) bool { return a.spare(i) < max(fair[i]/starvedAt, 1) }
	a.spread(open, fair, starved)

	// The starved get half of what one rich holder can spare.
	donors := make([][]int, len(a.Limits))
	for _, i := range open {
		under := a.Holders[i].Under
		if !starved(i) {
			continue
		}
		// After spreading, some budget above each open holder has nothing free. A donor must be under the innermost.
		b := under[0]
		for _, inner := range under {
			if a.free[inner] <= 0 {
				b = inner
			}
		}
		if donors[b] == nil {
			donors[b] = a.donors(b)
		}
		for len(donors[b]) > 0 {
			donor := donors[b][0]
			donors[b] = donors[b][1:]
			if half := a.round(a.spare(donor) / 2); half > 0 && !a.Holders[donor].Busy && a.spare(donor) >= fair[donor] {
				a.move(donor, -half)
				gift := min(half, a.free.under(under))
				a.move(i, gift)
				a.move(donor, half-gift)
				break
			}
		}
	}
}

// fairShares gives each holder an equal part of the slack of its tightest budget.
func (a *allocation) fairShares(open []int) []int64 {
	counts := make([]int64, len(a.Limits))
	for _, i := range open {
		for _, b := range a.Holders[i].Under {
			counts[b]++
		}
	}
	fair := make([]int64, len(a.Holders))
	for _, i := range open {
		fair[i] = math.MaxInt64
		for _, b := range a.Holders[i].Under {
			fair[i] = min(fair[i], max(a.round(a.slack[b]/counts[b]), a.Grain))
		}
	}
	return fair
}

// spread gives free room away in large pieces, so that a little of it costs few writes.
func (a *allocation) spread(open []int, fair []int64, starved func(int) bool) {
	growing := func(i int) bool { return a.floors[i] > max(a.Holders[i].Hard, a.Holders[i].Used, a.Holders[i].Reserve) }
	full := func(i int) bool { return a.free.under(a.Holders[i].Under) == 0 }
	for takers := slices.DeleteFunc(slices.Clone(open), full); len(takers) > 0; takers = slices.DeleteFunc(takers, full) {
		slices.SortStableFunc(takers, func(i, j int) int {
			return cmp.Or(falseFirst(growing(j), growing(i)), falseFirst(starved(j), starved(i)), cmp.Compare(a.spare(i), a.spare(j)))
		})
		for _, i := range takers {
			gift := max(fair[i]-a.spare(i), a.spare(i))
			if growing(i) {
				gift = max(gift, a.floors[i])
			}
			a.move(i, min(gift, a.free.under(a.Holders[i].Under)))
		}
	}
}
