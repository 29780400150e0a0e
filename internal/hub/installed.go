package hub

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/fleet"
)

// Installed reports whether a cluster has the CRD of this name from Install, and not an API of its own.
func Installed(ctx context.Context, member *fleet.Member, crd string) (bool, error) {
	live := CRDMetadata()
	err := member.Client.Get(ctx, client.ObjectKey{Name: crd}, live)
	_, ours := live.Annotations[installedAnnotation]
	return ours, client.IgnoreNotFound(err)
}
