package sandbox

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const nodesPerCluster = 3

// simulateNodes stands in for kubelets until ctx ends. It reports pods as running, but no container runs.
func simulateNodes(ctx context.Context, cluster string, config *rest.Config) error {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	for i := range nodesPerCluster {
		// A restarted API server holds each write for ten seconds and then refuses it, until it has compiled its policies.
		if err := retry.OnError(retry.DefaultRetry, apierrors.IsForbidden, func() error {
			return registerNode(ctx, clients, fmt.Sprintf("%s-node-%d", cluster, i+1), fmt.Sprintf("zone-%d", i+1))
		}); err != nil {
			return err
		}
	}
	advance := func(object any) {
		// A conflict or a missing pod brings its own event.
		_ = retry.OnError(retry.DefaultBackoff, func(err error) bool { return !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) },
			func() error { return advancePod(ctx, clients, object.(*corev1.Pod).DeepCopy()) })
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(clients.CoreV1().RESTClient(), "pods", "", fields.OneTermNotEqualSelector("spec.nodeName", "")),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: advance, UpdateFunc: func(_, object any) { advance(object) }},
	})
	go informer.RunWithContext(ctx)
	return nil
}

func registerNode(ctx context.Context, clients kubernetes.Interface, name, zone string) error {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("256"),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("10Ti"),
		corev1.ResourcePods:             resource.MustParse("2000"),
	}
	nodes := clients.CoreV1().Nodes()
	_, err := nodes.Create(ctx, &corev1.Node{
		Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: zone, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity,
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "simulated", ContainerRuntimeVersion: "containerd://simulated", OperatingSystem: "linux"},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated", LastTransitionTime: metav1.Now()}},
		},
	}, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	// Admission taints a new node, and the controller that would lift the taint is off.
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

func advancePod(ctx context.Context, clients kubernetes.Interface, pod *corev1.Pod) error {
	pods := clients.CoreV1().Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}

	now, ready := metav1.Now(), corev1.ConditionTrue
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	finished := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}}
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &now
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "Job" {
		pod.Status.Phase, ready, state = corev1.PodSucceeded, corev1.ConditionFalse, finished
	}
	// Nothing answers at this address; a Service needs one to have endpoints.
	sum := crc32.ChecksumIEEE([]byte(pod.UID))
	pod.Status.PodIP = fmt.Sprintf("198.18.%d.%d", sum>>8&0xff, 1+sum&0x7f)
	pod.Status.Conditions = append(pod.Status.Conditions,
		corev1.PodCondition{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		corev1.PodCondition{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		corev1.PodCondition{Type: corev1.PodReady, Status: ready, LastTransitionTime: now})
	pod.Status.InitContainerStatuses = containerStatuses(pod.Spec.InitContainers, finished)
	pod.Status.ContainerStatuses = containerStatuses(pod.Spec.Containers, state)
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func containerStatuses(containers []corev1.Container, state corev1.ContainerState) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, container := range containers {
		running := state.Running != nil
		statuses = append(statuses, corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: state, Ready: running, Started: &running})
	}
	return statuses
}
