package roles

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Each order of merging finds groupings that the others miss. Of equally short results the first is kept,
// and it is the one that people write: resources that share their verbs, then groups that share both.
var mergeOrders = [][axes]int{
	{verbAxis, nameAxis, resourceAxis, groupAxis},
	{verbAxis, resourceAxis, nameAxis, groupAxis},
	{verbAxis, groupAxis, resourceAxis, nameAxis},
	{resourceAxis, verbAxis, nameAxis, groupAxis},
	{resourceAxis, groupAxis, verbAxis, nameAxis},
	{groupAxis, resourceAxis, verbAxis, nameAxis},
	{nameAxis, resourceAxis, verbAxis, groupAxis},
}

// maxGrown is the most rules that are tried against each other's values, which takes quadratic time.
const maxGrown = 300

// Compact returns the fewest rules that it can find for exactly the same rights, or the same rules if it finds no
// fewer. It brings in no wildcard. The true minimum is NP-hard. The rules must pass Check.
func Compact(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	for {
		shorter := shorten(rules)
		if len(shorter) >= len(rules) {
			return rules
		}
		rules = shorter
	}
}

func shorten(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var singles []box
	for _, r := range rightsOf(rules) {
		singles = append(singles, r.box())
	}
	var candidates [][]box
	for _, start := range [][]box{pruned(singles), boxesOf(rules)} {
		for _, order := range mergeOrders {
			boxes := start
			for _, axis := range order {
				boxes = merged(boxes, axis)
			}
			candidates = append(candidates, pruned(boxes))
		}
	}
	// Rules that overlap are harder to read, so they come last and must be fewer to win.
	given := tallyOf(singles)
	for _, boxes := range slices.Clone(candidates) {
		if len(boxes) <= maxGrown {
			candidates = append(candidates, pruned(grown(boxes, given)))
		}
	}

	var shortest []rbacv1.PolicyRule
	for _, b := range slices.MinFunc(candidates, func(a, b []box) int { return cmp.Compare(len(a), len(b)) }) {
		slices.SortFunc(b.on[verbAxis], compareVerbs)
		shortest = append(shortest, b.rule())
	}
	return shortest
}

// merged joins the boxes that differ on one axis alone. Its boxes have sorted values, and share none with the given.
func merged(boxes []box, axis int) (joined []box) {
	at := map[string]int{}
	for _, b := range boxes {
		for i := range b.on {
			b.on[i] = distinct(b.on[i])
		}
		rest := b.on
		rest[axis] = nil
		key := fmt.Sprintf("%d%q", b.shape, rest)
		if i, known := at[key]; known {
			joined[i].on[axis] = append(joined[i].on[axis], b.on[axis]...)
		} else {
			at[key], joined = len(joined), append(joined, b)
		}
	}
	for i := range joined {
		joined[i].on[axis] = distinct(joined[i].on[axis])
	}
	return joined
}

// grown stretches each box over as many of the role's rights as it can, which may make other boxes redundant.
func grown(boxes []box, given tally) []box {
	boxes = slices.Clone(boxes)
	for axis := range axes {
		values := sets.New[string]()
		for _, b := range boxes {
			values.Insert(b.on[axis]...)
		}
		sorted := sets.List(values)
		for i, b := range boxes {
			boxes[i].on[axis] = slices.DeleteFunc(slices.Clone(sorted), func(value string) bool {
				b.on[axis] = []string{value}
				return !b.all(func(r right) bool { return given.count[r] > 0 })
			})
		}
	}
	return boxes
}

func pruned(boxes []box) (kept []box) {
	needless := sets.New(redundant(boxes)...)
	for i, b := range boxes {
		if !needless.Has(i) {
			kept = append(kept, b)
		}
	}
	return kept
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// Verbs are those that the API serves, in their customary order.
var Verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

func compareVerbs(a, b string) int {
	// As unsigned, the -1 of any other verb sorts last.
	return cmp.Or(cmp.Compare(uint(slices.Index(Verbs, a)), uint(slices.Index(Verbs, b))), cmp.Compare(a, b))
}
