// Package fair is a work queue in which tenants take turns, so that one with much to do holds up no other.
//
// Turns follow the tree: siblings share their parent's, and a tenant gains nothing by making children.
package fair

import (
	"container/list"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

const (
	// promptInARow keeps a flood of prompt work from starving the rest, which has revocations in it.
	promptInARow = 7
	slowestRetry = 30 * time.Second
)

// Queue is a work queue that hands out each tenant's items in order, and the tenants in turn.
type Queue[T comparable] struct {
	workqueue.TypedRateLimitingInterface[T]
	order *order[T]
}

// New returns a queue in which an item is first tried again after this long. Owners gives the tenants that an item
// is for, the highest first. It is called with the queue locked.
func New[T comparable](firstRetry time.Duration, owners func(T) []string) *Queue[T] {
	o := &order[T]{owners: owners, waiting: map[T]place{}, hurried: map[T]bool{}}
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{
		Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Queue: o}),
	})
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[T](firstRetry, slowestRetry)
	return &Queue[T]{workqueue.NewTypedRateLimitingQueueWithConfig(retries, workqueue.TypedRateLimitingQueueConfig[T]{DelayingQueue: delaying}), o}
}

// AddPrompt adds an item that someone waits for, ahead of the others.
func (q *Queue[T]) AddPrompt(item T) {
	q.order.mu.Lock()
	q.order.hurried[item] = true
	q.order.mu.Unlock()
	q.Add(item)
}

// order is the storage of a work queue.
type order[T comparable] struct {
	owners func(T) []string

	mu           sync.Mutex
	prompt, bulk lane
	waiting      map[T]place
	// hurried has the items that are prompt until they are next handed out.
	hurried map[T]bool
	// overtaken counts the prompt items that have gone ahead since the last turn of the others.
	overtaken int
}

// A place is where an item waits.
type place struct {
	lane    *lane
	element *list.Element
	prompt  bool
}

func (o *order[T]) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.waiting)
}

func (o *order[T]) Push(item T) { o.Touch(item) }

func (o *order[T]) Touch(item T) {
	o.mu.Lock()
	defer o.mu.Unlock()
	prompt := o.hurried[item]
	if at, waits := o.waiting[item]; waits && at.prompt == prompt {
		return
	} else if waits {
		at.lane.remove(at.element)
	}
	into := &o.bulk
	if prompt {
		into = &o.prompt
	}
	for _, owner := range o.owners(item) {
		into = into.branch(owner)
	}
	// A tenant's own items take one turn beside each of its children.
	into = into.branch("")
	o.waiting[item] = place{into, into.turns.PushBack(item), prompt}
}

func (o *order[T]) Pop() T {
	o.mu.Lock()
	defer o.mu.Unlock()
	from := &o.prompt
	switch {
	case o.bulk.turns.Len() == 0:
	case o.prompt.turns.Len() > 0 && o.overtaken < promptInARow:
		o.overtaken++
	default:
		from, o.overtaken = &o.bulk, 0
	}
	item := from.next().(T)
	delete(o.waiting, item)
	delete(o.hurried, item)
	return item
}

// A lane holds either items or the lanes that take turns in it. None but a root is ever empty.
type lane struct {
	turns    list.List
	branches map[string]*lane

	parent  *lane
	name    string
	element *list.Element
}

func (l *lane) branch(name string) *lane {
	if l.branches[name] == nil {
		if l.branches == nil {
			l.branches = map[string]*lane{}
		}
		branch := &lane{parent: l, name: name}
		l.branches[name], branch.element = branch, l.turns.PushBack(branch)
	}
	return l.branches[name]
}

func (l *lane) next() any {
	first := l.turns.Front()
	if branch, ok := first.Value.(*lane); ok {
		l.turns.MoveToBack(first)
		return branch.next()
	}
	l.remove(first)
	return first.Value
}

func (l *lane) remove(element *list.Element) {
	if l.turns.Remove(element); l.turns.Len() == 0 && l.parent != nil {
		delete(l.parent.branches, l.name)
		l.parent.remove(l.element)
	}
}
