package plan

import (
	"context"
	"maps"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/tree"
)

// A workload is the running pods of one controller, or one pod that has none.
type workload struct {
	Refusal

	outcome   outcome
	was, will *tree.Namespace
	// pod is the next one, as it would come to admission.
	pod      *corev1.Pod
	findings admit.Findings
}

// controllerKinds are those whose templates say what a pod asked for itself.
var controllerKinds = map[string]client.ObjectList{
	"ReplicaSet": &appsv1.ReplicaSetList{}, "StatefulSet": &appsv1.StatefulSetList{}, "DaemonSet": &appsv1.DaemonSetList{},
	"Job": &batchv1.JobList{}, "ReplicationController": &corev1.ReplicationControllerList{},
}

func templateOf(controller client.Object) *corev1.PodTemplateSpec {
	switch controller := controller.(type) {
	case *appsv1.ReplicaSet:
		return &controller.Spec.Template
	case *appsv1.StatefulSet:
		return &controller.Spec.Template
	case *appsv1.DaemonSet:
		return &controller.Spec.Template
	case *batchv1.Job:
		return &controller.Spec.Template
	case *corev1.ReplicationController:
		return controller.Spec.Template
	default:
		return nil
	}
}

// workloadsIn reads what runs in some namespaces of a cluster.
func (p *planner) workloadsIn(ctx context.Context, cluster string, outcomes map[string]outcome) (workloads []*workload) {
	byOwner, owned := map[types.UID]*workload{}, map[string]sets.Set[string]{}
	for _, object := range p.list(ctx, cluster, runningPods, &corev1.PodList{}, slices.Sorted(maps.Keys(outcomes))) {
		pod := object.(*corev1.Pod)
		if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static || budget.Ended(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			owner = &metav1.OwnerReference{Kind: kindOf(pod), Name: pod.Name, UID: pod.UID}
		}
		if byOwner[owner.UID] == nil {
			o := outcomes[pod.Namespace]
			byOwner[owner.UID] = &workload{Place: o.Place, Kind: owner.Kind, Name: owner.Name, outcome: o, pod: pod}
			if workloads = append(workloads, byOwner[owner.UID]); owned[owner.Kind] == nil {
				owned[owner.Kind] = sets.New[string]()
			}
			owned[owner.Kind].Insert(pod.Namespace)
		}
		byOwner[owner.UID].Pods = append(byOwner[owner.UID].Pods, pod.Name)
	}

	templates := map[*workload]*corev1.PodTemplateSpec{}
	for kind, list := range controllerKinds {
		for _, controller := range p.list(ctx, cluster, "the controllers of "+runningPods, list, sets.List(owned[kind])) {
			if w := byOwner[controller.GetUID()]; w != nil {
				templates[w] = templateOf(controller)
				if above := metav1.GetControllerOfNoCopy(controller); above != nil {
					w.Kind, w.Name = above.Kind, above.Name
				}
			}
		}
	}
	whole := map[string]*tree.Namespace{}
	for _, w := range workloads {
		if _, read := whole[w.Namespace]; !read {
			whole[w.Namespace] = p.whole(ctx, cluster, w.outcome.was.Existing)
		}
		if w.was, w.will = whole[w.Namespace], w.outcome.will.Existing; w.will == w.outcome.was.Existing {
			w.will = w.was
		}
		w.pod = nextPod(w.pod, templates[w], w.outcome.was.Path)
	}
	return slices.DeleteFunc(workloads, func(w *workload) bool { return w.was == nil })
}

// nextPod takes from a running pod what it has from Banyan, the scheduler and the API server, since the next one gets
// that anew. What webhooks gave it stays. The template is nil if it is not known, and the path is the one that placed it.
func nextPod(running *corev1.Pod, template *corev1.PodTemplateSpec, path tree.Path) *corev1.Pod {
	pod := &corev1.Pod{
		Spec:      *running.Spec.DeepCopy(),
		Namespace: running.Namespace, Name: running.Name, Labels: running.Labels, Annotations: maps.Clone(running.Annotations), OwnerReferences: running.OwnerReferences,
	}
	delete(pod.Annotations, securityv1.ValidatedSCCAnnotation)
	delete(pod.Annotations, securityv1.ValidatedSCCSubjectTypeAnnotation)
	spec := &pod.Spec
	spec.NodeName, spec.Priority, spec.PreemptionPolicy, spec.EphemeralContainers = "", nil, nil, nil
	if template == nil {
		unplace(spec, path)
		return pod
	}

	asked := template.Spec.DeepCopy()
	spec.NodeName, spec.NodeSelector, spec.Tolerations, spec.SecurityContext = asked.NodeName, asked.NodeSelector, asked.Tolerations, asked.SecurityContext
	for _, written := range slices.Concat(asked.InitContainers, asked.Containers) {
		for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == written.Name }); i >= 0 {
				containers[i].SecurityContext = written.SecurityContext
			}
		}
	}
	return pod
}

// unplace takes a pod to have its tenant's node selector and tolerations from Banyan.
func unplace(spec *corev1.PodSpec, path tree.Path) {
	for _, tenant := range path {
		nodes := tenant.Spec.Nodes
		maps.DeleteFunc(spec.NodeSelector, func(key, value string) bool { return nodes.Selector[key] == value })
		spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(toleration corev1.Toleration) bool {
			return slices.ContainsFunc(nodes.Tolerations, func(given v1alpha1.Toleration) bool { return given.Key == toleration.Key })
		})
	}
}
