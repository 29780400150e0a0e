---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: namespaceindexes.banyan.dev
spec:
  group: banyan.dev
  names:
    kind: NamespaceIndex
    listKind: NamespaceIndexList
    plural: namespaceindexes
    singular: namespaceindex
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .count
      name: Namespaces
      type: integer
    - jsonPath: .endpoint.server
      name: Server
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NamespaceIndex lists one tenant's own namespaces in the cluster that it is named after. The manager keeps it
          in the tenant's home, because RBAC cannot filter a list of namespaces. It is read-only.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          count:
            description: Count is the number of namespaces.
            type: integer
          endpoint:
            description: Endpoint says how to reach the cluster. It holds no credential.
            properties:
              certificateAuthority:
                description: CertificateAuthority signs the server's certificate,
                  in PEM.
                format: byte
                type: string
              server:
                description: Server is the API server's URL.
                type: string
              tlsServerName:
                description: TLSServerName is the name in the server's certificate,
                  where that is not the URL's host.
                type: string
            required:
            - server
            type: object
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
          namespaces:
            description: Namespaces are sorted by name.
            items:
              description: IndexedNamespace is one namespace in a NamespaceIndex.
              properties:
                closed:
                  description: Closed says why the namespace takes no pods. It is
                    empty for an open one.
                  type: string
                name:
                  description: Name is the namespace's name.
                  type: string
                terminating:
                  description: Terminating is true once the namespace is being deleted.
                  type: boolean
                warn:
                  description: Warn is true while an admin has the namespace's rules
                    only warn.
                  type: boolean
              required:
              - name
              type: object
            type: array
            x-kubernetes-list-type: atomic
        required:
        - count
        - endpoint
        - namespaces
        type: object
    served: true
    storage: true
    subresources: {}
