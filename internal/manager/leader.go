package manager

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	return patchLeaderLabel(ctx, c, pod, `"true"`)
}

func unlabel(ctx context.Context, c client.Client, pod string) error {
	return client.IgnoreNotFound(patchLeaderLabel(ctx, c, pod, "null"))
}

func patchLeaderLabel(ctx context.Context, c client.Client, pod, value string) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: %s}}}`, LeaderLabel, value))
	return c.Patch(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: pod}}, patch)
}
