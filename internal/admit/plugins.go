package admit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	standards "k8s.io/pod-security-admission/api"
	standardchecks "k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// plugins are those that an API server runs by default, and that change or refuse what manifests hold.
// Their informers are never started: the caches are filled here, and no plugin is asked about what those lack.
type plugins struct {
	chain                          []plugin
	informers                      informers.SharedInformerFactory
	accounts, priorities, runtimes cache.Store
}

type plugin struct {
	name string
	admission.Interface
}

func newPlugins(cluster State) *plugins {
	factory := informers.NewSharedInformerFactory(&kubernetes.Clientset{}, 0)
	system := schedulinghelpers.SystemPriorityClasses()
	for _, class := range system {
		schedulinghelpers.SetObjectDefaults_PriorityClass(class)
	}
	p := &plugins{
		informers:  factory,
		accounts:   factory.Core().V1().ServiceAccounts().Informer().GetStore(),
		priorities: fill(factory.Scheduling().V1().PriorityClasses().Informer(), append(system, List[*schedulingv1.PriorityClass](cluster, "")...)),
		runtimes:   fill(factory.Node().V1().RuntimeClasses().Informer(), List[*nodev1.RuntimeClass](cluster, "")),
	}
	fill(factory.Storage().V1().StorageClasses().Informer(), List[*storagev1.StorageClass](cluster, ""))
	fill(factory.Networking().V1().IngressClasses().Informer(), List[*networkingv1.IngressClass](cluster, ""))

	for _, register := range []func(*admission.Plugins){
		serviceaccount.Register, priority.Register, defaulttolerationseconds.Register, setdefault.Register, runtimeclass.Register, defaultingressclass.Register,
	} {
		registry := admission.NewPlugins()
		register(registry)
		name := registry.Registered()[0]
		made, err := registry.InitPlugin(name, nil, p)
		utilruntime.Must(err)
		p.chain = append(p.chain, plugin{name, made})
	}
	return p
}

func fill[T client.Object](informer cache.SharedIndexInformer, objects []T) cache.Store {
	for _, object := range objects {
		utilruntime.Must(informer.GetStore().Add(object))
	}
	return informer.GetStore()
}

// Initialize gives a plugin what it wants.
func (p *plugins) Initialize(plugin admission.Interface) {
	if wants, ok := plugin.(initializer.WantsFeatures); ok {
		wants.InspectFeatureGates(feature.DefaultFeatureGate)
	}
	if wants, ok := plugin.(initializer.WantsExternalKubeClientSet); ok {
		wants.SetExternalKubeClientSet(&kubernetes.Clientset{})
	}
	if wants, ok := plugin.(initializer.WantsExternalKubeInformerFactory); ok {
		wants.SetExternalKubeInformerFactory(p.informers)
	}
}

// hasPlugins reports whether any plugin looks at the request's kind.
func (p *passage) hasPlugins() bool {
	switch p.Object.(type) {
	case *corev1.Pod, *corev1.PersistentVolumeClaim, *networkingv1.Ingress, *schedulingv1.PriorityClass:
		return true
	default:
		return false
	}
}

// canRun reports whether a plugin has what a new pod names. A ServiceAccount that is not known is taken to be a plain one.
func (p *passage) canRun(name string) bool {
	pod, isPod := p.object.(*core.Pod)
	if !isPod || p.Old != nil {
		return true
	}
	has := func(store cache.Store, kind, field, class string) bool {
		_, found, _ := store.GetByKey(class)
		if !found {
			p.findings.Addf(Unchecked, name, field, "%s %s is not known, and the pod is refused unless it exists", kind, class)
		}
		return found
	}
	switch {
	case name == serviceaccount.PluginName:
		p.provideAccount(pod)
	case name == priority.PluginName && pod.Spec.PriorityClassName != "":
		return has(p.plugins().priorities, "PriorityClass", "spec.priorityClassName", pod.Spec.PriorityClassName)
	case name == runtimeclass.PluginName && pod.Spec.RuntimeClassName != nil:
		return has(p.plugins().runtimes, "RuntimeClass", "spec.runtimeClassName", *pod.Spec.RuntimeClassName)
	}
	return true
}

func (p *passage) provideAccount(pod *core.Pod) {
	name := pod.Spec.ServiceAccountName
	if name == "" {
		name = serviceaccount.DefaultServiceAccountName
	}
	account := Get[*corev1.ServiceAccount](p.State, pod.Namespace, name)
	if account == nil {
		account = &corev1.ServiceAccount{Namespace: pod.Namespace, Name: name}
		if name != serviceaccount.DefaultServiceAccountName {
			p.findings.Addf(Unchecked, serviceaccount.PluginName, "spec.serviceAccountName", "ServiceAccount %s is not known, and the pod is refused unless it exists", name)
		}
	}
	utilruntime.Must(p.plugins().accounts.Add(account))
}

