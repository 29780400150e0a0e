package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/tree"
)

func (k *kind) findCRD(c client.Client) error {
	kind, err := c.GroupVersionKindFor(k.object)
	if err != nil || strings.HasSuffix(kind.Group, ".k8s.io") {
		return err
	}
	mapping, err := c.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err == nil {
		k.crd = mapping.Resource.GroupResource().String()
	}
	return err
}

// CRDs returns the names of the CRDs whose objects make up the tree, sorted. They are known once it is loaded.
func (h *Hub) CRDs() (names []string) {
	for _, k := range h.kinds {
		if k.crd != "" {
			names = append(names, k.crd)
		}
	}
	slices.Sort(names)
	return names
}

// Installation returns the UID of a CRD on the hub, or nothing if it is gone or being deleted. It reads no cache.
func (h *Hub) Installation(ctx context.Context, crd string) (types.UID, error) {
	live := CRDMetadata()
	if err := h.Client.Get(ctx, client.ObjectKey{Name: crd}, live); err != nil || live.DeletionTimestamp != nil {
		return "", client.IgnoreNotFound(err)
	}
	return live.UID, nil
}

// BeforeDeletion adds a call for each deletion of an object of these CRDs, before the tree shows it. No lock is held.
func (h *Hub) BeforeDeletion(call func(ctx context.Context, crd string)) {
	h.beforeDeletion = append(h.beforeDeletion, call)
}

func (h *Hub) announceDeletion(ctx context.Context, k *kind) {
	if k.crd == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	for _, call := range h.beforeDeletion {
		call(ctx, k.crd)
	}
}

// CatchUpWithAll returns when the tree holds every object of these CRDs that the API server has now.
// A watch comes back a moment after its CRD does.
func (h *Hub) CatchUpWithAll(ctx context.Context) error {
	for _, k := range h.kinds {
		if k.crd == "" {
			continue
		}
		kind, err := h.Client.GroupVersionKindFor(k.object)
		if err != nil {
			return err
		}
		var live metav1.PartialObjectMetadataList
		live.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := h.Client.List(ctx, &live); err != nil {
			return err
		}
		if wait.PollUntilContextTimeout(ctx, 10*catchUpInterval, catchUpTimeout, true, func(context.Context) (bool, error) {
			live.Items = h.Read(func(t *tree.Tree) []metav1.PartialObjectMetadata {
				return slices.DeleteFunc(live.Items, func(object metav1.PartialObjectMetadata) bool {
					known := k.get(t, client.ObjectKeyFromObject(&object))
					return known != nil && known.GetUID() == object.UID
				})
			})
			return len(live.Items) == 0, nil
		}) != nil {
			return fmt.Errorf("the manager has yet to read all of the hub's %s", k.crd)
		}
	}
	return nil
}
