package uninstall

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/routing"
)

const parallelWrites = 8

// Client reaches the cluster.
func (s *Survey) Client() client.Client { return s.client }

// Remove carries the survey out. It stops at the first stage that fails, and a new survey goes on from there.
func (s *Survey) Remove(ctx context.Context) error {
	for when, objects := range s.doomed {
		if stage(when) == managers {
			if err := Each(ctx, s.orphans, func(ctx context.Context, o orphan) error { return explain("releasing", o.object, o.release(ctx)) }); err != nil {
				return err
			}
		}
		if err := Each(ctx, objects, func(ctx context.Context, object client.Object) error {
			return explain("deleting", object, s.client.Delete(ctx, object))
		}); err != nil {
			return err
		}
	}
	return nil
}

func explain(doing string, object client.Object, err error) error {
	if client.IgnoreNotFound(err) == nil {
		return nil
	}
	return fmt.Errorf("%s %s %s: %w", doing, kindOf(object), path.Join(object.GetNamespace(), object.GetName()), err)
}

// release updates, since the manager may not patch. A later manager takes the object back by its labels.
func (o orphan) release(ctx context.Context) error {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(o.object.GetObjectKind().GroupVersionKind())
	if err := o.client.Get(ctx, client.ObjectKeyFromObject(o.object), object); err != nil {
		return err
	}
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), goesWithCRD))
	routing.Disown(object)
	return o.client.Update(ctx, object)
}

// unloading outlasts the time for which an API server goes on using a policy or webhook that has been deleted.
var unloading = wait.Backoff{Steps: 9, Duration: 25 * time.Millisecond, Factor: 2}

// Each writes items side by side. It tries a refused write again for a few seconds, since what refuses it may have just been deleted.
func Each[T any](ctx context.Context, items []T, write func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	passes := func(err error) bool {
		return ctx.Err() == nil && (apierrors.IsConflict(err) || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsInternalError(err))
	}
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return retry.OnError(unloading, passes, func() error { return write(ctx, item) })
		})
	}
	return group.Wait()
}

// Leader returns who holds the managers' lease, and until when unless it renews it. It is empty if nobody does.
func Leader(ctx context.Context, hub client.Client) (holder string, until time.Time, _ error) {
	var lease coordinationv1.Lease
	if err := hub.Get(ctx, client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.ManagerServiceAccount}, &lease); err != nil || lease.Spec.RenewTime == nil {
		return "", until, client.IgnoreNotFound(err)
	}
	until = lease.Spec.RenewTime.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
	if until.Before(time.Now()) {
		return "", until, nil
	}
	return ptr.Deref(lease.Spec.HolderIdentity, ""), until, nil
}