func (p *passage) mutateByPlugins(ctx context.Context, attributes admission.Attributes) {
	if !p.hasPlugins() {
		return
	}
	p.limit(attributes, (*limitranger.DefaultLimitRangerActions).MutateLimit)
	for _, plugin := range p.plugins().chain {
		if mutator, ok := plugin.Interface.(admission.MutationInterface); ok && plugin.Handles(attributes.GetOperation()) && p.canRun(plugin.name) {
			p.refuseBy(plugin.name, mutator.Admit(ctx, attributes, p.Kind.interfaces))
		}
	}
}

func (p *passage) validateByPlugins(ctx context.Context, attributes admission.Attributes) {
	if !p.hasPlugins() {
		return
	}
	p.limit(attributes, (*limitranger.DefaultLimitRangerActions).ValidateLimit)
	for _, plugin := range p.plugins().chain {
		if validator, ok := plugin.Interface.(admission.ValidationInterface); ok && plugin.Handles(attributes.GetOperation()) && p.canRun(plugin.name) {
			p.refuseBy(plugin.name, validator.Validate(ctx, attributes, p.Kind.interfaces))
		}
	}
	if pod, isPod := p.object.(*core.Pod); isPod {
		p.holdToStandard(pod)
	}
}

// refuseBy leaves off the object's name, with which each plugin begins.
func (p *passage) refuseBy(plugin string, err error) {
	if err != nil {
		_, reason, found := strings.Cut(err.Error(), " is forbidden: ")
		if !found {
			reason = err.Error()
		}
		p.findings.Addf(Refusal, plugin, "", "%s", reason)
	}
}

func (p *passage) limit(attributes admission.Attributes, step func(*limitranger.DefaultLimitRangerActions, *corev1.LimitRange, string, runtime.Object) error) {
	if actions := (&limitranger.DefaultLimitRangerActions{}); actions.SupportsAttributes(attributes) {
		for _, limits := range List[*corev1.LimitRange](p.State, attributes.GetNamespace()) {
			p.refuseBy(limitranger.PluginName, step(actions, limits, p.Kind.Resource.Resource, p.object))
		}
	}
}

var standardEvaluator = sync.OnceValue(func() standardchecks.Evaluator {
	evaluator, err := standardchecks.NewEvaluator(standardchecks.DefaultChecks(), nil)
	utilruntime.Must(err)
	return evaluator
})

// holdToStandard applies the Pod Security Standard that a namespace's labels ask for, to a new pod.
func (p *passage) holdToStandard(internal *core.Pod) {
	none := standards.LevelVersion{Level: standards.LevelPrivileged, Version: standards.LatestVersion()}
	asked, _ := standards.PolicyToEvaluate(p.namespace.Labels, standards.Policy{Enforce: none, Audit: none, Warn: none})
	var pod corev1.Pod
	if p.Old != nil || asked.FullyPrivileged() || coreconversion.Convert_core_Pod_To_v1_Pod(internal, &pod, nil) != nil {
		return
	}
	holds := func(severity Severity, level standards.LevelVersion) bool {
		result := standardchecks.AggregateCheckResults(standardEvaluator().EvaluatePod(level, &pod.ObjectMeta, &pod.Spec))
		if !result.Allowed {
			p.findings.Addf(severity, "PodSecurity", "spec", "violates PodSecurity %q: %s", level.String(), result.ForbiddenDetail())
		}
		return result.Allowed
	}
	_ = holds(Refusal, asked.Enforce) && holds(Warning, asked.Warn)
}

// allocate stands in for the allocators that complete a Service before it is validated.
func (p *passage) allocate() {
	service, isService := p.object.(*core.Service)
	if !isService {
		return
	}
	spec, old := &service.Spec, core.ServiceSpec{}
	if p.old != nil {
		old = p.old.(*core.Service).Spec
	}
	if spec.ClusterIP != "" && (len(spec.ClusterIPs) == 0 || (spec.ClusterIP != old.ClusterIP && slices.Equal(spec.ClusterIPs, old.ClusterIPs))) {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	unchecked := func(field string, value any) {
		p.findings.Addf(Unchecked, "Allocation", field, "%s %v must be free, and in the cluster's range", field, value)
	}
	if spec.ClusterIP != old.ClusterIP && spec.ClusterIP != "" && spec.ClusterIP != core.ClusterIPNone {
		unchecked("spec.clusterIP", spec.ClusterIP)
	}
	for i, port := range spec.Ports {
		if port.NodePort != 0 && !slices.ContainsFunc(old.Ports, func(had core.ServicePort) bool { return had.NodePort == port.NodePort }) {
			unchecked(fmt.Sprintf("spec.ports[%d].nodePort", i), port.NodePort)
		}
	}
	if serviceutil.NeedsHealthCheck(service) && spec.HealthCheckNodePort == 0 {
		const anyNodePort = 32767
		spec.HealthCheckNodePort = anyNodePort
	}
}
