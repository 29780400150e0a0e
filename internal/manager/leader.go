package manager

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// LeaderLabel lets a Service select the one replica that holds the tree. The others only wait for the lease.
const LeaderLabel = "banyan.dev/leader"

// labelLeader moves the label to this pod, from any leader that died with it.
func labelLeader(ctx context.Context, c client.Client, pod string) error {
	var labelled corev1.PodList
	if err := c.List(ctx, &labelled, client.InNamespace(v1alpha1.SystemNamespace), client.HasLabels{LeaderLabel}); err != nil {
		return err
	}
	for _, former := range labelled.Items {
		if err := unlabel(ctx, c, former.Name); err != nil {
			return err
		}
	}
	// A rollout takes the cheapest pod first, so the lease changes hands once, and not by way of another old pod.
	return mark(ctx, c, pod, `"true"`, `"1"`)
}

func unlabel(ctx context.Context, c client.Client, pod string) error {
	return client.IgnoreNotFound(mark(ctx, c, pod, "null", "null"))
}

func mark(ctx context.Context, c client.Client, pod, label, deletionCost string) error {
	patch := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"labels": {%q: %s}, "annotations": {%q: %s}}}`, LeaderLabel, label, corev1.PodDeletionCost, deletionCost))
	return c.Patch(ctx, &corev1.Pod{Namespace: v1alpha1.SystemNamespace, Name: pod}, patch)
}
