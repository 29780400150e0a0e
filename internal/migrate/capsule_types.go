package migrate

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// capsuleTenant is the spec of a Tenant, in v1beta1 and v1beta2.
type capsuleTenant struct {
	Owners      []capsuleOwner `json:"owners"`
	Permissions struct {
		MatchOwners []*metav1.LabelSelector `json:"matchOwners"`
		// AllowOwnerPromotion does nothing unless the CapsuleConfiguration allows promotions, which is noted there.
		AllowOwnerPromotion bool `json:"allowOwnerPromotion"`
	} `json:"permissions"`
	AdditionalRoleBindings []capsuleBinding `json:"additionalRoleBindings"`
	Rules                  []capsuleRule    `json:"rules"`

	NamespaceOptions struct {
		Quota                  *int64          `json:"quota"`
		AdditionalMetadata     capsuleMetadata `json:"additionalMetadata"`
		AdditionalMetadataList []struct {
			capsuleMetadata `json:",inline"`

			NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
		} `json:"additionalMetadataList"`
	} `json:"namespaceOptions"`
	ResourceQuotas struct {
		Scope string                     `json:"scope"`
		Items []corev1.ResourceQuotaSpec `json:"items"`
	} `json:"resourceQuotas"`
	LimitRanges struct {
		Items []corev1.LimitRangeSpec `json:"items"`
	} `json:"limitRanges"`
	NetworkPolicies struct {
		Items []networkingv1.NetworkPolicySpec `json:"items"`
	} `json:"networkPolicies"`

	NodeSelector        map[string]string `json:"nodeSelector"`
	ContainerRegistries *capsuleList      `json:"containerRegistries"`
	ImagePullPolicies   []string          `json:"imagePullPolicies"`
	StorageClasses      *capsuleClasses   `json:"storageClasses"`
	PriorityClasses     *capsuleClasses   `json:"priorityClasses"`
	RuntimeClasses      *capsuleClasses   `json:"runtimeClasses"`
	IngressOptions      struct {
		AllowedClasses         *capsuleClasses `json:"allowedClasses"`
		AllowedHostnames       *capsuleList    `json:"allowedHostnames"`
		AllowWildcardHostnames bool            `json:"allowWildcardHostnames"`
	} `json:"ingressOptions"`
	ServiceOptions struct {
		AllowedServices struct {
			NodePort     *bool `json:"nodePort"`
			ExternalName *bool `json:"externalName"`
			LoadBalancer *bool `json:"loadBalancer"`
		} `json:"allowedServices"`
		ExternalIPs struct {
			Allowed []string `json:"allowed"`
		} `json:"externalIPs"`
	} `json:"serviceOptions"`

	// An empty one of these allows no class, so it cannot be passed over as switched off.
	DeviceClasses  *capsuleClasses `json:"deviceClasses"`
	GatewayOptions struct {
		AllowedClasses *capsuleClasses `json:"allowedClasses"`
	} `json:"gatewayOptions"`
}

type capsuleOwner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// ClusterRoles are admin and the deleter if they are left out.
	ClusterRoles []string `json:"clusterRoles"`
}

// capsuleTenantOwner is the spec of a TenantOwner.
type capsuleTenantOwner struct {
	capsuleOwner `json:",inline"`

	// Aggregate makes the owner one of Capsule's users. Banyan keeps no such list.
	Aggregate bool `json:"aggregate"`
}

type capsuleBinding struct {
	ClusterRoleName string           `json:"clusterRoleName"`
	Subjects        []rbacv1.Subject `json:"subjects"`
}

type capsuleRule struct {
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
	Permissions       struct {
		Bindings []capsuleBinding `json:"bindings"`
	} `json:"permissions"`
	Quota []struct {
		corev1.ResourceQuotaSpec `json:",inline"`

		Name string `json:"name"`
	} `json:"quota"`
}

type capsuleMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// capsuleList allows what it names or its pattern matches, anywhere in the text.
type capsuleList struct {
	Allowed      []string `json:"allowed"`
	AllowedRegex string   `json:"allowedRegex"`
}

// capsuleClasses also allows its default, and the classes that its selector picks.
type capsuleClasses struct {
	capsuleList          `json:",inline"`
	metav1.LabelSelector `json:",inline"`

	Default string `json:"default"`
}

