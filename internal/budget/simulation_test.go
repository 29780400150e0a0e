package budget

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

const simulatedClusters = 3

// A world is a fleet in which writes land late or never, clusters go out of reach and the manager crashes.
type world struct {
	*testing.T
	random *rand.Rand
	grain  int64
	limits []int64
	// under has each tenant's budgets.
	under      [][]int
	namespaces []*simulated
	lost       [simulatedClusters]bool
	// record is the hub's, by tenant and cluster.
	record [][simulatedClusters]int64
	clock  int64
}

type simulated struct {
	tenant, cluster     int
	used, hard, reserve int64
	// writing is a limit that is on its way, or -1.
	writing int64
	wants   []Want
}

func (n *simulated) held() int64 { return max(n.used, n.hard, n.writing) }

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0))}
	w.grain = 1 + 9*w.random.Int64N(2)
	for tenant := range 1 + w.random.IntN(8) {
		var under []int
		if tenant > 0 {
			under = slices.Clone(w.under[w.random.IntN(tenant)])
		}
		if tenant == 0 || w.random.IntN(3) > 0 {
			under, w.limits = append(under, len(w.limits)), append(w.limits, w.random.Int64N(300))
		}
		w.under = append(w.under, under)
	}
	w.record = make([][simulatedClusters]int64, len(w.under))
	for range 1 + w.random.IntN(12) {
		w.addNamespace()
	}
	return w
}

func (w *world) addNamespace() {
	n := &simulated{tenant: w.random.IntN(len(w.under)), cluster: w.random.IntN(simulatedClusters), writing: -1}
	if w.random.IntN(5) == 0 {
		n.reserve = w.random.Int64N(20)
	}
	w.namespaces = append(w.namespaces, n)
}

func (w *world) sums(amount func(*simulated) int64) []int64 {
	sums := make([]int64, len(w.limits))
	for _, n := range w.namespaces {
		for _, b := range w.under[n.tenant] {
			sums[b] += amount(n)
		}
	}
	return sums
}

// pass is the manager: it sees only the clusters in reach, and the record of the others.
func (w *world) pass() (writes int) {
	p := Problem{Limits: w.limits, Grain: w.grain}
	seen := slices.DeleteFunc(slices.Clone(w.namespaces), func(n *simulated) bool { return w.lost[n.cluster] })
	for _, n := range seen {
		h := Holder{Under: w.under[n.tenant], Used: n.used, Hard: n.hard, Held: n.held(), Reserve: n.reserve, Wants: n.wants}
		if n.writing >= 0 {
			h.Hard = n.writing
		}
		p.Holders = append(p.Holders, h)
	}
	for tenant := range w.record {
		for cluster, lost := range w.lost {
			if lost {
				p.Holders = append(p.Holders, Holder{Under: w.under[tenant], Held: w.record[tenant][cluster], Fixed: true})
			} else {
				w.record[tenant][cluster] = 0
			}
		}
	}
	for i, share := range Allocate(p)[:len(seen)] {
		n := seen[i]
		w.record[n.tenant][n.cluster] += max(n.held(), share.Next)
		if n.writing < 0 && share.Next != n.hard {
			n.writing = share.Next
			writes++
		}
	}
	return writes
}

func (w *world) step() {
	n := w.namespaces[w.random.IntN(len(w.namespaces))]
	switch w.clock++; w.random.IntN(14) {
	case 0, 1, 2:
		w.pass()
	case 3, 4, 5, 6:
		if n.writing >= 0 {
			n.hard, n.writing = n.writing, -1
		}
	case 7, 8, 9:
		if amount := 1 + w.random.Int64N(40); n.used+amount <= n.hard {
			n.used += amount
		} else {
			n.wants = []Want{{amount, w.clock}}
		}
	case 10:
		n.used = w.random.Int64N(n.used + 1)
	case 11:
		// In a crash, each write that is on its way lands or is lost.
		for _, n := range w.namespaces {
			if n.writing >= 0 && w.random.IntN(2) == 0 {
				n.hard = n.writing
			}
			n.writing = -1
		}
	case 12:
		w.lost[n.cluster] = !w.lost[n.cluster]
	case 13:
		if len(w.namespaces) < 20 {
			w.addNamespace()
		}
	}
}

// settle brings every cluster within reach, and lets every write land until the manager makes no more.
func (w *world) settle() {
	w.lost = [simulatedClusters]bool{}
	for range 50 {
		for _, n := range w.namespaces {
			if n.writing >= 0 {
				n.hard, n.writing = n.writing, -1
			}
		}
		if w.pass() == 0 {
			return
		}
	}
	w.Fatal("the manager never stops writing")
}

func eachWorld(t *testing.T, test func(*world)) {
	for seed := range uint64(400) {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(newWorld(t, seed)) }) {
			return
		}
	}
}

func TestWhatIsHeldNeverPassesABudget(t *testing.T) {
	eachWorld(t, func(w *world) {
		for range 400 {
			w.step()
			for b, held := range w.sums((*simulated).held) {
				if held > w.limits[b] {
					w.Fatalf("at step %d, %d is held of a budget of %d", w.clock, held, w.limits[b])
				}
			}
		}
	})
}

func TestWhatIsHeldOnlyFallsUnderABudgetThatIsPassed(t *testing.T) {
	eachWorld(t, func(w *world) {
		for range 400 {
			if w.random.IntN(25) == 0 {
				w.limits[w.random.IntN(len(w.limits))] = w.random.Int64N(300)
			}
			before := w.sums((*simulated).held)
			w.step()
			for b, held := range w.sums((*simulated).held) {
				if held > max(w.limits[b], before[b]) {
					w.Fatalf("at step %d, what is held rose from %d to %d, past a budget of %d", w.clock, before[b], held, w.limits[b])
				}
			}
		}
		w.settle()
		for b, hard := range w.sums(func(n *simulated) int64 { return n.hard }) {
			if hard > w.limits[b] {
				w.Fatalf("at rest the limits add up to %d, past a budget of %d", hard, w.limits[b])
			}
		}
	})
}

func TestADemandThatFitsIsMetInTheEnd(t *testing.T) {
	eachWorld(t, func(w *world) {
		for range 200 {
			w.step()
		}
		w.settle()

		n := w.namespaces[w.random.IntN(len(w.namespaces))]
		taken, level := w.sums(func(n *simulated) int64 { return max(n.used, n.reserve) }), int64(1000)
		for _, b := range w.under[n.tenant] {
			level = min(level, w.limits[b]-taken[b]+max(n.used, n.reserve))
		}
		if level <= n.used {
			return
		}
		n.wants = []Want{{level - n.used, w.clock + 1}}
		if w.settle(); n.hard < level {
			w.Fatalf("a namespace that uses %d and could use %d has a limit of %d", n.used, level, n.hard)
		}
	})
}

func TestNoRoomIsLeftOverAtRest(t *testing.T) {
	eachWorld(t, func(w *world) {
		for range 200 {
			w.step()
		}
		w.settle()
		held := w.sums((*simulated).held)
		for _, n := range w.namespaces {
			if !slices.ContainsFunc(w.under[n.tenant], func(b int) bool { return held[b] == w.limits[b] }) {
				w.Fatalf("%v is held of %v, and a namespace under %v could have more", held, w.limits, w.under[n.tenant])
			}
		}
	})
}
