package v1alpha1

// ClusterRouting says how a cluster serves Routes.
type ClusterRouting struct {
	// Routing names the domain and the gateway that serve this cluster's Routes. Without it, none is served.
	// +optional
	Routing *Routing `json:"routing,omitempty"`
}

// Routing names the domain and the gateway that serve a cluster's Routes.
//
// +kubebuilder:validation:XValidation:rule=`self.httpPort != self.httpsPort`,message="httpPort and httpsPort must differ"
type Routing struct {
	// Domain ends every generated host, which is <name>-<namespace>.<domain>. Point a wildcard DNS record for it at the gateway.
	// +kubebuilder:validation:MaxLength=189
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$`
	Domain string `json:"domain"`

	// GatewayClassName is the class of the Gateways that Banyan writes in banyan-system.
	// +kubebuilder:default=traefik
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	GatewayClassName string `json:"gatewayClassName,omitempty"`

	// NamespaceOwnership says whether namespaces may share a host.
	// +kubebuilder:default=Strict
	// +optional
	NamespaceOwnership NamespaceOwnership `json:"namespaceOwnership,omitempty"`

	// Wildcards admits Routes whose wildcardPolicy is Subdomain.
	// +optional
	Wildcards bool `json:"wildcards,omitempty"`

	// HTTPPort is the port of the Gateways' plain listeners. Traefik wants its entry point's port here.
	// +kubebuilder:default=80
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	HTTPPort int32 `json:"httpPort,omitempty"`

	// HTTPSPort is the port of the Gateways' TLS listeners. Traefik wants its entry point's port here.
	// +kubebuilder:default=443
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	HTTPSPort int32 `json:"httpsPort,omitempty"`

	// DefaultCertificate names a TLS Secret in this cluster's banyan-system, for Routes that bring no certificate.
	// Without it, Banyan makes a self-signed one for the domain.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	DefaultCertificate string `json:"defaultCertificate,omitempty"`

	// ServiceCA holds the PEM certificates that verify the backends of re-encrypting Routes with no
	// destinationCACertificate. Without it, the gateway's system roots do.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	ServiceCA string `json:"serviceCA,omitempty"`
}

// NamespaceOwnership says whether namespaces may share a host.
// +kubebuilder:validation:Enum=Strict;InterNamespaceAllowed
type NamespaceOwnership string

const (
	// OwnershipStrict gives a whole host to the namespace of its oldest Route.
	OwnershipStrict NamespaceOwnership = "Strict"
	// OwnershipInterNamespaceAllowed lets namespaces hold different paths of one host.
	OwnershipInterNamespaceAllowed NamespaceOwnership = "InterNamespaceAllowed"
)
