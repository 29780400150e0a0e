package space

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

var resource = v1alpha1.Resource("spaces")

type controller struct{ hub *hub.Hub }

// Setup reports on Spaces, ends them when their time is up, and refuses those that cannot be.
// Their namespaces are made and deleted by each namespace's own task.
func Setup(h *hub.Hub) {
	c := controller{h}
	creator := h.Compiler(func(_ *tree.Tree, _ *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		if !member.IsHub() {
			return nil
		}
		return CreatorPolicy()
	})
	creator.First = true
	h.Handle("space-creator", hub.PerCluster, creator)

	h.OnChange(recompile)
	h.OnUpdate(func(change *hub.Change, before, after *v1alpha1.Space) {
		if before != nil && after != nil && condemned(after) && !condemned(before) {
			recompile(change, before, after)
		}
	})
	h.Expires((*v1alpha1.Space).Expiry)
	h.OnNamespace(func(_ *fleet.Member, before, after *tree.Namespace) { c.touch(cmp.Or(after, before).Name) })
	h.OnOutcome(func(_ *fleet.Member, task fleet.Task) {
		if task.Kind == fleet.NamespaceTask {
			c.touch(task.Name)
		}
	})
	h.Reconcile(c.reconcile)
	h.Webhook.Validate(resource, c.review)
}

func recompile(change *hub.Change, before, after *v1alpha1.Space) {
	name := cmp.Or(after, before).Name
	for _, member := range change.Members() {
		member.EnqueuePrompt(fleet.Task{Kind: fleet.NamespaceTask, Name: name})
	}
	for rival := range change.Tree.SpacesNamed(name) {
		change.Touch(rival)
	}
}

func (c controller) touch(name string) {
	for _, space := range c.hub.Read(func(t *tree.Tree) []*v1alpha1.Space { return slices.Collect(t.SpacesNamed(name)) }) {
		c.hub.Touch[*v1alpha1.Space](client.ObjectKeyFromObject(space))
	}
}

func (c controller) lookup(name string) Lookup {
	return func(cluster string) *tree.Namespace { return c.hub.Fleet.Namespace(cluster, name) }
}

func progress(pass *hub.Pass, space *v1alpha1.Space, clusters []string) hub.Verdict {
	return pass.Progress(clusters, func(*tree.Tree, *fleet.Member) []fleet.Task {
		return []fleet.Task{{Kind: fleet.NamespaceTask, Name: space.Name}}
	})
}

func (c controller) reconcile(ctx context.Context, pass *hub.Pass, space *v1alpha1.Space) error {
	if space.DeletionTimestamp != nil {
		return c.finalize(ctx, pass, space)
	}
	if space.Spec.DeletionPolicy != v1alpha1.DeletionDelete && space.Spec.TTL == nil {
		controllerutil.RemoveFinalizer(space, v1alpha1.Finalizer)
	} else if controllerutil.AddFinalizer(space, v1alpha1.Finalizer) {
		return nil
	}
	if c.hub.Read(func(t *tree.Tree) bool { return Expired(t, space) }) {
		// The precondition saves a Space whose TTL has just been raised.
		return client.IgnoreNotFound(c.hub.Client.Delete(ctx, space.DeepCopy(), client.Preconditions{ResourceVersion: &space.ResourceVersion}))
	}

	standing := c.hub.Read(func(t *tree.Tree) standing { return standingOf(t, space, c.lookup(space.Name)) })
	verdict := standing.obstacle
	if verdict.Reason == "" {
		if verdict = progress(pass, space, standing.clusters); verdict.InForce() {
			verdict = standing.verdict
		}
	}
	if pass.SetReady(space, verdict) {
		space.Status.Clusters, space.Status.ExpiresAt = standing.clusters, nil
		if expiry, ok := space.Expiry(); ok {
			space.Status.ExpiresAt = &metav1.Time{Time: expiry.Truncate(time.Second)}
		}
	}
	return nil
}

// finalize holds a Space until the namespaces that go with it are being deleted in every cluster.
func (c controller) finalize(ctx context.Context, pass *hub.Pass, space *v1alpha1.Space) error {
	if !controllerutil.ContainsFinalizer(space, v1alpha1.Finalizer) {
		return nil
	}
	if !condemned(space) {
		deliberate, err := c.hub.Deliberate(ctx, resource, space)
		if err != nil {
			return err
		}
		if deliberate && deletesNamespaces(space) {
			pass.SetReady(space, hub.Verdict{Reason: v1alpha1.ReasonDeleting, Message: "deleting its namespaces"})
		} else {
			controllerutil.RemoveFinalizer(space, v1alpha1.Finalizer)
		}
		return nil
	}

	existing := c.lookup(space.Name)
	remains := func(cluster string) bool {
		namespace := existing(cluster)
		return Owns(space, namespace) && !namespace.Terminating
	}
	clusters := c.hub.Read(func(t *tree.Tree) []string {
		return t.ClusterNames(func(cluster *v1alpha1.Cluster) bool { return selects(t, space, cluster) })
	})
	switch verdict := progress(pass, space, clusters); {
	case verdict.InForce() && !slices.ContainsFunc(clusters, remains):
		controllerutil.RemoveFinalizer(space, v1alpha1.Finalizer)
	case !verdict.InForce() && verdict.Reason != v1alpha1.ReasonProgressing:
		pass.SetReady(space, hub.Verdict{Reason: v1alpha1.ReasonDeleting, Message: "deleting its namespaces: " + verdict.Message})
	}
	return nil
}

func (c controller) review(ctx context.Context, review *webhook.Review, before, after *v1alpha1.Space) error {
	tenant, err := c.hub.HomeTenant(ctx, cmp.Or(after, before).Namespace)
	if err != nil && before == nil {
		return err
	}
	refusal := c.hub.Read(func(t *tree.Tree) error { return Authorize(t, access.CallerOf(review), tenant, before, after) })
	if err := review.UnlessAdmin(refusal); err != nil || after == nil {
		return err
	}
	return c.hub.Read(func(t *tree.Tree) error {
		existing := c.lookup(after.Name)
		standing := standingOf(t, after, existing)
		if standing.obstacle.Reason != "" {
			review.Warn("this Space makes no namespace for now: %s", standing.obstacle.Message)
		} else if len(standing.cordoned) > 0 {
			review.Warn("this Space makes no namespace for now in cordoned %s", prose.Named("cluster", standing.cordoned))
		}
		return Check(t, before, after, existing)
	})
}
