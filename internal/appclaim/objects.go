package appclaim

import (
	"cmp"
	"strconv"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/share"
)

const (
	defaultPort = 8080
	portName    = "http"
	// floorAnnotation on a Deployment is the claim's replicas when it was last written.
	floorAnnotation = platformv1.Group + "/replicas"
	// imageAnnotation on a pod is the image that its claim asked for, before any policy rewrote it.
	imageAnnotation = platformv1.Group + "/image"
)

var claimKind = platformv1.GroupVersion.WithKind("AppClaim")

// Objects returns what a claim becomes, each after those that it refers to. A claim with no image becomes nothing.
func Objects(claim *platformv1.AppClaim, tier v1alpha1.AppTierSpec) []client.Object {
	if claim.Spec.Image == "" {
		return nil
	}
	// A client decodes the server's answer into the object that it wrote.
	claim = claim.DeepCopy()
	objects := []client.Object{deployment(claim, tier), autoscaler(claim, tier), disruptionBudget(claim), service(claim)}
	if claim.Spec.Expose != nil {
		objects = append(objects, route(claim))
	}
	return objects
}

// metadata hands the claim's labels on, for the guardrails and reports that ask for some.
func metadata(claim *platformv1.AppClaim) metav1.ObjectMeta {
	labels := share.Portable(claim.Labels)
	labels[platformv1.ClaimLabel] = claim.Name
	return metav1.ObjectMeta{
		Namespace: claim.Namespace, Name: claim.Name, Labels: labels,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(claim, claimKind)},
	}
}

// podLabels has none of the author's choosing, by which a pod could draw another Service's traffic.
func podLabels(claim *platformv1.AppClaim) map[string]string {
	return map[string]string{platformv1.ClaimLabel: claim.Name}
}

func podSelector(claim *platformv1.AppClaim) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: podLabels(claim)}
}

func portOf(claim *platformv1.AppClaim) int32 { return cmp.Or(claim.Spec.Port, defaultPort) }

func deployment(claim *platformv1.AppClaim, tier v1alpha1.AppTierSpec) *appsv1.Deployment {
	template := corev1.PodTemplateSpec{
		Labels: podLabels(claim), Annotations: map[string]string{imageAnnotation: claim.Spec.Image},
		Spec: pod(claim, tier),
	}
	if claim.Spec.Expose != nil {
		template.Labels[v1alpha1.ExposedLabel] = "true"
	}
	object := &appsv1.Deployment{
		ObjectMeta: metadata(claim),
		Spec:       appsv1.DeploymentSpec{Replicas: new(claim.Spec.Replicas), Selector: podSelector(claim), Template: template},
	}
	object.Annotations = map[string]string{floorAnnotation: strconv.Itoa(int(claim.Spec.Replicas))}
	return object
}

// pod meets the restricted Pod Security level, and leaves the user and groups to the namespace's SCC.
func pod(claim *platformv1.AppClaim, tier v1alpha1.AppTierSpec) corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers:                []corev1.Container{container(claim, tier)},
		ServiceAccountName:        claim.Spec.ServiceAccountName,
		ImagePullSecrets:          claim.Spec.ImagePullSecrets,
		TopologySpreadConstraints: spread(claim, tier.Spread),
		EnableServiceLinks:        new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	if spec.ServiceAccountName == "" {
		// Nobody has asked whether the author may act as the namespace's default ServiceAccount.
		spec.AutomountServiceAccountToken = new(false)
	}
	return spec
}

func container(claim *platformv1.AppClaim, tier v1alpha1.AppTierSpec) corev1.Container {
	spec := claim.Spec
	app := corev1.Container{
		Name: "app", Image: spec.Image, Command: spec.Command, Args: spec.Args, Env: spec.Env, EnvFrom: spec.EnvFrom,
		Ports:          []corev1.ContainerPort{{Name: portName, ContainerPort: portOf(claim)}},
		Resources:      corev1.ResourceRequirements{Requests: resources(tier.Requests), Limits: resources(tier.Limits)},
		ReadinessProbe: probe(spec.ReadinessProbe), LivenessProbe: probe(spec.LivenessProbe), StartupProbe: probe(spec.StartupProbe),
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	// A claim that mentions no port may be a worker that opens none.
	if app.ReadinessProbe == nil && (spec.Port != 0 || spec.Expose != nil) {
		app.ReadinessProbe = &corev1.Probe{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString(portName)}}
	}
	return app
}

func resources(size v1alpha1.PodSize) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: size.CPU.DeepCopy(), corev1.ResourceMemory: size.Memory.DeepCopy()}
}

func probe(asked *platformv1.Probe) *corev1.Probe {
	if asked == nil {
		return nil
	}
	return &asked.Probe
}

var topologies = map[v1alpha1.Spread][]string{
	v1alpha1.SpreadNodes: {corev1.LabelHostname},
	v1alpha1.SpreadZones: {corev1.LabelTopologyZone, corev1.LabelHostname},
}

// spread never keeps a pod from running, as a hard one would on nodes with no zone.
func spread(claim *platformv1.AppClaim, over v1alpha1.Spread) []corev1.TopologySpreadConstraint {
	var constraints []corev1.TopologySpreadConstraint
	for _, key := range topologies[over] {
		constraints = append(constraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: podSelector(claim), MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
		})
	}
	return constraints
}

func autoscaler(claim *platformv1.AppClaim, tier v1alpha1.AppTierSpec) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metadata(claim),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: deploymentKind, Name: claim.Name},
			MinReplicas:    new(claim.Spec.Replicas),
			MaxReplicas:    claim.Spec.MaxReplicas,
			Metrics: []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{
					Name:   corev1.ResourceCPU,
					Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(tier.TargetCPUPercent)},
				},
			}},
		},
	}
}

// disruptionBudget lets a node be drained whatever the claim says: also of its only pod, and of pods that never get ready.
func disruptionBudget(claim *platformv1.AppClaim) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metadata(claim),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: podSelector(claim), MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

func service(claim *platformv1.AppClaim) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metadata(claim),
		Spec: corev1.ServiceSpec{
			Selector: podLabels(claim),
			Ports:    []corev1.ServicePort{{Name: portName, Port: portOf(claim), TargetPort: intstr.FromString(portName)}},
		},
	}
}

func route(claim *platformv1.AppClaim) *routev1.Route {
	object := &routev1.Route{
		ObjectMeta: metadata(claim),
		Spec: routev1.RouteSpec{
			Host: claim.Spec.Expose.Host,
			To:   routev1.RouteTargetReference{Kind: serviceKind, Name: claim.Name},
			Port: &routev1.RoutePort{TargetPort: intstr.FromString(portName)},
		},
	}
	if !claim.Spec.Expose.PlainHTTP {
		object.Spec.TLS = &routev1.TLSConfig{Termination: routev1.TLSTerminationEdge, InsecureEdgeTerminationPolicy: routev1.InsecureEdgeTerminationPolicyRedirect}
	}
	return object
}
