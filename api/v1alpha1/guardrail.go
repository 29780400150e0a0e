package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Guardrail binds a ValidatingAdmissionPolicy that is stored on the hub to a tenant and everything below it,
// in every cluster. It lives in the tenant's home, and only the tenant's owners and those above them write it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule=`size(self.metadata.name) <= 128`,message="a Guardrail's name is at most 128 characters"
// +kubebuilder:printcolumn:name=Policy,type=string,JSONPath=`.spec.policy`
// +kubebuilder:printcolumn:name=Action,type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Guardrail struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which policy holds, with which params and where.
	Spec GuardrailSpec `json:"spec"`
	// Status says whether the Guardrail is in force.
	// +optional
	Status Status `json:"status,omitzero"`
}

// GuardrailAction is what becomes of a request that fails a Guardrail's policy.
// +kubebuilder:validation:Enum=Deny;Warn;Audit
type GuardrailAction string

// The actions of a Guardrail.
const (
	ActionDeny  GuardrailAction = "Deny"
	ActionWarn  GuardrailAction = "Warn"
	ActionAudit GuardrailAction = "Audit"
)

// Reasons for which a Guardrail is not in force.
const (
	ReasonPolicyMissing = "PolicyMissing"
	ReasonPolicyInvalid = "PolicyInvalid"
	ReasonParamsInvalid = "ParamsInvalid"
)

// Annotations of a ValidatingAdmissionPolicy that is stored on the hub.
const (
	// ParamsSchemaAnnotation holds an OpenAPI schema, in YAML or JSON, that a Guardrail's params must fit.
	ParamsSchemaAnnotation = "banyan.dev/params-schema"
	// TypeCheckAnnotation, set to "false", lets a policy be bound in spite of what Kubernetes' type checker reports.
	TypeCheckAnnotation = "banyan.dev/type-check"
)

// GuardrailSpec says which policy holds, with which params and where.
type GuardrailSpec struct {
	// Policy is the name of a ValidatingAdmissionPolicy on the hub, such as max-replicas.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Policy string `json:"policy"`

	// Action is Deny to refuse a request that fails the policy, Warn to tell its sender, or Audit to note it in the audit log.
	// +kubebuilder:default=Deny
	// +optional
	Action GuardrailAction `json:"action,omitempty"`

	// Params are what the policy reads as params: the fields of an object of its paramKind.
	// For a ConfigMap, the entries of its data will do.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Params *runtime.RawExtension `json:"params,omitempty"`

	// Clusters narrows the Guardrail to the clusters with these labels.
	// +optional
	Clusters *metav1.LabelSelector `json:"clusters,omitempty"`

	// NamespaceSelector narrows the Guardrail to the subtree's namespaces with these labels.
	// Only a platform admin relabels a namespace out of it.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// ObjectSelector narrows the Guardrail to objects with these labels. Whoever writes an object chooses its labels.
	// +optional
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`
}

// CommonStatus implements Reporter.
func (g *Guardrail) CommonStatus() *Status { return &g.Status }

// GuardrailList is a list of Guardrails.
// +kubebuilder:object:root=true
type GuardrailList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Guardrail `json:"items"`
}

func init() { register(&Guardrail{}, &GuardrailList{}) }
