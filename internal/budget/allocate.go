package budget

import (
	"cmp"
	"math"
	"slices"
)

// Problem is one resource's budgets and all who hold a part of them.
type Problem struct {
	// Limits are the budgets. Two of them are either apart, or one is within the other.
	Limits  []int64
	Holders []Holder
	// Grain is the least spare room that is worth a write.
	Grain int64
	// Paused says that someone may hold room and is not among the holders, so that nobody may get more.
	Paused bool
}

// Holder is one namespace, or all that a tenant holds in a cluster that is out of reach.
type Holder struct {
	// Under are the budgets that bind it, as indexes of Limits, the outermost first.
	Under []int
	Used  int64
	// Hard is its limit, or the one that is being written.
	Hard int64
	// Held is the most that it could come to use: at least Used, Hard, and any limit that may still be in force.
	Held int64

	Reserve int64
	// Claims are requests that are on their way in, and add up.
	Claims []int64
	// Wants are requests that were refused, and will be tried again.
	Wants []Want

	// Busy holders are slow to give room back, so they are asked last.
	Busy bool
	// Fixed holders cannot be changed for now.
	Fixed bool
	// Closed holders have no use for spare room.
	Closed bool
}

// Want is a refused request.
type Want struct {
	Amount int64
	// At orders wants. A later one takes room from an earlier one, which may have given up.
	At int64
}

// Share is what one holder gets.
type Share struct {
	// Target is the limit that it should come to have.
	Target int64
	// Next is the limit that may be written now, whichever other writes succeed.
	Next int64
}

// Allocate moves room to where it is needed: first to reserves, then to claims, then to wants, and what is left to
// whoever has little. It changes as few limits as it can. Room that is taken in one call is given only in a later one,
// when Held shows that it is free.
func Allocate(p Problem) []Share {
	a := &allocation{
		Problem: p,
		floors:  make([]int64, len(p.Holders)), targets: make([]int64, len(p.Holders)),
		below: make([][]int, len(p.Limits)),
	}
	used := p.Sum(func(h *Holder) int64 { return h.Used })
	stopped := make([]bool, len(p.Holders))
	for i, h := range p.Holders {
		stopped[i] = slices.ContainsFunc(h.Under, func(b int) bool { return used[b] > p.Limits[b] })
		if !h.Fixed && !stopped[i] {
			a.movable = append(a.movable, i)
			for _, b := range h.Under {
				a.below[b] = append(a.below[b], i)
			}
		}
	}
	a.setFloors()
	a.trim()
	if !p.Paused {
		a.shareOut()
	}
	for i, h := range p.Holders {
		switch {
		case h.Fixed:
			a.targets[i] = h.Hard
		case stopped[i]:
			// As under a plain quota, nothing is admitted until use is back within the budget.
			a.targets[i] = 0
		case a.slack.least(h.Under) < 0:
			// The budget is passed if fixed holders use what they hold, which is not known.
			a.targets[i] = min(a.targets[i], h.Hard)
		}
	}
	return a.grant()
}

// Sum adds up an amount of each holder, for each budget.
func (p Problem) Sum(amount func(*Holder) int64) []int64 {
	sums := make([]int64, len(p.Limits))
	for i := range p.Holders {
		value := amount(&p.Holders[i])
		for _, b := range p.Holders[i].Under {
			sums[b] = add(sums[b], value)
		}
	}
	return sums
}

