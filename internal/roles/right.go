package roles

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// MaxRights is the most combinations of verb, group, resource and name that one role may spell out.
const MaxRights = 100_000

// A shape says which of a rule's lists are in use. Rules of different shapes never merge:
// an empty list of names is all names, and the API server refuses URLs beside resources.
type shape int

const (
	anyName shape = iota
	someNames
	urls
)

// The axes of a rule. A URL stands where the resource would.
const (
	groupAxis = iota
	resourceAxis
	nameAxis
	verbAxis
	axes
)

// A right is a rule with one value on each axis. An axis that its shape does not use holds "".
type right struct {
	shape shape
	on    [axes]string
}

// A box is a rule, as every combination of the values on its axes.
type box struct {
	shape shape
	on    [axes][]string
}

// Check refuses rules that an API server would, or that spell out more than MaxRights. It names the first at fault.
func Check(rules []rbacv1.PolicyRule) (index int, _ error) {
	total := 0.0 // The product of four lengths can overflow an int.
	for i, rule := range rules {
		switch onResources := len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0; {
		case len(rule.Verbs) == 0:
			return i, errors.New("a rule needs verbs")
		case len(rule.NonResourceURLs) > 0 && onResources:
			return i, errors.New("a rule is for resources or for nonResourceURLs, not both")
		case len(rule.NonResourceURLs) == 0 && (len(rule.APIGroups) == 0 || len(rule.Resources) == 0):
			return i, errors.New(`a rule needs resources and apiGroups, where the core group is ""`)
		}
		size := 1.0
		for _, values := range boxOf(rule).on {
			size *= float64(len(values))
		}
		if total += size; total > MaxRights {
			return i, fmt.Errorf("the rules spell out more than the limit of %d rights; split the role", MaxRights)
		}
	}
	return 0, nil
}

func boxOf(rule rbacv1.PolicyRule) box {
	unused := []string{""}
	switch {
	case len(rule.NonResourceURLs) > 0:
		return box{urls, [axes][]string{unused, rule.NonResourceURLs, unused, rule.Verbs}}
	case len(rule.ResourceNames) > 0:
		return box{someNames, [axes][]string{rule.APIGroups, rule.Resources, rule.ResourceNames, rule.Verbs}}
	default:
		return box{anyName, [axes][]string{rule.APIGroups, rule.Resources, unused, rule.Verbs}}
	}
}

func (b box) rule() rbacv1.PolicyRule {
	if b.shape == urls {
		return rbacv1.PolicyRule{Verbs: b.on[verbAxis], NonResourceURLs: b.on[resourceAxis]}
	}
	rule := rbacv1.PolicyRule{Verbs: b.on[verbAxis], APIGroups: b.on[groupAxis], Resources: b.on[resourceAxis]}
	if b.shape == someNames {
		rule.ResourceNames = b.on[nameAxis]
	}
	return rule
}

func (b box) rights(yield func(right) bool) {
	for _, group := range b.on[groupAxis] {
		for _, resource := range b.on[resourceAxis] {
			for _, name := range b.on[nameAxis] {
				for _, verb := range b.on[verbAxis] {
					if !yield(right{b.shape, [axes]string{group, resource, name, verb}}) {
						return
					}
				}
			}
		}
	}
}

// all reports whether every right in the box passes a test.
func (b box) all(pass func(right) bool) bool {
	for r := range b.rights {
		if !pass(r) {
			return false
		}
	}
	return true
}

func (r right) box() box {
	b := box{shape: r.shape}
	for axis, value := range r.on {
		b.on[axis] = []string{value}
	}
	return b
}

func (r right) coveredBy(rules ...rbacv1.PolicyRule) bool {
	covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{r.box().rule()})
	return covered
}

// target words what the right is on as kubectl would take it, such as deployments.apps/scale.
func (r right) target() string {
	if r.shape == urls {
		return r.on[resourceAxis]
	}
	_, subresource, _ := strings.Cut(r.on[resourceAxis], "/")
	return strings.TrimSuffix(r.resource().String()+"/"+subresource, "/")
}

func (r right) resource() schema.GroupResource {
	resource, _, _ := strings.Cut(r.on[resourceAxis], "/")
	return schema.GroupResource{Group: r.on[groupAxis], Resource: resource}
}

// rightsOf returns each right once, in the order in which the rules first give it.
func rightsOf(rules []rbacv1.PolicyRule) (rights []right) {
	seen := map[right]bool{}
	for _, rule := range rules {
		for r := range boxOf(rule).rights {
			if !seen[r] {
				seen[r], rights = true, append(rights, r)
			}
		}
	}
	return rights
}

// A tally counts the rules that spell out each right.
type tally struct {
	count map[right]int
	// wide holds the rights with a wildcard under what they may cover, so that Covers is asked about few.
	wide map[right][]right
}

func tallyOf(boxes []box) tally {
	t := tally{map[right]int{}, map[right][]right{}}
	for _, b := range boxes {
		for r := range b.rights {
			if t.count[r]++; t.count[r] == 1 && strings.Contains(r.on[resourceAxis], "*") {
				t.wide[r.shelf()] = append(t.wide[r.shelf()], r)
			}
		}
	}
	return t
}

func (r right) shelf() right {
	r.on[resourceAxis] = ""
	return r
}

func (t tally) add(b box, n int) {
	for r := range b.rights {
		t.count[r] += n
	}
}

// gives reports whether a right that is still counted covers this one.
func (t tally) gives(r right) bool {
	if t.count[r] > 0 {
		return true
	}
	wider := r.box()
	wider.on[verbAxis] = append(wider.on[verbAxis], rbacv1.VerbAll)
	wider.on[groupAxis] = append(wider.on[groupAxis], rbacv1.APIGroupAll)
	candidates := slices.Collect(wider.rights)
	if r.shape == someNames {
		wider.shape, wider.on[nameAxis] = anyName, []string{""}
		candidates = slices.AppendSeq(candidates, wider.rights)
	}
	covers := func(other right) bool { return t.count[other] > 0 && r.coveredBy(other.box().rule()) }
	return slices.ContainsFunc(candidates, func(other right) bool {
		return covers(other) || slices.ContainsFunc(t.wide[other.shelf()], covers)
	})
}

// redundant returns the indexes of boxes that can all go, since the rest give their rights. It keeps the earlier.
func redundant(boxes []box) (indexes []int) {
	t := tallyOf(boxes)
	for i, b := range slices.Backward(boxes) {
		if t.add(b, -1); b.all(t.gives) {
			indexes = append(indexes, i)
		} else {
			t.add(b, 1)
		}
	}
	return indexes
}

func boxesOf(rules []rbacv1.PolicyRule) []box {
	boxes := make([]box, len(rules))
	for i, rule := range rules {
		boxes[i] = boxOf(rule)
	}
	return boxes
}
