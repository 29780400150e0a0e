// Package namespace makes each namespace what the tree says it should be, and guards what it puts there.
package namespace

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

type controller struct{ hub *hub.Hub }

// Setup keeps namespaces, the policies that guard them and the homes' indexes.
func Setup(h *hub.Hub) {
	h.Handle(fleet.NamespaceTask, hub.Own, fleet.Handler{Run: controller{h}.run})

	guards := h.Compiler(func(_ *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return Guards(cluster)
	})
	h.Handle("guards", hub.PerCluster, fleet.Handler{First: true, Run: func(ctx context.Context, member *fleet.Member, task fleet.Task) error {
		return errors.Join(ensureSystemNamespace(ctx, member), guards.Run(ctx, member, task))
	}})
	setupIndex(h)
}

// ensureSystemNamespace is for a member that came with a kubeconfig of its own, and not by `banyan join`.
func ensureSystemNamespace(ctx context.Context, member *fleet.Member) error {
	if member.Namespaces.Named(v1alpha1.SystemNamespace) != nil {
		return nil
	}
	return client.IgnoreAlreadyExists(member.Client.Create(ctx, &corev1.Namespace{Name: v1alpha1.SystemNamespace}))
}

func (c controller) run(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	existing := member.Namespaces.Named(task.Name)
	if existing != nil && existing.Terminating {
		return nil
	}
	want := c.hub.Read(func(t *tree.Tree) *desired.Namespace {
		if cluster := t.Cluster(member.Name); cluster != nil {
			return compile.Namespace(t, cluster, task.Name, existing, access.RolesOf(member))
		}
		return nil
	})
	if want == nil || (existing == nil && want.Fate == desired.Outside) {
		return nil
	}
	if existing == nil {
		if err := create(ctx, member, want); err != nil {
			return err
		}
	}

	people, limits := fleet.Set{Task: task, Part: "people"}, fleet.Set{Task: task, Part: fleet.LastingPart}
	switch want.Fate {
	case desired.Deleted:
		return remove(ctx, member, existing)
	case desired.Outside:
		return errors.Join(member.Sync(ctx, people, nil), c.limit(ctx, member, limits, want), mark(ctx, member, want))
	case desired.Stranded:
		SetState(want, existing.Open())
		return errors.Join(member.Sync(ctx, people, nil), mark(ctx, member, want))
	case desired.Home:
		if len(want.Path) > 0 && v1alpha1.HomeOf(want.Path.Tenant().Name) != want.Name {
			member.EnqueueAfter(compile.HomeGrace, task)
		}
		return errors.Join(mark(ctx, member, want), member.Sync(ctx, people, want.People))
	default:
		return c.govern(ctx, member, limits, people, want)
	}
}

// govern gives a namespace its limits first and its people last. Once it is open, its people follow the tree
// whatever else fails, so that nothing holds up a revocation.
func (c controller) govern(ctx context.Context, member *fleet.Member, limits, people fleet.Set, want *desired.Namespace) error {
	wasOpen := want.Existing.Open()
	err := c.limit(ctx, member, limits, want)
	if err == nil {
		SetState(want, true)
		err = mark(ctx, member, want)
	}
	if err != nil && !wasOpen {
		want.People = nil
	}
	return errors.Join(err, member.Sync(ctx, people, want.People))
}

func (c controller) limit(ctx context.Context, member *fleet.Member, limits fleet.Set, want *desired.Namespace) error {
	// After a failed step the limits are not all known, so none may be pruned.
	err := c.hub.Limit(ctx, member, want)
	return errors.Join(err, member.SyncKeeping(ctx, limits, want.Limits, func(client.ObjectKey) bool { return err != nil }))
}

// SetState labels a namespace as closed, with the reason, or as open once it has its limits.
func SetState(want *desired.Namespace, limited bool) {
	delete(want.Annotations, v1alpha1.ClosedReasonAnnotation)
	switch {
	case want.Closed != "":
		want.Labels[v1alpha1.StateLabel] = v1alpha1.StateClosed
		want.Annotations[v1alpha1.ClosedReasonAnnotation] = want.Closed
	case limited:
		want.Labels[v1alpha1.StateLabel] = v1alpha1.StateOpen
	}
}

// create never takes over a namespace: one that has appeared meanwhile is judged when the watch brings it.
func create(ctx context.Context, member *fleet.Member, want *desired.Namespace) error {
	namespace := &corev1.Namespace{Name: want.Name, Labels: want.Labels, Annotations: want.Annotations}
	if err := member.Client.Create(ctx, namespace); apierrors.IsAlreadyExists(err) {
		return apierrors.NewConflict(corev1.Resource("namespaces"), want.Name, err)
	} else if err != nil {
		return fmt.Errorf("creating it: %w", err)
	}
	member.Namespaces.Wrote(namespace)
	want.Existing, want.Labels, want.Annotations = tree.NamespaceOf(namespace), map[string]string{}, map[string]string{}
	maps.Copy(want.Labels, namespace.Labels)
	maps.Copy(want.Annotations, namespace.Annotations)
	return nil
}

// mark writes a namespace's metadata, provided that it is still as the tree was compiled for.
func mark(ctx context.Context, member *fleet.Member, want *desired.Namespace) error {
	existing := want.Existing
	if maps.Equal(existing.Labels, want.Labels) && maps.Equal(existing.Annotations, want.Annotations) {
		return nil
	}
	// An update costs the API server less than a patch, and leaves a namespace's spec and status as they are.
	namespace := (&corev1.Namespace{
		Name: want.Name, ResourceVersion: existing.ResourceVersion, Labels: want.Labels, Annotations: want.Annotations,
		GenerateName: existing.GenerateName, Finalizers: existing.Finalizers, OwnerReferences: existing.OwnerReferences,
	}).DeepCopy()
	if err := member.Client.Update(ctx, namespace); err != nil {
		return fmt.Errorf("labelling it: %w", err)
	}
	member.Namespaces.Wrote(namespace)
	return nil
}

func remove(ctx context.Context, member *fleet.Member, existing *tree.Namespace) error {
	namespace := &corev1.Namespace{Name: existing.Name}
	return client.IgnoreNotFound(member.Client.Delete(ctx, namespace, client.Preconditions{UID: &existing.UID, ResourceVersion: &existing.ResourceVersion}))
}
