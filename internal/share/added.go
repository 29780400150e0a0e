package share

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

func kindTasks(t *tree.Tree, _ *fleet.Member) []fleet.Task {
	var tasks []fleet.Task
	for _, name := range AddedKinds(t) {
		tasks = append(tasks, fleet.Task{Kind: kindTask, Name: name})
	}
	return tasks
}

// syncKind starts or stops the copying of an added kind in one cluster. Stopping removes no copy.
func (c *controller) syncKind(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	site := c.siteOf(member)
	if site == nil || isBuiltIn(task.Name) {
		return nil
	}
	if !slices.Contains(c.hub.Read(AddedKinds), task.Name) {
		c.drop(site, task.Name)
		return member.Sync(ctx, fleet.Set{Task: task}, nil)
	}
	kind, err := Resolve(c.hub.Client.RESTMapper(), task.Name)
	if err != nil {
		return err
	}
	if err := member.Sync(ctx, fleet.Set{Task: task}, rightsTo(kind)); err != nil || site.tracked(kind.Resource) != nil {
		return err
	}
	if member.IsHub() && c.source(kind.Resource) == nil {
		if err := c.follow(kind); err != nil {
			return err
		}
	}
	if err := site.track(kind); err != nil {
		return err
	}
	c.compileAgain(member)
	return nil
}

func (c *controller) source(resource string) *source {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.sources[resource]
}

func (c *controller) drop(site *site, resource string) {
	site.untrack(resource)
	if source := c.source(resource); source != nil && site.member.IsHub() {
		source.stop()
		c.mu.Lock()
		delete(c.sources, resource)
		c.mu.Unlock()
		c.compileAgain(site.member)
	}
}

// compileAgain covers the namespaces that passed over a kind while it was not known: in all clusters, after a change on the hub.
func (c *controller) compileAgain(changed *fleet.Member) {
	c.hub.Change(func(change *hub.Change) {
		for _, member := range change.Members() {
			if changed.IsHub() || member == changed {
				for _, namespace := range member.Namespaces.All() {
					member.Enqueue(fleet.Task{Kind: fleet.NamespaceTask, Name: namespace.Name})
					withdrawIfClosed(member, nil, namespace)
				}
			}
		}
		change.TouchAll()
	})
}

func rightsTo(kind Kind) []client.Object {
	resource := schema.ParseGroupResource(kind.Resource)
	return access.ForOwnAccount("banyan:manager-shares:"+kind.Resource, v1alpha1.ManagerServiceAccount, rbacv1.PolicyRule{
		APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: []string{"get", "list", "watch", "create", "update", "delete"},
	})
}

func (c *controller) reportKind(_ context.Context, pass *hub.Pass, kind *v1alpha1.SharedKind) error {
	clusters := c.hub.Read(func(t *tree.Tree) []string { return t.ClusterNames(func(*v1alpha1.Cluster) bool { return true }) })
	pass.SetReady(kind, pass.Progress(clusters, func(*tree.Tree, *fleet.Member) []fleet.Task {
		return []fleet.Task{{Kind: baseTask}, {Kind: kindTask, Name: kind.Name}}
	}))
	return nil
}

func (c *controller) reviewKind(_ context.Context, review *webhook.Review, before, after *v1alpha1.SharedKind) error {
	if after == nil {
		review.Warn("the copies of %s stay as they are; they carry the label %s", before.Name, v1alpha1.SharedByLabel)
	}
	if before != nil {
		return nil
	}
	_, err := Resolve(c.hub.Client.RESTMapper(), after.Name)
	if meta.IsNoMatchError(err) {
		review.Warn("nothing is copied until the hub serves %s", after.Name)
		return nil
	}
	return err
}
