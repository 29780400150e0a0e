---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusters.banyan.dev
spec:
  group: banyan.dev
  names:
    categories:
    - banyan
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .spec.tenant
      name: Dedicated to
      type: string
    - jsonPath: .spec.cordoned
      name: Cordoned
      type: boolean
    - jsonPath: .status.server
      name: Server
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Cluster is one Kubernetes cluster of the fleet. Tenants, Grants and Spaces select it by its labels.
          The hub registers itself as "hub"; `banyan join` adds the others.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says how to reach the cluster and who may use it.
            properties:
              cordoned:
                description: Cordoned stops new tenant namespaces here. Those that
                  exist go on as before.
                type: boolean
              exemptNamespaces:
                description: ExemptNamespaces lists the names that RequireTenant lets
                  by. A trailing * matches any ending.
                items:
                  maxLength: 64
                  pattern: ^[a-z0-9][-a-z0-9]*\*?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              kubeconfigSecretRef:
                description: |-
                  KubeconfigSecretRef names the Secret on the hub that holds the manager's kubeconfig for this cluster.
                  A changed Secret is picked up. The kubeconfig may not run a program or name a file.
                properties:
                  key:
                    description: Key holds the kubeconfig. Left out, it is "value",
                      as Cluster API writes it, or else "config", as vCluster does.
                    maxLength: 253
                    type: string
                  name:
                    description: Name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    default: banyan-system
                    description: Namespace holds the Secret.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              network:
                description: Network names the sources that reach every tenant, such
                  as gateways, load balancers and monitoring.
                properties:
                  podCIDRs:
                    description: PodCIDRs are all the ranges that pods get their addresses
                      from.
                    items:
                      description: CIDR is a range of addresses, such as 10.0.0.0/16.
                      maxLength: 43
                      type: string
                      x-kubernetes-validations:
                      - message: a CIDR is a network and its length, such as 10.0.0.0/16
                        rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  trustNodes:
                    description: TrustNodes, unless false, lists in every namespace's
                      policy each address of a node that is not trusted already.
                    type: boolean
                  trustedCIDRs:
                    description: |-
                      TrustedCIDRs reach every tenant, but for the pods' ranges within them. Leave it out to trust every address
                      outside podCIDRs or, without those, every public IPv4 address.
                    items:
                      description: CIDR is a range of addresses, such as 10.0.0.0/16.
                      maxLength: 43
                      type: string
                      x-kubernetes-validations:
                      - message: a CIDR is a network and its length, such as 10.0.0.0/16
                        rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  trustedNamespaces:
                    description: |-
                      TrustedNamespaces reach every tenant, as kube-system always does, and no tenant may take their names.
                      Leave it out to trust every namespace outside the tree.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: set
                type: object
              requireTenant:
                description: |-
                  RequireTenant refuses every new namespace outside the tree, to admins too, except ExemptNamespaces
                  and names that begin with kube- or banyan-.
                type: boolean
              routing:
                description: Routing names the domain and the gateway that serve this
                  cluster's Routes. Without it, none is served.
                properties:
                  defaultCertificate:
                    description: |-
                      DefaultCertificate names a TLS Secret in this cluster's banyan-system, for Routes that bring no certificate.
                      Without it, Banyan makes a self-signed one for the domain.
                    maxLength: 253
                    type: string
                  domain:
                    description: Domain ends every generated host, which is <name>-<namespace>.<domain>.
                      Point a wildcard DNS record for it at the gateway.
                    maxLength: 189
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$
                    type: string
                  gatewayClassName:
                    default: traefik
                    description: GatewayClassName is the class of the Gateways that
                      Banyan writes in banyan-system.
                    maxLength: 253
                    minLength: 1
                    type: string
                  httpPort:
                    default: 80
                    description: HTTPPort is the port of the Gateways' plain listeners.
                      Traefik wants its entry point's port here.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  httpsPort:
                    default: 443
                    description: HTTPSPort is the port of the Gateways' TLS listeners.
                      Traefik wants its entry point's port here.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  namespaceOwnership:
                    default: Strict
                    description: NamespaceOwnership says whether namespaces may share
                      a host.
                    enum:
                    - Strict
                    - InterNamespaceAllowed
                    type: string
                  serviceCA:
                    description: |-
                      ServiceCA holds the PEM certificates that verify the backends of re-encrypting Routes with no
                      destinationCACertificate. Without it, the gateway's system roots do.
                    maxLength: 65536
                    type: string
                  wildcards:
                    description: Wildcards admits Routes whose wildcardPolicy is Subdomain.
                    type: boolean
                required:
                - domain
                type: object
                x-kubernetes-validations:
                - message: httpPort and httpsPort must differ
                  rule: self.httpPort != self.httpsPort
              server:
                description: |-
                  Server is the API server's URL, where the kubeconfig's own is of no use from the hub. On the hub's
                  Cluster it is only the address that `banyan kubeconfig` hands out.
                maxLength: 2048
                pattern: ^https://\S+$
                type: string
              tenant:
                description: Tenant dedicates the cluster to one subtree. No other
                  tenant may use it.
                maxLength: 56
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                type: string
            type: object
          status:
            description: Status is what the manager last saw of the cluster.
            properties:
              conditions:
                description: Conditions holds Ready, which is true when the object
                  is in force in every cluster that it concerns.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              id:
                description: ID is the UID of the cluster's kube-system namespace.
                  It changes when the cluster is re-created.
                type: string
              pausedAt:
                description: |-
                  PausedAt is set while the cluster has seen changes that this hub does not know of, as after a restore.
                  Nothing is written to it until `banyan resume`.
                type: string
              revision:
                description: Revision counts the batches of changes that the hub has
                  made in the cluster.
                format: int64
                type: integer
              server:
                description: Server is the API server's URL.
                type: string
              version:
                description: Version is the API server's version.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: a cluster's name is at most 63 lower-case letters, digits and dashes
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
        - message: every cluster needs spec.kubeconfigSecretRef, except hub, which
            takes none
          rule: (self.metadata.name == 'hub') != (has(self.spec) && has(self.spec.kubeconfigSecretRef))
    served: true
    storage: true
    subresources:
      status: {}
