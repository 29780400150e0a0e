package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

// CheckLabel refuses a Cluster that is labelled with another's name.
func CheckLabel(cluster *v1alpha1.Cluster) error {
	if name, ok := cluster.Labels[v1alpha1.ClusterLabel]; ok && name != cluster.Name {
		return fmt.Errorf("the label %s is the cluster's own name, %q; leave it out", v1alpha1.ClusterLabel, cluster.Name)
	}
	return nil
}

func (c *controller) review(ctx context.Context, review *webhook.Review, before, after *v1alpha1.Cluster) error {
	if after == nil {
		if before.Name == v1alpha1.HubCluster {
			return errors.New("the hub cannot leave its own fleet; set spec.cordoned to keep new namespaces off it")
		}
		return nil
	}
	if err := CheckLabel(after); err != nil {
		return err
	}
	if tenant := after.Spec.Tenant; tenant != "" && c.hub.Read(func(t *tree.Tree) bool { return t.Tenant(tenant) == nil }) {
		review.Warn("nobody may use cluster %s until tenant %q exists", after.Name, tenant)
	}

	ref := after.Spec.KubeconfigSecretRef
	if ref == nil || (before != nil && apiequality.Semantic.DeepEqual(before.Spec.KubeconfigSecretRef, ref)) {
		return nil
	}
	// The manager reads the Secret with its own rights.
	if err := review.UnlessAdmin(errors.New("only a platform admin sets spec.kubeconfigSecretRef")); err != nil {
		return err
	}
	var secret corev1.Secret
	if err := c.hub.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret); apierrors.IsNotFound(err) {
		review.Warn("cluster %s waits for Secret %s/%s", after.Name, ref.Namespace, ref.Name)
		return nil
	} else if err != nil {
		return err
	}
	_, err := configFrom(after.Spec, &secret)
	return err
}
