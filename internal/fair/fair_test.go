package fair

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// newQueue takes items such as "company/team/1", and prompt ones with a "!" in front.
func newQueue(t *testing.T, items ...string) *Queue[string] {
	t.Helper()
	q := New(time.Millisecond, func(item string) []string {
		parts := strings.Split(item, "/")
		return parts[:len(parts)-1]
	})
	t.Cleanup(q.ShutDown)
	add(q, items...)
	return q
}

func add(q *Queue[string], items ...string) {
	for _, item := range items {
		if name, prompt := strings.CutPrefix(item, "!"); prompt {
			q.AddPrompt(name)
		} else {
			q.Add(name)
		}
	}
}

func take(q *Queue[string], count int) (items []string) {
	for range count {
		item, _ := q.Get()
		q.Done(item)
		items = append(items, item)
	}
	return items
}

func TestOrder(t *testing.T) {
	tests := []struct{ name, added, want string }{
		{"one tenant's items keep their order", "a/1 a/2 a/1 a/3", "a/1 a/2 a/3"},
		{"tenants take turns", "a/1 a/2 a/3 b/1 b/2", "a/1 b/1 a/2 b/2 a/3"},
		{"children share their parent's turns", "a/x/1 a/y/1 a/z/1 b/1 b/2", "a/x/1 b/1 a/y/1 b/2 a/z/1"},
		{"a parent does not wait for its children", "a/x/1 a/x/2 a/1", "a/x/1 a/1 a/x/2"},
		{"what is nobody's takes a turn too", "a/1 a/2 1", "a/1 1 a/2"},
		{"prompt items go first", "a/1 b/1 !a/2", "a/2 a/1 b/1"},
		{"an item that waits is hurried, and never slowed", "a/1 b/1 !b/1 b/1", "b/1 a/1"},
		{"prompt items starve nobody", "b/1 !a/1 !a/2 !a/3 !a/4 !a/5 !a/6 !a/7 !a/8", "a/1 a/2 a/3 a/4 a/5 a/6 a/7 b/1 a/8"},
	}
	for _, test := range tests {
		q := newQueue(t, strings.Fields(test.added)...)
		if got := strings.Join(take(q, q.Len()), " "); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestItemThatIsHurriedWhileItRunsIsPromptNextTime(t *testing.T) {
	q := newQueue(t, "a/1", "a/2")
	running, _ := q.Get()
	q.AddPrompt(running)
	q.Done(running)
	if got := take(q, 2); !slices.Equal(got, []string{"a/1", "a/2"}) {
		t.Errorf("got %v", got)
	}
}

func TestNoFloodDelaysANeighbourByMoreThanAFewItems(t *testing.T) {
	for seed := range uint64(50) {
		random, q := rand.New(rand.NewPCG(seed, 0)), newQueue(t)
		either := func() string { return []string{"", "!"}[random.IntN(2)] }
		for range 500 {
			add(q, fmt.Sprintf("%scompany/noisy/%d/%d", either(), random.IntN(100), random.IntN(5)))
		}
		take(q, random.IntN(100))

		kind := either()
		add(q, kind+"company/quiet/1")
		limit := map[string]int{"!": 2, "": 2*promptInARow + 1}[kind]
		if ahead := slices.Index(take(q, q.Len()), "company/quiet/1"); ahead < 0 || ahead > limit {
			t.Errorf("seed %d: %d items went ahead, want at most %d", seed, ahead, limit)
		}
		if o := q.order; len(o.waiting)+len(o.hurried)+len(o.prompt.branches)+len(o.bulk.branches) > 0 {
			t.Errorf("seed %d: an empty queue remembers something", seed)
		}
	}
}
