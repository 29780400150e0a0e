package hub

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

const (
	catchUpInterval = 2 * time.Millisecond
	catchUpTimeout  = 5 * time.Second
)

// CatchUp returns when the tree holds a tenant and its ancestors as the API server has them now.
// A decision at the door may follow the write that it depends on more closely than a watch does.
func (h *Hub) CatchUp(ctx context.Context, tenant string) error {
	var seen []string
	for tenant != "" && !slices.Contains(seen, tenant) && len(seen) <= tree.MaxDepth {
		seen = append(seen, tenant)
		var live *v1alpha1.Tenant
		err := wait.PollUntilContextTimeout(ctx, catchUpInterval, catchUpTimeout, true, func(ctx context.Context) (bool, error) {
			live = &v1alpha1.Tenant{}
			if err := h.Client.Get(ctx, client.ObjectKey{Name: tenant}, live); client.IgnoreNotFound(err) != nil {
				return false, err
			}
			known := h.Read(func(t *tree.Tree) *v1alpha1.Tenant { return t.Get[*v1alpha1.Tenant]("", tenant) })
			if known == nil {
				return live.UID == "", nil
			}
			return known.UID == live.UID && known.Generation >= live.Generation, nil
		})
		if wait.Interrupted(err) {
			return fmt.Errorf("the manager has yet to hear of tenant %q as it is now; try again in a moment", tenant)
		} else if err != nil {
			return fmt.Errorf("reading tenant %q: %w", tenant, err)
		}
		tenant = live.Spec.Parent
	}
	return nil
}

// HomeTenant returns the tenant whose home an object was submitted to, and refuses any other namespace.
// If the tenant has only just been made, it is in the tree on return.
func (h *Hub) HomeTenant(ctx context.Context, namespace string) (string, error) {
	tenant, ok := v1alpha1.TenantOfHome(namespace)
	if !ok {
		return "", fmt.Errorf("namespace %q is no tenant's home; use the namespace %s", namespace, v1alpha1.HomeOf("<tenant>"))
	}
	if h.Read(func(t *tree.Tree) bool { return t.Path(tenant) == nil }) {
		return tenant, h.CatchUp(ctx, tenant)
	}
	return tenant, nil
}

// AwaitMember returns a cluster's connection and its health, giving a first try to connect a moment to end.
func (h *Hub) AwaitMember(ctx context.Context, cluster string) (member *fleet.Member, health fleet.Health) {
	_ = wait.PollUntilContextTimeout(ctx, 10*catchUpInterval, catchUpTimeout, true, func(context.Context) (bool, error) {
		member, health = h.Fleet.Member(cluster)
		return !health.Connecting(), nil
	})
	return member, health
}

// Deliberate reports whether an object's deletion is meant for it, and not the side effect of deleting its CRD
// or its namespace. Only a deliberate deletion may take anything with it. It reads no cache.
func (h *Hub) Deliberate(ctx context.Context, resource schema.GroupResource, object client.Object) (bool, error) {
	containers := map[schema.GroupVersionKind]string{crdKind: resource.String()}
	if object.GetNamespace() != "" {
		containers[schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}] = object.GetNamespace()
	}
	for kind, name := range containers {
		container := &metav1.PartialObjectMetadata{}
		container.SetGroupVersionKind(kind)
		if err := h.Client.Get(ctx, client.ObjectKey{Name: name}, container); err != nil || container.DeletionTimestamp != nil {
			return false, client.IgnoreNotFound(err)
		}
	}
	// The CRD may be a new one, and the object a leftover in the tree.
	live := object.DeepCopyObject().(client.Object)
	if err := h.Client.Get(ctx, client.ObjectKeyFromObject(object), live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return live.GetUID() == object.GetUID(), nil
}