// add never overflows, whatever an adopted namespace says that it uses.
func add(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// room is what is left of each budget. It is negative for one that is passed.
type room []int64

func (p Problem) left(amount func(*Holder) int64) room {
	left := p.Sum(amount)
	for b, limit := range p.Limits {
		left[b] = limit - left[b]
	}
	return left
}

func (r room) least(budgets []int) int64 {
	least := int64(math.MaxInt64)
	for _, b := range budgets {
		least = min(least, r[b])
	}
	return least
}

// under is the most that fits within all of these budgets.
func (r room) under(budgets []int) int64 { return max(r.least(budgets), 0) }

func (r room) spend(budgets []int, amount int64) {
	for _, b := range budgets {
		r[b] -= amount
	}
}

type allocation struct {
	Problem
	// movable are the holders whose limit is open to choice, and below are those of each budget.
	movable []int
	below   [][]int
	// floors are what holders need, and targets what they get. Both are at least their use.
	floors, targets []int64
	// slack is what the floors leave, and free what the targets leave.
	slack, free room
}

func (a *allocation) spare(i int) int64 { return a.targets[i] - a.floors[i] }

func (a *allocation) move(i int, amount int64) {
	a.targets[i] += amount
	a.free.spend(a.Holders[i].Under, amount)
}

func (a *allocation) setFloors() {
	firm := func(h *Holder) int64 {
		if h.Fixed {
			return h.Held
		}
		return h.Used
	}
	a.slack = a.left(firm)
	for i := range a.Holders {
		a.floors[i] = firm(&a.Holders[i])
	}
	for _, i := range a.movable {
		a.lift(i, min(a.Holders[i].Reserve, a.reach(i)))
	}

	// A claim that its holder has room for is not turned away for another's.
	claimed, served := make([]int64, len(a.Holders)), make([]int, len(a.Holders))
	for _, i := range a.movable {
		h := &a.Holders[i]
		claimed[i] = h.Used
		for _, claim := range h.Claims {
			if level := add(claimed[i], claim); level > h.Hard || !a.lift(i, level) {
				break
			}
			claimed[i] += claim
			served[i]++
		}
	}
	type wantOf struct {
		Want
		holder int
	}
	var wants []wantOf
	for _, i := range a.movable {
		for _, claim := range a.Holders[i].Claims[served[i]:] {
			if a.lift(i, add(claimed[i], claim)) {
				claimed[i] += claim
			}
		}
		for _, want := range a.Holders[i].Wants {
			wants = append(wants, wantOf{want, i})
		}
	}
	// Among wants of one moment, room stays where it is.
	lacks := func(w wantOf) int64 { return max(add(claimed[w.holder], w.Amount)-a.Holders[w.holder].Hard, 0) }
	slices.SortStableFunc(wants, func(v, w wantOf) int { return cmp.Or(cmp.Compare(w.At, v.At), cmp.Compare(lacks(v), lacks(w))) })
	for _, want := range wants {
		a.lift(want.holder, add(claimed[want.holder], want.Amount))
	}
}

// reach is the highest that a holder's floor could go.
func (a *allocation) reach(i int) int64 {
	reach := a.floors[i] + a.slack.under(a.Holders[i].Under)
	if a.Paused {
		return min(reach, a.Holders[i].Held)
	}
	return reach
}

// lift raises a floor to a level, if all of that fits.
func (a *allocation) lift(i int, level int64) bool {
	if level > a.reach(i) {
		return false
	}
	if level > a.floors[i] {
		a.slack.spend(a.Holders[i].Under, level-a.floors[i])
		a.floors[i] = level
	}
	return true
}

// trim lets holders keep what they have, but for what must go so that every floor fits.
func (a *allocation) trim() {
	copy(a.targets, a.floors)
	a.free = slices.Clone(a.slack)
	depths := make([]int, len(a.Limits))
	for _, i := range a.movable {
		h := &a.Holders[i]
		// Past this much too much, the sums could overflow.
		if !h.Closed && a.free.least(h.Under) > -2*maxUnits {
			a.move(i, min(max(h.Hard-a.floors[i], 0), a.slack.under(h.Under)))
		}
		for depth, b := range h.Under {
			depths[b] = depth
		}
	}

	// Inner budgets go first, since what they take back counts for the outer ones too.
	order := make([]int, len(a.Limits))
	for b := range order {
		order[b] = b
	}
	slices.SortStableFunc(order, func(b, c int) int { return cmp.Compare(depths[c], depths[b]) })
	for _, b := range order {
		if a.free[b] >= 0 {
			continue
		}
		for _, i := range a.donors(b) {
			if a.free[b] >= 0 {
				break
			}
			// Half at the least, so that the next request finds room without another write.
			a.move(i, -min(a.spare(i), max(-a.free[b], a.round(a.spare(i)/2))))
		}
	}
}

// donors returns the holders under a budget, in the order in which they are asked for room.
func (a *allocation) donors(b int) []int {
	return slices.SortedStableFunc(slices.Values(a.below[b]), func(i, j int) int {
		return cmp.Or(falseFirst(a.Holders[i].Busy, a.Holders[j].Busy), cmp.Compare(a.spare(j), a.spare(i)))
	})
}

func (a *allocation) round(amount int64) int64 { return amount - amount%a.Grain }

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// grant is all that safety rests on: a holder gets more only out of what nobody holds.
func (a *allocation) grant() []Share {
	unheld := a.left(func(h *Holder) int64 { return h.Held })
	shares := make([]Share, len(a.Holders))
	for i, h := range a.Holders {
		target := a.targets[i]
		next := min(target, add(h.Held, unheld.under(h.Under)))
		if useful := h.Hard < a.floors[i] && next >= a.floors[i]; next < target && !useful {
			next = h.Hard
		}
		unheld.spend(h.Under, max(next-h.Held, 0))
		shares[i] = Share{target, next}
	}
	return shares
}
