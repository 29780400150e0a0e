package fleet

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Extension applies and prunes kinds that not every cluster serves, or not from the start.
// All that it writes is in LastingPart, and so stays when the cluster leaves.
type Extension struct {
	member    *Member
	generated inventories
}

// Extend follows, until ctx ends, the objects of these kinds that tasks of these kinds generate.
func (m *Member) Extend(ctx context.Context, tasks []TaskKind, kinds ...client.Object) (*Extension, error) {
	like := make([]Set, len(tasks))
	for i, task := range tasks {
		like[i] = Set{Task{Kind: task}, LastingPart}
	}
	extension := &Extension{m, inventories{}}
	for _, kind := range kinds {
		extension.generated[reflect.TypeOf(kind)] = m.newInventory(Kind{Object: kind}, like...)
	}
	return extension, extension.generated.start(ctx, m.Client)
}

// Tasks returns every task that has objects in the cluster.
func (e *Extension) Tasks() []Task {
	tasks := sets.New[Task]()
	for _, inventory := range e.generated {
		for _, current := range inventory.All() {
			tasks.Insert(current.set.Task)
		}
	}
	return tasks.UnsortedList()
}

// Sync is Member.Sync in two steps: none of the rest is written, and nothing is pruned, until all of first is stored.
func (e *Extension) Sync(ctx context.Context, task Task, first, rest []client.Object) error {
	set := Set{task, LastingPart}
	if _, err := e.member.sync(ctx, e.generated, set, first, func(client.ObjectKey) bool { return true }); err != nil {
		return err
	}
	_, err := e.member.sync(ctx, e.generated, set, append(rest, first...), nil)
	return err
}
