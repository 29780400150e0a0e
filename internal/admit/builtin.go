package admit

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install" // Each adds its types and defaults to legacyscheme.
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
)

// builtIn holds the kinds of Kubernetes that manifests are made of, each with the API server's own strategy.
var builtIn = sync.OnceValue(func() map[schema.GroupKind]versions {
	// As in nearly every cluster, it is for admission to refuse a privileged container.
	capabilities.Setup(true, 0)
	kinds := map[schema.GroupKind]versions{}
	extensions := runtime.NewScheme()
	apiextensionsinstall.Install(extensions)
	add := func(name, resource string, s strategy, served ...string) {
		kind, scheme := schema.ParseGroupKind(name), legacyscheme.Scheme
		if kind.Group == apiextensions.GroupName {
			scheme = extensions
		}
		equivalents := runtime.NewEquivalentResourceRegistry()
		kinds[kind] = versions{}
		for _, version := range append(served, "v1") {
			k := &Kind{
				GroupVersionKind: kind.WithVersion(version), Resource: schema.GroupVersionResource{Group: kind.Group, Version: version, Resource: resource},
				strategy: s, scheme: scheme,
				interfaces: &admission.RuntimeObjectInterfaces{
					ObjectCreater: scheme, ObjectTyper: scheme, ObjectDefaulter: scheme, ObjectConvertor: scheme, EquivalentResourceMapper: equivalents,
				},
			}
			equivalents.RegisterKindFor(k.Resource, "", k.GroupVersionKind)
			kinds[kind][version] = func() (*Kind, error) { return k, nil }
		}
	}

	add("ConfigMap", "configmaps", configmap.Strategy)
	add("Endpoints", "endpoints", endpoint.Strategy)
	add("LimitRange", "limitranges", limitrange.Strategy)
	add("Namespace", "namespaces", namespace.Strategy)
	add("PersistentVolume", "persistentvolumes", persistentvolume.Strategy)
	add("PersistentVolumeClaim", "persistentvolumeclaims", persistentvolumeclaim.Strategy)
	add("Pod", "pods", pod.Strategy)
	add("PodTemplate", "podtemplates", podtemplate.Strategy)
	add("ReplicationController", "replicationcontrollers", replicationcontroller.Strategy)
	add("ResourceQuota", "resourcequotas", resourcequota.Strategy)
	add("Secret", "secrets", secret.Strategy)
	add("Service", "services", service.Strategy)
	add("ServiceAccount", "serviceaccounts", serviceaccount.Strategy)
	add("DaemonSet.apps", "daemonsets", daemonset.Strategy)
	add("Deployment.apps", "deployments", deployment.Strategy)
	add("ReplicaSet.apps", "replicasets", replicaset.Strategy)
	add("StatefulSet.apps", "statefulsets", statefulset.Strategy)
	add("CronJob.batch", "cronjobs", cronjob.Strategy)
	add("Job.batch", "jobs", job.Strategy)
	add("HorizontalPodAutoscaler.autoscaling", "horizontalpodautoscalers", horizontalpodautoscaler.Strategy, "v2")
	add("PodDisruptionBudget.policy", "poddisruptionbudgets", poddisruptionbudget.Strategy)
	add("Ingress.networking.k8s.io", "ingresses", ingress.Strategy)
	add("IngressClass.networking.k8s.io", "ingressclasses", ingressclass.Strategy)
	add("NetworkPolicy.networking.k8s.io", "networkpolicies", networkpolicy.Strategy)
	add("EndpointSlice.discovery.k8s.io", "endpointslices", endpointslice.Strategy)
	add("Lease.coordination.k8s.io", "leases", lease.Strategy)
	add("RuntimeClass.node.k8s.io", "runtimeclasses", runtimeclass.Strategy)
	add("PriorityClass.scheduling.k8s.io", "priorityclasses", priorityclass.Strategy)
	add("CSIDriver.storage.k8s.io", "csidrivers", csidriver.Strategy)
	add("StorageClass.storage.k8s.io", "storageclasses", storageclass.Strategy)
	add("CustomResourceDefinition.apiextensions.k8s.io", "customresourcedefinitions", customresourcedefinition.NewStrategy(extensions))

	const rbac, registration = ".rbac.authorization.k8s.io", ".admissionregistration.k8s.io"
	add("ClusterRole"+rbac, "clusterroles", clusterrole.Strategy)
	add("ClusterRoleBinding"+rbac, "clusterrolebindings", clusterrolebinding.Strategy)
	add("Role"+rbac, "roles", role.Strategy)
	add("RoleBinding"+rbac, "rolebindings", rolebinding.Strategy)
	add("MutatingAdmissionPolicy"+registration, "mutatingadmissionpolicies", mutatingadmissionpolicy.NewStrategy(nil, nil))
	add("MutatingAdmissionPolicyBinding"+registration, "mutatingadmissionpolicybindings", mutatingadmissionpolicybinding.NewStrategy(nil, nil, noResources{}))
	add("MutatingWebhookConfiguration"+registration, "mutatingwebhookconfigurations", mutatingwebhookconfiguration.Strategy)
	add("ValidatingAdmissionPolicy"+registration, "validatingadmissionpolicies", validatingadmissionpolicy.NewStrategy(nil, nil))
	add("ValidatingAdmissionPolicyBinding"+registration, "validatingadmissionpolicybindings", validatingadmissionpolicybinding.NewStrategy(nil, nil, noResources{}))
	add("ValidatingWebhookConfiguration"+registration, "validatingwebhookconfigurations", validatingwebhookconfiguration.Strategy)
	return kinds
})

// noResources is never asked: a binding's strategy wants one, but uses it only beside an authorizer.
type noResources struct{}

func (noResources) Resolve(schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	return schema.GroupVersionResource{}, ErrUnknownKind
}
