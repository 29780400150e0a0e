package podsecurity

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	securityv1 "github.com/openshift/api/security/v1"
	"k8s.io/apimachinery/pkg/types"

	"banyan.dev/banyan/internal/tree"
)

// The pool from which namespaces get their IDs is OpenShift's.
const (
	poolStart = 1_000_000_000
	poolSlots = 100_000
	slotSize  = 10_000
	// maxID is the highest ID that a pod may name.
	maxID = 1<<31 - 1
)

var errPoolExhausted = fmt.Errorf("all %d ranges of UIDs in this cluster are taken", poolSlots)

// A block is the IDs from first to last.
type block struct{ first, last int64 }

func (b block) String() string { return fmt.Sprintf("%d/%d", b.first, b.last-b.first+1) }

var blockPattern = regexp.MustCompile(`^(\d{1,10})([-/])(\d{1,10})$`)

// parseBlock reads "first/size" or "first-last".
func parseBlock(text string) (block, bool) {
	parts := blockPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return block{}, false
	}
	first, _ := strconv.ParseInt(parts[1], 10, 64)
	last, _ := strconv.ParseInt(parts[3], 10, 64)
	if parts[2] == "/" {
		last += first - 1
	}
	return block{first, last}, first <= last && last <= maxID
}

// ranges are what one namespace's pods run with. A part is zero if a namespace brings none that is valid.
type ranges struct {
	uids   []block
	groups []block
	level  string
}

func rangesIn(annotations map[string]string) ranges {
	r := ranges{level: annotations[securityv1.MCSAnnotation]}
	if uids, ok := parseBlock(annotations[securityv1.UIDRangeAnnotation]); ok {
		r.uids, r.groups = []block{uids}, []block{uids}
	}
	var groups []block
	for text := range strings.SplitSeq(annotations[securityv1.SupplementalGroupsAnnotation], ",") {
		ids, ok := parseBlock(text)
		if !ok {
			return r
		}
		groups = append(groups, ids)
	}
	r.groups = groups
	return r
}

// slot returns the pool's nth ranges. Its level is the nth pair of SELinux categories.
func slot(n int) ranges {
	ids := []block{{poolStart + int64(n)*slotSize, poolStart + int64(n+1)*slotSize - 1}}
	high := 1
	for ; n >= high; high++ {
		n -= high
	}
	return ranges{ids, ids, fmt.Sprintf("s0:c%d,c%d", high, n)}
}

// levelKey is the same for levels that differ only in the order of their categories.
func levelKey(level string) string {
	sensitivity, categories, _ := strings.Cut(level, ":")
	return sensitivity + ":" + strings.Join(slices.Sorted(strings.SplitSeq(categories, ",")), ",")
}

// takenIDs are blocks that do not overlap, in order.
type takenIDs []block

func (t takenIDs) find(b block) (position int, overlaps bool) {
	position, _ = slices.BinarySearchFunc(t, b.first, func(taken block, id int64) int { return cmp.Compare(taken.last, id) })
	return position, position < len(t) && t[position].first <= b.last
}

// take takes the first of the choices that is wholly free, and returns nil if none is.
func (t *takenIDs) take(choices ...[]block) []block {
	for _, blocks := range choices {
		taken := 0
		for _, b := range blocks {
			position, overlaps := t.find(b)
			if overlaps {
				break
			}
			*t, taken = slices.Insert(*t, position, b), taken+1
		}
		if taken > 0 && taken == len(blocks) {
			return blocks
		}
		t.release(blocks[:taken])
	}
	return nil
}

func (t *takenIDs) release(blocks []block) {
	for _, b := range blocks {
		position, _ := t.find(b)
		*t = slices.Delete(*t, position, position+1)
	}
}

// A Ledger keeps the ranges of one cluster's namespaces apart. Their annotations are its only lasting record.
type Ledger struct {
	mu           sync.Mutex
	held         map[types.UID]ranges
	uids, groups takenIDs
	levels       map[string]bool
}

// NewLedger takes in all of a cluster's namespaces. Of two that overlap, an open one comes first, and then the older.
func NewLedger(namespaces []*tree.Namespace) *Ledger {
	l := &Ledger{held: map[types.UID]ranges{}, levels: map[string]bool{}}
	rank := map[bool]int{true: 0, false: 1}
	for _, namespace := range slices.SortedFunc(slices.Values(namespaces), func(a, b *tree.Namespace) int {
		return cmp.Or(rank[a.Open()]-rank[b.Open()], a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	}) {
		l.Observe(namespace)
	}
	return l
}

// Observe keeps from others whatever a namespace's annotations name that is free.
func (l *Ledger) Observe(namespace *tree.Namespace) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hold(namespace.UID, rangesIn(namespace.Annotations), l.release(namespace.UID))
}

// Release frees the ranges of a namespace that is gone.
func (l *Ledger) Release(namespace types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.release(namespace)
}

// Assign writes a namespace's ranges to its annotations. It keeps what they name if that is free, else what the
// namespace had. The search for new ones starts from the tenant's and the namespace's names: so as a rule a namespace
// has the same IDs in every cluster and after a restore, and does not inherit those of a neighbour just deleted.
func (l *Ledger) Assign(namespace *tree.Namespace, annotations map[string]string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.hold(namespace.UID, rangesIn(annotations), l.release(namespace.UID))
	start := int(crc32.ChecksumIEEE([]byte(namespace.Tenant()+"/"+namespace.Name)) % poolSlots)
	for n := 0; r.uids == nil || r.groups == nil || r.level == ""; n++ {
		if n == poolSlots {
			return errPoolExhausted
		}
		r = l.hold(namespace.UID, l.release(namespace.UID), slot((start+n)%poolSlots))
	}
	annotations[securityv1.UIDRangeAnnotation] = r.uids[0].String()
	annotations[securityv1.SupplementalGroupsAnnotation] = join(r.groups, ",", block.String)
	annotations[securityv1.MCSAnnotation] = r.level
	return nil
}

// hold gives a namespace each part of the first ranges that is free, and otherwise that of the second.
func (l *Ledger) hold(namespace types.UID, first, second ranges) ranges {
	r := ranges{uids: l.uids.take(first.uids, second.uids), groups: l.groups.take(first.groups, second.groups)}
	for _, level := range []string{first.level, second.level} {
		if key := levelKey(level); r.level == "" && level != "" && !l.levels[key] {
			r.level, l.levels[key] = level, true
		}
	}
	if r.uids != nil || r.groups != nil || r.level != "" {
		l.held[namespace] = r
	}
	return r
}

func (l *Ledger) release(namespace types.UID) ranges {
	r := l.held[namespace]
	delete(l.held, namespace)
	l.uids.release(r.uids)
	l.groups.release(r.groups)
	delete(l.levels, levelKey(r.level))
	return r
}