var (
	needsGuardrail = gap{Looser, "no field of a Tenant says this; a Guardrail can"}
	onNamespaces   = gap{Looser, "Banyan guards only its own, Kubernetes' and inherited keys of a namespace; a ValidatingAdmissionPolicy can guard others"}
	anyName        = gap{Looser, "owners may take any free name that is not reserved; a ValidatingAdmissionPolicy can bound names"}
	addsMetadata   = gap{Looser, "Banyan adds no metadata to these; a MutatingAdmissionPolicy can"}
	onBindings     = gap{Lost, "Banyan's RoleBindings take no metadata"}
	promotes       = gap{Stricter, "no label promotes a ServiceAccount; name it in a Grant"}
	capsulesOwn    = gap{Lost, "it is about running Capsule"}
	capsuleUsers   = gap{Lost, "Banyan keeps no list of its users: every owner may create namespaces, and its rules bind everyone"}
	pools          = gap{Looser, "a budget covers a subtree; put these namespaces' tenants under one parent, and give that the budget"}
	countsByPath   = gap{Looser, "a budget counts only what a ResourceQuota can"}
)

var capsuleTenantGaps = gaps{
	"spec.cordoned":          {Looser, "a tenant cannot be frozen; give it only view"},
	"spec.preventDeletion":   {Lost, "a Tenant that has namespaces is never deleted"},
	"spec.forceTenantPrefix": anyName,
	"spec.data":              {Lost, "Banyan has no templates"},

	"spec.owners[].proxySettings":                     {Stricter, "there is no proxy; `banyan namespaces` lists a tenant's, and a Grant of scope Fleet gives cluster-wide rights"},
	"spec.owners[].labels":                            onBindings,
	"spec.owners[].annotations":                       onBindings,
	"spec.additionalRoleBindings[].labels":            onBindings,
	"spec.additionalRoleBindings[].annotations":       onBindings,
	"spec.rules[].permissions.bindings[].labels":      onBindings,
	"spec.rules[].permissions.bindings[].annotations": onBindings,
	"spec.rules[].permissions.promotions":             promotes,
	"spec.rules[].enforce":                            {Looser, "Capsule's rules are not translated; say them with the Tenant's allow and domains, or with Guardrails"},
	"spec.rules[].audience":                           {Lost, "Banyan's rules bind everyone"},

	"spec.namespaceOptions.forbiddenLabels":      onNamespaces,
	"spec.namespaceOptions.forbiddenAnnotations": onNamespaces,
	"spec.namespaceOptions.requiredMetadata":     onNamespaces,
	"spec.namespaceOptions.managedMetadataOnly":  onNamespaces,

	"spec.ingressOptions.hostnameCollisionScope": {Looser, "hosts are claimed only by Routes and Ingresses of the class banyan; the Tenant's domains keep other tenants off"},
	"spec.serviceOptions.forbiddenLabels":        needsGuardrail,
	"spec.serviceOptions.forbiddenAnnotations":   needsGuardrail,
	"spec.serviceOptions.additionalMetadata":     addsMetadata,
	"spec.podOptions":                            addsMetadata,
}

var capsuleConfigurationGaps = gaps{
	"spec.forceTenantPrefix":            anyName,
	"spec.protectedNamespaceRegex":      anyName,
	"spec.allowServiceAccountPromotion": promotes,
	"spec.administrators":               {Stricter, "give them owner on a tenant above the imported ones"},
	"spec.nodeMetadata":                 {Lost, "no Grant here gives rights on nodes"},
	"spec.users":                        capsuleUsers,
	"spec.userNames":                    capsuleUsers,
	"spec.userGroups":                   capsuleUsers,
	"spec.ignoreUserWithGroups":         capsuleUsers,
	"spec.overrides":                    capsulesOwn,
	"spec.enableTLSReconciler":          capsulesOwn,
	"spec.admission":                    capsulesOwn,
	"spec.rbac":                         capsulesOwn,
	"spec.cacheInvalidation":            capsulesOwn,
	"spec.impersonation":                capsulesOwn,
	"spec.events":                       capsulesOwn,
}

var capsuleKindGaps = gaps{
	"GlobalTenantResource": {Looser, "what it copies may be a limit; share those objects from a tenant's home"},
	"TenantResource":       {Lost, "share what it copies from the tenant's home"},
	"GlobalResourceQuota":  pools,
	"ResourcePool":         pools,
	"ResourcePoolClaim":    {Lost, "room follows use; a Space's reserve keeps some for one namespace"},
	"GlobalCustomQuota":    countsByPath,
	"CustomQuota":          countsByPath,
}
