package restore

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/hub"
)

// IsForeign reports whether a member was last managed by another installation than this hub's.
// It takes no manager and no status, which a hub that has just been restored may both lack.
func IsForeign(ctx context.Context, hubClient, member client.Reader) (bool, error) {
	stored := mark{}.configMap()
	if err := member.Get(ctx, client.ObjectKeyFromObject(stored), stored); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	crd := hub.CRDMetadata()
	if err := hubClient.Get(ctx, client.ObjectKey{Name: clusterCRD}, crd); err != nil {
		return false, err
	}
	return markOf(stored).installation != string(crd.UID), nil
}
