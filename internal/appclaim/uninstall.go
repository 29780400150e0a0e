package appclaim

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/internal/hub"
)

// DeputyBinding names the ClusterRoleBinding that gives the deputy its rights.
const DeputyBinding = deputyRole

// AreOurs reports whether a cluster's claims are Banyan's to carry out.
func AreOurs(ctx context.Context, c client.Reader) (bool, error) {
	crd := hub.CRDMetadata()
	err := c.Get(ctx, client.ObjectKey{Name: "appclaims." + platformv1.Group}, crd)
	return crd.Labels[definitionLabel] != "", client.IgnoreNotFound(err)
}
