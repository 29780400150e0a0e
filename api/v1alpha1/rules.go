package v1alpha1

import corev1 "k8s.io/api/core/v1"

// TenantRules bounds where a subtree's pods run and what they use.
//
// In all of its lists nil inherits and empty means none. Semantic.DeepEqual takes the two for equal; reflect.DeepEqual does not.
type TenantRules struct {
	// Nodes places the subtree's pods. Leave it out to inherit.
	// +optional
	Nodes Nodes `json:"nodes,omitzero"`

	// Allow lists what the subtree may use. A list that is left out is inherited, and an empty one allows none.
	// +optional
	Allow Allow `json:"allow,omitzero"`
}

// Nodes places a subtree's pods.
type Nodes struct {
	// Selector is added to every pod's nodeSelector, beside the selectors of the ancestors.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Selector map[string]string `json:"selector,omitempty"`

	// Tolerations are added to every pod, and are the only ones that it may have. Only a platform admin gives one
	// that the parent does not hold. Its key is then reserved: tenants that were not given it cannot tolerate it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Tolerations []Toleration `json:"tolerations,omitzero"`
}

// Toleration lets pods onto nodes with a taint.
// +kubebuilder:validation:XValidation:rule=`self.?operator.orValue("") != "Exists" || self.?value.orValue("") == ""`,message="the operator Exists takes no value"
type Toleration struct {
	// Key is the taint's key.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	Key string `json:"key"`
	// Operator is Equal, the default, or Exists for any value.
	// +kubebuilder:validation:Enum=Equal;Exists
	// +optional
	Operator corev1.TolerationOperator `json:"operator,omitempty"`
	// Value is the taint's value.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
	// +optional
	Value string `json:"value,omitempty"`
	// Effect is the taint's effect. Leave it out for any.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	// +optional
	Effect corev1.TaintEffect `json:"effect,omitempty"`
}

// Allow lists what a subtree may use. Each list holds beside those of the ancestors.
type Allow struct {
	// Registries are where images may come from: a host, or a host and a path, such as registry.example.com/payments.
	// The image nginx is docker.io/library/nginx.
	// +listType=set
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^(localhost|[-a-z0-9]+([.][-a-z0-9]+)+|[-a-z0-9.]+:[0-9]+)(/[a-z0-9][-a-z0-9._]*)*/?$')`,message="a registry is a host, or a host and a path, with no scheme, tag or wildcard, such as registry.example.com/team or docker.io/library/nginx"
	// +optional
	Registries []string `json:"registries,omitzero"`

	// StorageClasses are those that a PersistentVolumeClaim may have, by name or by the cluster's default.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	StorageClasses []string `json:"storageClasses,omitzero"`

	// IngressClasses are those that an Ingress may have, by name or by the cluster's default.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	IngressClasses []string `json:"ingressClasses,omitzero"`

	// PriorityClasses are those that a pod may have, by name or by the cluster's default. A pod may always have none.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	PriorityClasses []string `json:"priorityClasses,omitzero"`

	// RuntimeClasses are those that a pod may name. A pod may always name none.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	RuntimeClasses []string `json:"runtimeClasses,omitzero"`

	// ServiceTypes are those that a Service may have.
	// +listType=set
	// +kubebuilder:validation:items:Enum=ClusterIP;NodePort;LoadBalancer;ExternalName
	// +optional
	ServiceTypes []string `json:"serviceTypes,omitzero"`

	// ExternalIPs are the ranges, such as 192.0.2.0/28, from which a Service may take its externalIPs. With no list
	// on the way to the root there are none. Only a platform admin gives a range that the parent does not hold.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=43
	// +kubebuilder:validation:items:XValidation:rule=`isCIDR(self)`,message="an entry is a range, such as 192.0.2.0/28, or 192.0.2.7/32 for one address"
	// +optional
	ExternalIPs []string `json:"externalIPs,omitzero"`
}

// RulesStatus says what holds for a tenant, whose people may not read its ancestors.
type RulesStatus struct {
	// Rules are the placement and allow-lists in force, after those of all ancestors.
	// +listType=atomic
	// +optional
	Rules []RuleInForce `json:"rules,omitempty"`

	// Guardrails are those of the tenant and its ancestors that are in force, from the root down.
	// +listType=atomic
	// +optional
	Guardrails []GuardrailInForce `json:"guardrails,omitempty"`
}

// RuleInForce is one field of TenantRules as it holds for a tenant.
type RuleInForce struct {
	// Field is the rule's place in a Tenant's spec, such as allow.registries.
	Field string `json:"field"`
	// Values are what is left of the ancestors' lists. A list with none allows nothing.
	// +listType=atomic
	// +optional
	Values []string `json:"values,omitempty"`
	// From are the tenants that set the field, from the root down.
	// +listType=atomic
	From []string `json:"from"`
}

// GuardrailInForce is a short form of a Guardrail.
type GuardrailInForce struct {
	// From is the tenant in whose home the Guardrail is.
	From string `json:"from"`
	// Name is the Guardrail's name.
	Name string `json:"name"`
	// Policy is the policy that it binds.
	Policy string `json:"policy"`
	// Action is Deny, Warn or Audit.
	Action GuardrailAction `json:"action"`
	// Params are the start of its params, in JSON.
	// +optional
	Params string `json:"params,omitempty"`
	// Only says which clusters, namespaces and objects it is narrowed to.
	// +optional
	Only string `json:"only,omitempty"`
}
