package sandbox

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/examples"
	"banyan.dev/banyan/manifests"
)

// loadDemoApps applies each claim wherever its namespace is, and returns when their pods run.
func (s *Sandbox) loadDemoApps(ctx context.Context) error {
	claims, err := manifests.Read(examples.Demo, "demo/apps/*.yaml")
	if err != nil {
		return err
	}
	var applying errgroup.Group
	applied := map[*Cluster][]client.ObjectKey{}
	for _, cluster := range s.Clusters {
		for _, claim := range claims {
			if err := cluster.Client.Get(ctx, client.ObjectKey{Name: claim.GetNamespace()}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
				continue
			}
			applying.Go(func() error {
				return manifests.Apply(ctx, cluster.Client, []*unstructured.Unstructured{claim.DeepCopy()})
			})
			applied[cluster] = append(applied[cluster], client.ObjectKeyFromObject(claim))
		}
	}
	if err := applying.Wait(); err != nil {
		return err
	}
	for cluster, keys := range applied {
		for _, key := range keys {
			if err := cluster.await(ctx, "AppClaim "+key.String(), func() bool {
				var claim platformv1.AppClaim
				return cluster.Client.Get(ctx, key, &claim) == nil && claim.Status.ReadyReplicas >= claim.Spec.Replicas
			}); err != nil {
				return err
			}
		}
	}
	return nil
}
