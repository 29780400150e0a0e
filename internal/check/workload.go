package check

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/tree"
)

// A product is an object that a controller makes for another.
type product struct {
	client.Object
	by user.Info
	// from is the path of its template in the other: "." if it has the other's own shape, and empty if it has none.
	from string
}

func account(namespace, name string) user.Info {
	return &user.DefaultInfo{Name: serviceaccount.MakeUsername(namespace, name), Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated)}
}

func controller(of string) user.Info { return account(metav1.NamespaceSystem, of+"-controller") }

// anyHash stands for the digests and times by which controllers tell their products apart.
const anyHash = "0000000000"

// productsOf returns one of each kind of object that controllers would make for an admitted one.
func productsOf(t *tree.Tree, object client.Object) (products []product) {
	const template = "spec.template"
	switch owner := object.(type) {
	case *appsv1.Deployment:
		set := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{
			Replicas: owner.Spec.Replicas, MinReadySeconds: owner.Spec.MinReadySeconds,
			Selector: metav1.AddLabelToSelector(owner.Spec.Selector.DeepCopy(), appsv1.DefaultDeploymentUniqueLabelKey, anyHash), Template: owner.Spec.Template,
		}}
		set.Spec.Template.Labels = labels.Merge(owner.Spec.Template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: anyHash})
		set.ObjectMeta = ownedBy(owner, metav1.ObjectMeta{Labels: set.Spec.Template.Labels, Annotations: owner.Annotations})
		return []product{{set, controller("deployment"), "."}}
	case *appsv1.ReplicaSet:
		return []product{{podOf(owner, &owner.Spec.Template), controller("replicaset"), template}}
	case *corev1.ReplicationController:
		return []product{{podOf(owner, owner.Spec.Template), controller("replication"), template}}
	case *appsv1.DaemonSet:
		pod := podOf(owner, &owner.Spec.Template)
		daemonutil.AddOrUpdateDaemonPodTolerations(&pod.Spec)
		return []product{{pod, controller("daemon-set"), template}}
	case *appsv1.StatefulSet:
		return statefulProducts(owner)
	case *batchv1.Job:
		return []product{{podOf(owner, &owner.Spec.Template), controller("job"), template}}
	case *batchv1.CronJob:
		job := &batchv1.Job{ObjectMeta: ownedBy(owner, owner.Spec.JobTemplate.ObjectMeta), Spec: *owner.Spec.JobTemplate.Spec.DeepCopy()}
		return []product{{job, controller("cronjob"), "spec.jobTemplate"}}
	case *corev1.Pod:
		for i, volume := range owner.Spec.Volumes {
			if volume.Ephemeral != nil {
				claim := volume.Ephemeral.VolumeClaimTemplate
				products = append(products, product{
					&corev1.PersistentVolumeClaim{ObjectMeta: ownedBy(owner, claim.ObjectMeta), Spec: claim.Spec},
					controller("ephemeral-volume"), fmt.Sprintf("spec.volumes[%d].ephemeral.volumeClaimTemplate", i),
				})
			}
		}
	case *platformv1.AppClaim:
		for _, part := range appclaim.Objects(owner, appclaim.TierOf(t, owner.Spec.Tier)) {
			products = append(products, product{part, account(appclaim.Deputy()), ""})
		}
	}
	return products
}

// replicasOf takes an object that has its defaults.
func replicasOf(object client.Object) int32 {
	switch owner := object.(type) {
	case *appsv1.ReplicaSet:
		return *owner.Spec.Replicas
	case *appsv1.StatefulSet:
		return *owner.Spec.Replicas
	case *corev1.ReplicationController:
		return *owner.Spec.Replicas
	default:
		return 1
	}
}

func statefulProducts(owner *appsv1.StatefulSet) (products []product) {
	by, pod := controller("statefulset"), podOf(owner, &owner.Spec.Template)
	pod.Name, pod.Spec.Subdomain = owner.Name+"-0", owner.Spec.ServiceName
	pod.Spec.Hostname = pod.Name
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: "0", appsv1.ControllerRevisionHashLabelKey: owner.Name + "-" + anyHash,
	})
	for i, template := range owner.Spec.VolumeClaimTemplates {
		claim := &corev1.PersistentVolumeClaim{
			Spec:      template.Spec,
			Namespace: owner.Namespace, Name: template.Name + "-" + pod.Name,
			Labels: labels.Merge(template.Labels, owner.Spec.Selector.MatchLabels), Annotations: template.Annotations,
		}
		products = append(products, product{claim, by, fmt.Sprintf("spec.volumeClaimTemplates[%d]", i)})
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == template.Name }), corev1.Volume{
			Name: template.Name, PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		})
	}
	return append(products, product{pod, by, "spec.template"})
}

func podOf(owner client.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: ownedBy(owner, template.ObjectMeta), Spec: *template.Spec.DeepCopy()}
}

func ownedBy(owner client.Object, template metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
		Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations), Finalizers: template.Finalizers,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, admit.KindOf(owner))},
	}
}
