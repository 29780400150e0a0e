package hub

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// Change collects the work that one change to the tree causes.
type Change struct {
	Tree *tree.Tree

	hub     *Hub
	touched []touched
}

type touched struct {
	status *reconciler
	key    client.ObjectKey
}

// Change calls a function with the tree locked. The statuses that it touches wait for the tasks that it asks for.
func (h *Hub) Change(call func(*Change)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change := &Change{Tree: h.tree, hub: h}
	call(change)
	for _, object := range change.touched {
		object.status.touch(object.key)
	}
}

// Members returns the clusters that tasks can be given to.
func (c *Change) Members() []*fleet.Member { return c.hub.Fleet.Members() }

// Everywhere asks for tasks in every cluster.
func (c *Change) Everywhere(tasks ...fleet.Task) {
	for _, member := range c.Members() {
		member.Enqueue(tasks...)
	}
}

// Namespaces asks for every namespace and home of a subtree to be compiled again.
func (c *Change) Namespaces(top string) {
	subtree := c.Tree.Subtree(top)
	for _, member := range c.Members() {
		member.Enqueue(namespaceTasks(c.Tree, member, subtree)...)
	}
}

// Tenants asks for the PerTenant tasks of these tenants, in every cluster.
func (c *Change) Tenants(names ...string) { c.Everywhere(c.hub.tenantTasks(names)...) }

// Cluster asks for all that the tree puts in one cluster to be compiled again.
func (c *Change) Cluster(member *fleet.Member) {
	var all []string
	for tenant := range c.Tree.In[*v1alpha1.Tenant]("") {
		all = append(all, tenant.Name)
	}
	member.Enqueue(c.hub.clusterTasks()...)
	member.Enqueue(c.hub.tenantTasks(all)...)
	member.Enqueue(namespaceTasks(c.Tree, member, all)...)
}

// Touch has an object's status worked out again.
func (c *Change) Touch(object metav1.Object) {
	c.touch(c.hub.kinds[reflect.TypeOf(object)], client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetName()})
}

// TouchSubtree touches the Tenants of a subtree and all that is in their homes.
func (c *Change) TouchSubtree(top string) {
	for _, name := range c.Tree.Subtree(top) {
		c.Touch(&v1alpha1.Tenant{Name: name})
		for kind := range c.hub.kinds {
			for object := range c.Tree.OfType(kind, v1alpha1.HomeOf(name)) {
				c.Touch(object)
			}
		}
	}
}

// TouchAll touches every object.
func (c *Change) TouchAll() {
	for object := range c.Tree.All() {
		c.Touch(object)
	}
}

func (c *Change) touch(k *kind, key client.ObjectKey) {
	if k.status != nil {
		c.touched = append(c.touched, touched{k.status, key})
	}
}

// Touch has an object's status worked out again, outside a change to the tree. It takes no lock on the tree.
func (h *Hub) Touch[T client.Object](key client.ObjectKey) {
	h.kinds[reflect.TypeFor[T]()].status.touch(key)
}

// SubtreeTasks returns the tasks of one cluster that put a subtree's settings in force.
func (h *Hub) SubtreeTasks(t *tree.Tree, member *fleet.Member, top string) []fleet.Task {
	subtree := t.Subtree(top)
	tasks := append(h.clusterTasks(), namespaceTasks(t, member, subtree)...)
	return append(tasks, h.tenantTasks(append(subtree, t.Lineage(top)...))...)
}

func (h *Hub) clusterTasks() []fleet.Task {
	tasks := make([]fleet.Task, len(h.perCluster))
	for i, kind := range h.perCluster {
		tasks[i] = fleet.Task{Kind: kind}
	}
	return tasks
}

func (h *Hub) tenantTasks(tenants []string) []fleet.Task {
	tasks := make([]fleet.Task, 0, len(tenants)*len(h.perTenant))
	for _, tenant := range tenants {
		for _, kind := range h.perTenant {
			tasks = append(tasks, fleet.Task{Kind: kind, Name: tenant})
		}
	}
	return tasks
}

// namespaceTasks covers the namespaces that these tenants have or ask for, and their homes.
func namespaceTasks(t *tree.Tree, member *fleet.Member, tenants []string) []fleet.Task {
	var tasks []fleet.Task
	add := func(name string) { tasks = append(tasks, fleet.Task{Kind: fleet.NamespaceTask, Name: name}) }
	for _, tenant := range tenants {
		for _, namespace := range member.Namespaces.In(tenant) {
			add(namespace.Name)
		}
		for space := range t.InHome[*v1alpha1.Space](tenant) {
			if member.Namespaces.Named(space.Name).Tenant() != tenant {
				add(space.Name)
			}
		}
		if member.IsHub() {
			add(v1alpha1.HomeOf(tenant))
		}
	}
	return tasks
}
