package uninstall

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// RetractReady has each object of the tree stop saying that it is in force. After a later installation, whoever waits
// for Ready would otherwise go on at once.
func RetractReady(ctx context.Context, hub client.Client) error {
	var ready []v1alpha1.Reporter
	for kind := range hub.Scheme().KnownTypes(v1alpha1.GroupVersion) {
		object, _ := hub.Scheme().New(v1alpha1.GroupVersion.WithKind(kind))
		if _, reports := object.(v1alpha1.Reporter); !reports {
			continue
		}
		list, err := hub.Scheme().New(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err != nil {
			return err
		}
		if err := hub.List(ctx, list.(client.ObjectList)); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error {
			if reporter := item.(v1alpha1.Reporter); v1alpha1.IsReady(reporter) {
				ready = append(ready, reporter)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return Each(ctx, ready, func(ctx context.Context, stored v1alpha1.Reporter) error {
		object := stored.DeepCopyObject().(v1alpha1.Reporter)
		meta.SetStatusCondition(&object.CommonStatus().Conditions, metav1.Condition{
			Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: object.GetGeneration(),
			Reason: v1alpha1.ReasonProgressing, Message: "Banyan has been uninstalled; waiting for a manager",
		})
		return client.IgnoreNotFound(hub.Status().Patch(ctx, object, client.MergeFrom(stored)))
	})
}
