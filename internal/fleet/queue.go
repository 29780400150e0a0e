package fleet

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"banyan.dev/banyan/internal/fair"
)

const (
	bulkPriority   = 0
	promptPriority = 1
	firstRetry     = 5 * time.Millisecond
	// briefDelay tells a delay that gathers changes from one that is a timer.
	briefDelay = 3 * time.Second
)

// Tick is a moment in the order in which tasks were asked for, across the fleet.
type Tick uint64

// Now returns a tick at or after that of every task asked for so far.
func (f *Fleet) Now() Tick { return Tick(f.clock.Load()) }

// Progress is how far some tasks have come.
type Progress struct {
	// Pending is true if a task has yet to end a run.
	Pending bool
	// Err is the failure of a task that has ended its run.
	Err error
}

// Waiter is woken once, when a task that it waits for ends a run. Of waiters with one Key, only the last is kept.
type Waiter struct {
	Key  any
	Wake func()
}

// Progress says whether these tasks have done all that was asked of them up to a tick. What was asked for later
// is not waited for, so a busy cluster starves nobody. Unless all is done, the waiter is woken when it may be.
func (m *Member) Progress(tasks []Task, since Tick, waiter Waiter) Progress {
	return m.queue.progress(tasks, since, waiter)
}

// Unsettled returns the tasks that are waiting, running or failing.
func (m *Member) Unsettled() []Task {
	m.queue.mu.Lock()
	defer m.queue.mu.Unlock()
	tasks := make([]Task, 0, len(m.queue.states))
	for task := range m.queue.states {
		tasks = append(tasks, task)
	}
	return tasks
}

// Settled reports whether no task is waiting, running or failing.
func (m *Member) Settled() bool {
	m.queue.mu.Lock()
	defer m.queue.mu.Unlock()
	return len(m.queue.states) == 0
}

// Idle reports whether no task is running, waiting or about to be due. Failing ones do not count.
func (m *Member) Idle() bool {
	pending, _ := m.queue.count()
	m.queue.mu.Lock()
	defer m.queue.mu.Unlock()
	return pending == 0 && time.Now().After(m.queue.dueSoon) && m.queue.order.Len() == 0
}

// queue is a work queue that also knows how far each task has come.
type queue struct {
	order *fair.Queue[Task]
	clock *atomic.Uint64
	// lagged is told how many seconds each request took to be answered.
	lagged func(float64)

	mu sync.Mutex
	// states has no entry for a task that is settled.
	states map[Task]*taskState
	// dueSoon is when the last of the briefly delayed tasks is due.
	dueSoon time.Time
}

type taskState struct {
	// queued and running are the ticks of the oldest requests that the next and the present run answer, or zero.
	queued, running Tick
	asked           time.Time
	err             error
	waiters         map[any]func()
}

// oldest is the tick of the oldest request that no run has answered, or zero.
func (s *taskState) oldest() Tick {
	if s.running != 0 {
		return s.running
	}
	return s.queued
}

func newQueue(ctx context.Context, clock *atomic.Uint64, lagged func(float64), owners func(Task) []string) *queue {
	q := &queue{order: fair.New(firstRetry, owners), clock: clock, lagged: lagged, states: map[Task]*taskState{}}
	context.AfterFunc(ctx, q.order.ShutDown)
	return q
}

func (q *queue) state(task Task) *taskState {
	if q.states[task] == nil {
		q.states[task] = &taskState{}
	}
	return q.states[task]
}

func (q *queue) count() (pending, failing int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, state := range q.states {
		if state.err != nil {
			failing++
		}
	}
	return len(q.states) - failing, failing
}

func (q *queue) add(priority int, tasks ...Task) {
	if q.order.ShuttingDown() {
		return
	}
	q.mu.Lock()
	for _, task := range tasks {
		state := q.state(task)
		if state.queued == 0 {
			state.queued = Tick(q.clock.Add(1))
		}
		if state.asked.IsZero() {
			state.asked = time.Now()
		}
	}
	q.mu.Unlock()
	for _, task := range tasks {
		if priority == promptPriority {
			q.order.AddPrompt(task)
		} else {
			q.order.Add(task)
		}
	}
}

func (q *queue) addAfter(delay time.Duration, task Task) {
	if q.order.ShuttingDown() {
		return
	}
	q.mu.Lock()
	if due := time.Now().Add(delay); delay <= briefDelay && due.After(q.dueSoon) {
		q.dueSoon = due
	}
	q.mu.Unlock()
	q.order.AddAfter(task, delay)
}

func (q *queue) next() (Task, bool) {
	task, shutDown := q.order.Get()
	if shutDown || q.order.ShuttingDown() {
		return task, false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	state := q.state(task)
	state.running, state.queued = state.queued, 0
	return task, true
}

// redo ends a run that answered no request.
func (q *queue) redo(task Task) {
	q.mu.Lock()
	state := q.states[task]
	state.queued, state.running = state.oldest(), 0
	q.mu.Unlock()
	q.order.AddRateLimited(task)
	q.order.Done(task)
}

// finish ends a run, and reports whether its outcome differs from the last one's.
func (q *queue) finish(task Task, err error) (changed bool) {
	q.mu.Lock()
	state := q.states[task]
	changed = fmt.Sprint(state.err) != fmt.Sprint(err)
	waiters := state.waiters
	state.running, state.err, state.waiters = 0, err, nil
	if err == nil && !state.asked.IsZero() {
		q.lagged(time.Since(state.asked).Seconds())
		state.asked = time.Now()
	}
	if err == nil && state.queued == 0 {
		delete(q.states, task)
	}
	q.mu.Unlock()

	if err != nil {
		q.order.AddRateLimited(task)
	} else {
		q.order.Forget(task)
	}
	q.order.Done(task)
	for _, wake := range waiters {
		wake()
	}
	return changed
}

func (q *queue) progress(tasks []Task, since Tick, waiter Waiter) Progress {
	q.mu.Lock()
	defer q.mu.Unlock()
	var last, failed *taskState
	var failedTask Task
	for _, task := range tasks {
		switch state := q.states[task]; {
		case state == nil:
		case state.oldest() != 0 && state.oldest() <= since:
			// The last to be asked for is the last to end, as a rule, so the waiter is seldom woken in vain.
			if last == nil || state.oldest() > last.oldest() {
				last = state
			}
		case state.err != nil && (failed == nil || task.String() < failedTask.String()):
			failed, failedTask = state, task
		}
	}
	switch {
	case last != nil:
		last.addWaiter(waiter)
		return Progress{Pending: true}
	case failed != nil:
		failed.addWaiter(waiter)
		return Progress{Err: fmt.Errorf("%s: %w", failedTask, failed.err)}
	default:
		return Progress{}
	}
}

func (s *taskState) addWaiter(waiter Waiter) {
	if s.waiters == nil {
		s.waiters = map[any]func(){}
	}
	s.waiters[waiter.Key] = waiter.Wake
}
