package fleet

import (
	"errors"
	"sync/atomic"
	"testing"
)

func nobodys(Task) []string { return nil }

func TestProgressWaitsOnlyForWhatWasAskedBefore(t *testing.T) {
	var clock atomic.Uint64
	q, task, woken := newQueue(t.Context(), &clock, func(float64) {}, nobodys), Task{Kind: "test"}, 0
	expect := func(step string, since Tick, pending bool, failure error) {
		t.Helper()
		got := q.progress([]Task{task}, since, Waiter{Key: since, Wake: func() { woken++ }})
		if got.Pending != pending || !errors.Is(got.Err, failure) {
			t.Errorf("%s: got %+v, want pending %t and %v", step, got, pending, failure)
		}
	}

	q.add(bulkPriority, task)
	first := Tick(clock.Load())
	expect("queued", first, true, nil)
	q.next()
	q.add(bulkPriority, task)
	second := Tick(clock.Load())
	expect("running", first, true, nil)

	q.redo(task)
	expect("after a conflict", first, true, nil)
	q.next()
	q.add(bulkPriority, task)
	third := Tick(clock.Load())
	if q.finish(task, nil); woken != 1 {
		t.Errorf("the waiter was woken %d times", woken)
	}
	expect("asked again meanwhile", second, false, nil)
	expect("the later request", third, true, nil)

	broken := errors.New("broken")
	q.next()
	if !q.finish(task, broken) {
		t.Error("a first failure is no change of outcome")
	}
	expect("failed", third, false, broken)
	q.next()
	if q.finish(task, nil); len(q.states) != 0 {
		t.Errorf("a settled queue remembers %v", q.states)
	}
}

func TestPromptTaskOvertakesBulkWork(t *testing.T) {
	q := newQueue(t.Context(), &atomic.Uint64{}, func(float64) {}, nobodys)
	q.add(bulkPriority, Task{Name: "bulk-1"}, Task{Name: "bulk-2"})
	q.add(promptPriority, Task{Name: "prompt"})
	if q.order.Len() != 3 {
		t.Fatalf("the queue holds %d tasks", q.order.Len())
	}
	if got, _ := q.next(); got.Name != "prompt" {
		t.Errorf("%s came first", got.Name)
	}
}
