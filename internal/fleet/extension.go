package fleet

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// Extension applies and prunes kinds that not every cluster serves, or not from the start.
// All that it writes is in LastingPart, and so stays when the cluster leaves.
type Extension struct {
	// view is the member with other inventories. It is only ever asked to sync.
	view *Member
}

// Extend follows, until ctx ends, the objects of these kinds that tasks of these kinds generate.
func (m *Member) Extend(ctx context.Context, tasks []TaskKind, kinds ...client.Object) (*Extension, error) {
	labels := make([]string, len(tasks))
	for i, task := range tasks {
		labels[i] = string(task) + "." + LastingPart
	}
	view := &Member{Name: m.Name, Client: m.Client, fleet: m.fleet, queue: m.queue, generated: map[reflect.Type]*inventory{}}
	var group errgroup.Group
	for _, kind := range kinds {
		inventory := m.newInventory(Kind{Object: kind})
		inventory.Selector = fmt.Sprintf("%s in (%s)", v1alpha1.GeneratedLabel, strings.Join(labels, ","))
		view.generated[reflect.TypeOf(kind)] = inventory
		group.Go(func() error { return inventory.Start(ctx, m.Client) })
	}
	return &Extension{view}, group.Wait()
}

// Tasks returns every task that has objects in the cluster.
func (e *Extension) Tasks() []Task {
	tasks := sets.New[Task]()
	for _, inventory := range e.view.generated {
		for _, current := range inventory.All() {
			tasks.Insert(current.set.Task)
		}
	}
	return tasks.UnsortedList()
}

// Sync is Member.Sync in two steps: none of the rest is written, and nothing is pruned, until all of first is stored.
func (e *Extension) Sync(ctx context.Context, task Task, first, rest []client.Object) error {
	set := Set{task, LastingPart}
	if _, err := e.view.sync(ctx, set, first, func(client.ObjectKey) bool { return true }); err != nil {
		return err
	}
	_, err := e.view.sync(ctx, set, append(rest, first...), nil)
	return err
}
