---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: escrows.banyan.dev
spec:
  group: banyan.dev
  names:
    kind: Escrow
    listKind: EscrowList
    plural: escrows
    singular: escrow
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Escrow records how much of the budgets above them one tenant's own namespaces hold in each cluster. It is named
          after the tenant. The manager writes it before it hands room out, and goes by it while a cluster is out of reach.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          clusters:
            additionalProperties:
              description: Holding is the most that a tenant's namespaces can use
                in one cluster.
              properties:
                clusterUID:
                  description: ClusterUID is the UID of the Cluster. If that has another,
                    the record comes from a backup and may be too low.
                  type: string
                held:
                  additionalProperties:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  description: Held is the sum over the namespaces of their quota
                    or their use, whichever is larger.
                  type: object
              required:
              - clusterUID
              type: object
            description: Clusters has an entry for each cluster that holds anything,
              by its name.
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
        type: object
    served: true
    storage: true
