package budget

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// chargeFor returns what a quota will charge for an object in JSON. Before is empty for a new one.
// It may name resources that no quota counts.
func chargeFor(kind schema.GroupResource, before, after []byte) (amounts, error) {
	charge, err := useOfJSON(kind, after)
	if err != nil || len(before) == 0 {
		return charge, err
	}
	had, err := useOfJSON(kind, before)
	for name, count := range had {
		charge[name] = max(charge[name]-count, 0)
	}
	return charge, err
}

func useOfJSON(kind schema.GroupResource, encoded []byte) (amounts, error) {
	var object any
	switch corev1.ResourceName(kind.String()) {
	case corev1.ResourcePods:
		object = &corev1.Pod{}
	case corev1.ResourcePersistentVolumeClaims:
		object = &corev1.PersistentVolumeClaim{}
	case corev1.ResourceServices:
		object = &corev1.Service{}
	default:
		return useOf(kind, nil), nil
	}
	err := json.Unmarshal(encoded, object)
	return useOf(kind, object), err
}

// useOf returns what one object of a kind uses. Pods, claims and Services come in their own types; others only count.
func useOf(kind schema.GroupResource, object any) amounts {
	name := corev1.ResourceName(kind.String())
	use := amounts{countPrefix + name: 1}
	if slices.Contains(countedByName, name) {
		use[name] = 1
	}
	switch object := object.(type) {
	case *corev1.Pod:
		use.add(podUse(object))
	case *corev1.PersistentVolumeClaim:
		use.add(claimUse(object))
	case *corev1.Service:
		use.add(serviceUse(object))
	}
	return use
}

func podUse(pod *corev1.Pod) amounts {
	options := podresource.PodResourcesOptions{UseStatusResources: true}
	use := corev1.ResourceList{}
	for name, request := range podresource.PodRequests(pod, options) {
		use[requestsPrefix+name] = request
	}
	for name, limit := range podresource.PodLimits(pod, options) {
		use[limitsPrefix+name] = limit
	}
	return amountsOf(use)
}

func claimUse(claim *corev1.PersistentVolumeClaim) amounts {
	size := unitOf(corev1.ResourceRequestsStorage)
	bytes := max(size.count(*claim.Spec.Resources.Requests.Storage()), size.count(*claim.Status.AllocatedResources.Storage()))
	use := amounts{corev1.ResourceRequestsStorage: bytes}
	if class := volume.GetPersistentVolumeClaimClass(claim); class != "" {
		prefix := corev1.ResourceName(class + storageClassSuffix)
		use[prefix+corev1.ResourceRequestsStorage], use[prefix+corev1.ResourcePersistentVolumeClaims] = bytes, 1
	}
	return use
}

func serviceUse(service *corev1.Service) amounts {
	use := amounts{}
	balanced := service.Spec.Type == corev1.ServiceTypeLoadBalancer
	if balanced {
		use[corev1.ResourceServicesLoadBalancers] = 1
	}
	for _, port := range service.Spec.Ports {
		if service.Spec.Type == corev1.ServiceTypeNodePort || (balanced && (port.NodePort != 0 || ptr.Deref(service.Spec.AllocateLoadBalancerNodePorts, true))) {
			use[corev1.ResourceServicesNodePorts]++
		}
	}
	return use
}
