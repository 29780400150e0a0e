package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// ClaimLabel names the claim on all that it becomes, pods included.
const ClaimLabel = Group + "/claim"

// Reasons of a claim's Ready condition, beside those that every kind has.
const (
	ReasonWaitingForImage = "WaitingForImage"
	ReasonOverBudget      = "OverBudget"
	ReasonRefused         = "Refused"
	ReasonUnschedulable   = "Unschedulable"
	ReasonImagePullFailed = "ImagePullFailed"
	ReasonStartFailed     = "StartFailed"
	ReasonRolloutStalled  = "RolloutStalled"
	ReasonHostTaken       = "HostTaken"
	ReasonNotExposed      = "NotExposed"
)

// AppClaim asks for a running service. It becomes a Deployment, HorizontalPodAutoscaler, PodDisruptionBudget,
// Service and Route of its own name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:validation:XValidation:rule=`!has(self.spec.image) || self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')`,message="a claim with an image gives its name to a Service: at most 63 lower-case letters, digits and dashes"
// +kubebuilder:printcolumn:name=Tier,type=string,JSONPath=`.spec.tier`
// +kubebuilder:printcolumn:name=Min,type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name=Max,type=integer,JSONPath=`.spec.maxReplicas`
// +kubebuilder:printcolumn:name=Running,type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AppClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to run, and how much of it.
	Spec AppClaimSpec `json:"spec"`
	// Status says where the app answers, or why it does not.
	// +optional
	Status AppClaimStatus `json:"status,omitzero"`
}

// Tier is a size and spread that the platform team has defined.
// +kubebuilder:validation:Enum=bronze;silver;gold
type Tier string

// The tiers.
const (
	Bronze Tier = "bronze"
	Silver Tier = "silver"
	Gold   Tier = "gold"
)

// AppClaimSpec says what to run, and how much of it.
// +kubebuilder:validation:XValidation:rule=`self.replicas <= self.maxReplicas`,message="replicas must not be above maxReplicas; lower replicas or raise maxReplicas"
// +kubebuilder:validation:XValidation:rule=`has(self.image) || !has(oldSelf.image)`,message="image cannot be removed; delete the claim to stop the app"
type AppClaimSpec struct {
	// Tier sets each pod's CPU and memory, and how far apart the pods are put. It cannot change.
	// +kubebuilder:validation:XValidation:rule=`self == oldSelf`,message="tier is immutable; make a new claim for another tier"
	Tier Tier `json:"tier"`

	// Replicas is the fewest pods that run.
	// +kubebuilder:validation:Minimum=1
	Replicas int32 `json:"replicas"`

	// MaxReplicas is the most pods that the autoscaler may run.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`

	// Image is the container image. Nothing runs until there is one. It does not run as root.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`

	// Command replaces the image's entrypoint.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Command []string `json:"command,omitempty"`

	// Args replaces the image's arguments.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Args []string `json:"args,omitempty"`

	// Port is where the app listens, and the Service's port too. Left out, it is 8080.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// Env sets environment variables, as a container's does.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=512
	// +kubebuilder:validation:XValidation:rule=`self.all(v, !v.?valueFrom.resourceFieldRef.divisor.hasValue() || type(v.valueFrom.resourceFieldRef.divisor) == int || v.valueFrom.resourceFieldRef.divisor in ['0', '1', '1m', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'])`,message="a divisor is 1 of some unit, such as 1, 1m or 1Mi"
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`

	// EnvFrom sets an environment variable for each key of a Secret or ConfigMap.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`

	// ReadinessProbe says when a pod takes traffic. Left out, a claim with a port or expose waits for that port to open.
	// +optional
	ReadinessProbe *Probe `json:"readinessProbe,omitempty"`
	// LivenessProbe says when a container is restarted.
	// +optional
	LivenessProbe *Probe `json:"livenessProbe,omitempty"`
	// StartupProbe holds the other probes back until it has passed.
	// +optional
	StartupProbe *Probe `json:"startupProbe,omitempty"`

	// ServiceAccountName is the identity of the pods. Left out, they get no token for the API server.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// ImagePullSecrets name the Secrets with which to pull the image.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// Expose makes the app reachable from outside the cluster. An empty one gets a host under the cluster's domain.
	// +optional
	Expose *Expose `json:"expose,omitempty"`
}

// Probe is a container's probe, which may reach only its own pod.
// +kubebuilder:validation:XValidation:rule=`[has(self.exec), has(self.httpGet), has(self.tcpSocket), has(self.grpc)].exists_one(set, set)`,message="a probe has exactly one of exec, httpGet, tcpSocket and grpc"
// +kubebuilder:validation:XValidation:rule=`!self.?httpGet.host.hasValue() && !self.?tcpSocket.host.hasValue()`,message="a probe may name no host: it reaches only its own pod"
// +kubebuilder:validation:XValidation:rule=`!has(self.httpGet) || type(self.httpGet.port) == string || (self.httpGet.port >= 1 && self.httpGet.port <= 65535)`,message="a probe's port is http, or a number from 1 to 65535"
// +kubebuilder:validation:XValidation:rule=`!has(self.tcpSocket) || type(self.tcpSocket.port) == string || (self.tcpSocket.port >= 1 && self.tcpSocket.port <= 65535)`,message="a probe's port is http, or a number from 1 to 65535"
type Probe struct {
	corev1.Probe `json:",inline"`
}

// Expose says how an app is reached from outside the cluster.
type Expose struct {
	// Host is a name under one of the tenant's domains.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)+$`
	// +optional
	Host string `json:"host,omitempty"`

	// PlainHTTP serves the app without TLS. Otherwise the router ends TLS, and redirects HTTP to HTTPS.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// AppClaimStatus says where an app answers, or why it does not.
type AppClaimStatus struct {
	v1alpha1.Status `json:",inline"`

	// URL is where the app answers: from outside once its Route is admitted, and inside the cluster if it is not exposed.
	// +optional
	URL string `json:"url,omitempty"`
	// Replicas is how many pods there are.
	// +optional
	Replicas int32 `json:"replicas"`
	// ReadyReplicas is how many of them take traffic.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// Selector picks the pods, as for kubectl -l.
	// +optional
	Selector string `json:"selector,omitempty"`
	// Written holds, for each kind of object that the claim has become, a fingerprint of what was last written.
	// The controller tells drift by it.
	// +optional
	Written map[string]string `json:"written,omitempty"`
}

// CommonStatus implements v1alpha1.Reporter.
func (c *AppClaim) CommonStatus() *v1alpha1.Status { return &c.Status.Status }

// AppClaimList is a list of AppClaims.
// +kubebuilder:object:root=true
type AppClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AppClaim `json:"items"`
}
