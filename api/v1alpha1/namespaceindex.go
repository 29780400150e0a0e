package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NamespaceIndex lists one tenant's own namespaces in the cluster that it is named after. The manager keeps it
// in the tenant's home, because RBAC cannot filter a list of namespaces. It is read-only.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=namespaceindexes
// +kubebuilder:printcolumn:name=Namespaces,type=integer,JSONPath=`.count`
// +kubebuilder:printcolumn:name=Server,type=string,JSONPath=`.endpoint.server`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type NamespaceIndex struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Endpoint says how to reach the cluster. It holds no credential.
	Endpoint Endpoint `json:"endpoint"`
	// Count is the number of namespaces.
	Count int `json:"count"`
	// Namespaces are sorted by name.
	// +listType=atomic
	Namespaces []IndexedNamespace `json:"namespaces"`
}

// Endpoint says how to reach a cluster's API server.
type Endpoint struct {
	// Server is the API server's URL.
	Server string `json:"server"`
	// TLSServerName is the name in the server's certificate, where that is not the URL's host.
	// +optional
	TLSServerName string `json:"tlsServerName,omitempty"`
	// CertificateAuthority signs the server's certificate, in PEM.
	// +optional
	CertificateAuthority []byte `json:"certificateAuthority,omitempty"`
}

// IndexedNamespace is one namespace in a NamespaceIndex.
type IndexedNamespace struct {
	// Name is the namespace's name.
	Name string `json:"name"`
	// Closed says why the namespace takes no pods. It is empty for an open one.
	// +optional
	Closed string `json:"closed,omitempty"`
	// Warn is true while an admin has the namespace's rules only warn.
	// +optional
	Warn bool `json:"warn,omitempty"`
	// Terminating is true once the namespace is being deleted.
	// +optional
	Terminating bool `json:"terminating,omitempty"`
}

// NamespaceIndexList is a list of NamespaceIndexes.
// +kubebuilder:object:root=true
type NamespaceIndexList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NamespaceIndex `json:"items"`
}

func init() { register(&NamespaceIndex{}, &NamespaceIndexList{}) }
