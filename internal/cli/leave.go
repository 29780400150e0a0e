package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
)

func init() { registerCommand(leaveCommand) }

func leaveCommand(s *session) *cobra.Command {
	w := &writer{session: s}
	var force bool
	command := &cobra.Command{
		Use:   "leave NAME",
		Short: "Take a cluster out of the fleet, and leave its workloads running",
		Long: `Take a cluster out of the fleet. Its namespaces keep their workloads and limits, and lose the
access that Grants gave. The credential that joining stored is revoked and deleted.`,
		GroupID: groupFleet,
		Example: `  banyan leave west
  banyan leave lab --force`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeFirst(s.clusterNames),
		RunE:              func(command *cobra.Command, args []string) error { return w.leave(command.Context(), args[0], force) },
	}
	command.Flags().BoolVar(&force, "force", false, "Give up on cleaning a cluster that is out of reach, or is not clean after half of --timeout")
	w.addFlags(command)
	return command
}

func (w *writer) leave(ctx context.Context, name string, force bool) error {
	hub, err := w.hub(ctx)
	if err != nil {
		return err
	}
	cluster := &v1alpha1.Cluster{}
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, cluster); err != nil {
		return err
	}
	if err := w.send(ctx, func(hub client.Client) error {
		return hub.Delete(ctx, cluster, client.Preconditions{UID: &cluster.UID})
	}); err != nil {
		return err
	}
	if w.dryRun != "" {
		return w.report(cluster, "cluster %q left", name)
	}
	// A cluster that answers is cleaned, --force or not: otherwise its people would keep their access for good.
	abandoned := force && (isOutOfReach(cluster) || !w.wait)
	if abandoned {
		if err := abandon(ctx, hub, cluster); err != nil {
			return err
		}
	} else if !w.wait {
		return w.report(cluster, "cluster %q is leaving; its credential stays on the hub", name)
	}

	began := time.Now()
	if err := w.await(ctx, func(ctx context.Context, hub client.Client) (string, error) {
		var leaving v1alpha1.Cluster
		if err := hub.Get(ctx, client.ObjectKeyFromObject(cluster), &leaving); err != nil || leaving.UID != cluster.UID {
			return "", client.IgnoreNotFound(err)
		}
		if force && !abandoned && (isOutOfReach(&leaving) || time.Since(began) >= w.timeout/2) {
			abandoned = true
			return "it is being given up", abandon(ctx, hub, cluster)
		}
		return readinessOf(&leaving).Message, nil
	}); err != nil {
		return fmt.Errorf("cluster %q has yet to leave: %w", name, err)
	}
	if err := deleteJoinedSecret(ctx, hub, cluster); err != nil {
		return err
	}
	if abandoned {
		w.notef("Warning: cluster %s was not cleaned. Should it come back, its people and the manager's token still have their access there.", name)
	}
	return w.report(cluster, "cluster %q left", name)
}

// isOutOfReach goes by the manager's last word, which a deletion makes a generation old.
func isOutOfReach(cluster *v1alpha1.Cluster) bool {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && !slices.Contains([]string{v1alpha1.ReasonInForce, v1alpha1.ReasonProgressing, v1alpha1.ReasonApplyFailed}, ready.Reason)
}

// abandon takes Banyan's finalizer off an object, whatever the manager has yet to do for it.
func abandon(ctx context.Context, hub client.Client, object client.Object) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored := object.DeepCopyObject().(client.Object)
		stored.SetFinalizers(nil)
		if err := hub.Get(ctx, client.ObjectKeyFromObject(object), stored); err != nil || stored.GetUID() != object.GetUID() {
			return err
		}
		patch := client.MergeFromWithOptions(stored.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
		if !controllerutil.RemoveFinalizer(stored, v1alpha1.Finalizer) {
			return nil
		}
		return hub.Patch(ctx, stored, patch)
	}))
}

// deleteJoinedSecret spares a Secret that somebody else wrote, such as Cluster API.
func deleteJoinedSecret(ctx context.Context, hub client.Client, cluster *v1alpha1.Cluster) error {
	ref := cluster.Spec.KubeconfigSecretRef
	if ref == nil {
		return nil
	}
	var secret corev1.Secret
	err := hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret)
	if err == nil && secret.Labels[v1alpha1.JoinedLabel] == cluster.Name {
		err = hub.Delete(ctx, &secret, client.Preconditions{UID: &secret.UID})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("cluster %q has left, but its Secret %s/%s stays: %w", cluster.Name, ref.Namespace, ref.Name, err)
	}
	return nil
}
