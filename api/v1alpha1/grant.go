package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Grant gives people a role in a tenant and everything below it, present and future.
// It lives in the tenant's home. Nobody grants a role, scope or lifetime that they do not hold.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Role,type=string,JSONPath=`.spec.role`
// +kubebuilder:printcolumn:name=Subjects,type=string,JSONPath=`.status.subjects`
// +kubebuilder:printcolumn:name=Scope,type=string,JSONPath=`.spec.scope`
// +kubebuilder:printcolumn:name=Expires,type=string,JSONPath=`.spec.expiresAt`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Grant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says who gets which role, where and for how long.
	Spec GrantSpec `json:"spec"`
	// Status says whether the Grant is in force.
	// +optional
	Status GrantStatus `json:"status,omitzero"`
}

// The roles that Banyan defines. Any other role is a ClusterRole on the hub.
const (
	RoleOwner       = "owner"
	RoleProvisioner = "provisioner"
	RoleAdmin       = "admin"
	RoleEdit        = "edit"
	RoleView        = "view"
)

// GrantScope is how far a Grant reaches.
// +kubebuilder:validation:Enum=Namespaces;Clusters;Fleet
type GrantScope string

// The scopes of a Grant.
const (
	ScopeNamespaces GrantScope = "Namespaces"
	ScopeClusters   GrantScope = "Clusters"
	ScopeFleet      GrantScope = "Fleet"
)

// GrantSpec says who gets which role, where and for how long.
// +kubebuilder:validation:XValidation:rule=`self.scope == 'Namespaces' || !has(self.namespaces)`,message="namespaces narrows only a Grant of scope Namespaces"
// +kubebuilder:validation:XValidation:rule=`self.scope == 'Namespaces' || self.role != 'provisioner'`,message="a provisioner has scope Namespaces"
type GrantSpec struct {
	// Role is owner, provisioner, admin, edit, view, or the name of any ClusterRole on the hub.
	// An owner is admin of the subtree's namespaces and homes, and makes and removes namespaces and child tenants.
	// A provisioner makes Spaces, and is admin of those that it made.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.:@]*$`
	Role string `json:"role"`

	// Subjects are the users, groups and ServiceAccounts that get the role.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Subjects []Subject `json:"subjects"`

	// Scope is Namespaces for the subtree's namespaces, Clusters for all of each cluster that is dedicated
	// to the subtree, or Fleet for all of every cluster. Only a platform admin gives Fleet.
	// +kubebuilder:default=Namespaces
	// +optional
	Scope GrantScope `json:"scope,omitempty"`

	// Clusters narrows the Grant to the clusters with these labels.
	// +optional
	Clusters *metav1.LabelSelector `json:"clusters,omitempty"`

	// Namespaces narrows the Grant to the subtree's namespaces of these names.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// ExpiresAt is when the Grant ends, such as 2030-01-01T00:00:00Z.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// SubjectKind is the kind of identity that a Subject names.
// +kubebuilder:validation:Enum=User;Group;ServiceAccount
type SubjectKind string

// The kinds of Subject.
const (
	UserKind           SubjectKind = "User"
	GroupKind          SubjectKind = "Group"
	ServiceAccountKind SubjectKind = "ServiceAccount"
)

// Subject is a user, a group or a ServiceAccount. Users and groups mean the same in every cluster;
// a ServiceAccount is bound only in its own.
// +kubebuilder:validation:XValidation:rule=`(self.kind == 'ServiceAccount') == has(self.__namespace__)`,message="a ServiceAccount needs a namespace; a User or Group takes none"
// +kubebuilder:validation:XValidation:rule=`self.kind == 'ServiceAccount' || !has(self.cluster)`,message="only a ServiceAccount names a cluster; narrow a Grant with spec.clusters"
// +kubebuilder:validation:XValidation:rule=`self.kind != 'ServiceAccount' || !format.dns1123Subdomain().validate(self.name).hasValue()`,message="a ServiceAccount's name is lower-case letters, digits, dashes and dots"
// +kubebuilder:validation:XValidation:rule=`!self.name.startsWith('system:serviceaccount')`,message="this name would match ServiceAccounts of every cluster; use kind ServiceAccount with its namespace and cluster"
// +kubebuilder:validation:XValidation:rule=`self.name != 'system:anonymous' && self.name != 'system:unauthenticated'`,message="a Grant cannot be given to people who have not signed in"
type Subject struct {
	// Kind is User, Group or ServiceAccount.
	Kind SubjectKind `json:"kind"`
	// Name is the name by which the API servers know the subject.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[^\x00-\x1f\x7f-\x9f]+$`
	Name string `json:"name"`
	// Namespace is a ServiceAccount's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Cluster is a ServiceAccount's cluster. Left out, it is hub.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Cluster string `json:"cluster,omitempty"`
}

// String gives a user's name, group:NAME, or serviceaccount:NAMESPACE/NAME with @CLUSTER where one is named.
func (s Subject) String() string {
	switch {
	case s.Kind == UserKind:
		return s.Name
	case s.Kind == GroupKind:
		return "group:" + s.Name
	case s.Cluster == "":
		return "serviceaccount:" + s.Namespace + "/" + s.Name
	default:
		return "serviceaccount:" + s.Namespace + "/" + s.Name + "@" + s.Cluster
	}
}

// GrantStatus says whether a Grant is in force.
type GrantStatus struct {
	Status `json:",inline"`

	// Subjects is a short form of spec.subjects, for tables.
	// +optional
	Subjects string `json:"subjects,omitempty"`
}

// CommonStatus implements Reporter.
func (g *Grant) CommonStatus() *Status { return &g.Status.Status }

// GrantList is a list of Grants.
// +kubebuilder:object:root=true
type GrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Grant `json:"items"`
}

func init() { register(&Grant{}, &GrantList{}) }
