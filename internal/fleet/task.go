package fleet

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// workers is enough for etcd to batch a cluster's writes, and far below what API Priority and Fairness gives a ServiceAccount.
	workers     = 32
	taskTimeout = 30 * time.Second
)

// TaskKind says which handler runs a task. It is part of a label's value, and has no dot.
type TaskKind string

// Task is one piece of work in one cluster. The same task never runs twice at once.
type Task struct {
	Kind TaskKind
	Name string
}

func (t Task) String() string {
	if t.Name == "" {
		return string(t.Kind)
	}
	return string(t.Kind) + " " + t.Name
}

// Handler runs the tasks of one kind. A task that fails is tried again, ever more slowly.
type Handler struct {
	Run func(ctx context.Context, member *Member, task Task) error
	// First makes the nameless task of this kind succeed before a new connection runs any other.
	First bool
}

// Enqueue asks for tasks to run.
func (m *Member) Enqueue(tasks ...Task) { m.queue.add(bulkPriority, tasks...) }

// EnqueuePrompt asks for a task that someone waits for to run ahead of bulk work.
func (m *Member) EnqueuePrompt(task Task) { m.queue.add(promptPriority, task) }

// EnqueueAfter asks for a task to run later. Asking again meanwhile adds no run, and no progress waits for it.
func (m *Member) EnqueueAfter(delay time.Duration, task Task) { m.queue.addAfter(delay, task) }

// Await runs a task promptly and returns its outcome.
func (m *Member) Await(ctx context.Context, task Task) error {
	m.EnqueuePrompt(task)
	since, woken := m.fleet.Now(), make(chan struct{}, 1)
	for {
		progress := m.Progress([]Task{task}, since, Waiter{Key: woken, Wake: func() { woken <- struct{}{} }})
		if !progress.Pending {
			return progress.Err
		}
		select {
		case <-woken:
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s in cluster %q: %w", task, m.Name, ctx.Err())
		}
	}
}

// prepare runs the tasks that must come first, side by side, and waits once for all their policies.
func (m *Member) prepare(ctx context.Context) error {
	m.probe.deferred.Store(true)
	var group errgroup.Group
	for kind, handler := range m.fleet.handlers {
		if handler.First {
			group.Go(func() error { return m.run(ctx, Task{Kind: kind}) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	m.probe.deferred.Store(false)
	ctx, cancel := context.WithTimeout(ctx, 2*taskTimeout)
	defer cancel()
	return m.awaitPolicies(ctx)
}

func (m *Member) startWorkers(ctx context.Context) {
	for range workers {
		go func() {
			for task, ok := m.queue.next(); ok; task, ok = m.queue.next() {
				err := m.run(ctx, task)
				if ctx.Err() != nil {
					return
				}
				// A conflict means that a cache is a moment behind. The task has neither failed nor finished.
				if apierrors.IsConflict(err) {
					m.queue.redo(task)
					continue
				}
				if m.queue.finish(task, err) {
					log.FromContext(ctx).Info("A task's outcome changed", "task", task.String(), "error", err)
					m.fleet.observer.OutcomeChanged(m, task)
				}
			}
		}()
	}
}

func (m *Member) run(ctx context.Context, task Task) error {
	m.working.RLock()
	defer m.working.RUnlock()
	// Objects of a kind of task that this version does not know are left alone.
	handler, known := m.fleet.handlers[task.Kind]
	if !known || m.retired {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	return handler.Run(ctx, m, task)
}
