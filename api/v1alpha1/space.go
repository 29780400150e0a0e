package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Space asks for a namespace of its own name in each matching cluster, now and later.
// It lives in the tenant's home, and never takes over a namespace that it did not make.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=banyan
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule=`self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')`,message="a Space's name is its namespace's: at most 63 lower-case letters, digits and dashes"
// +kubebuilder:printcolumn:name=Clusters,type=string,JSONPath=`.status.clusters`
// +kubebuilder:printcolumn:name="On delete",type=string,JSONPath=`.spec.deletionPolicy`
// +kubebuilder:printcolumn:name=Expires,type=string,JSONPath=`.status.expiresAt`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Space struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the namespaces go and when they end.
	// +kubebuilder:default={}
	// +optional
	Spec SpaceSpec `json:"spec,omitzero"`
	// Status says where the namespaces are and whether they are usable.
	// +optional
	Status SpaceStatus `json:"status,omitzero"`
}

// DeletionPolicy says what becomes of a Space's namespaces when the Space is deleted.
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionRetain DeletionPolicy = "Retain"
	DeletionDelete DeletionPolicy = "Delete"
)

// SpaceSpec says where a Space's namespaces go and when they end.
type SpaceSpec struct {
	// Clusters selects among the clusters that the tenant may use. Leave it out for all of them.
	// A namespace stays where it is when its cluster stops matching.
	// +optional
	Clusters *metav1.LabelSelector `json:"clusters,omitempty"`

	// DeletionPolicy is Retain to keep the namespaces in the tenant when the Space is deleted,
	// or Delete to delete them with all that they hold.
	// +kubebuilder:default=Retain
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// TTL, such as 8h, counts from the Space's creation. When it runs out, the Space and its namespaces are
	// deleted, whatever the deletion policy. Raise it to extend their life.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s))+$') && duration(self) >= duration('1s')`,message="ttl is at least 1s, in hours, minutes and seconds, such as 8h or 1h30m"
	// +optional
	TTL *metav1.Duration `json:"ttl,omitempty"`

	SpaceBudget `json:",inline"`
}

// SpaceStatus says where a Space's namespaces are.
type SpaceStatus struct {
	Status `json:",inline"`

	// Clusters are the clusters that the Space asks for and its tenant may use.
	// +listType=set
	// +optional
	Clusters []string `json:"clusters,omitempty"`
	// ExpiresAt is when the TTL runs out.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// Expiry returns when the Space's TTL runs out, if it has one.
func (s *Space) Expiry() (time.Time, bool) {
	if s.Spec.TTL == nil {
		return time.Time{}, false
	}
	return s.CreationTimestamp.Add(s.Spec.TTL.Duration), true
}

// CommonStatus implements Reporter.
func (s *Space) CommonStatus() *Status { return &s.Status.Status }

// SpaceList is a list of Spaces.
// +kubebuilder:object:root=true
type SpaceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Space `json:"items"`
}

func init() { register(&Space{}, &SpaceList{}) }
