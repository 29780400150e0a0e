---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apptiers.banyan.dev
spec:
  group: banyan.dev
  names:
    categories:
    - banyan
    kind: AppTier
    listKind: AppTierList
    plural: apptiers
    singular: apptier
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.requests.cpu
      name: CPU
      type: string
    - jsonPath: .spec.requests.memory
      name: Memory
      type: string
    - jsonPath: .spec.spread
      name: Spread
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AppTier says what the AppClaims of one tier get, in every cluster. It replaces the built-in tier of its name.
          Changing it rolls the pods of all those claims.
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
            description: Spec is the tier's size and spread.
            properties:
              limits:
                description: Limits is the most that each pod may use.
                properties:
                  cpu:
                    anyOf:
                    - type: integer
                    - type: string
                    description: CPU is in cores, such as 250m.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Memory is in bytes, such as 512Mi.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                required:
                - cpu
                - memory
                type: object
                x-kubernetes-validations:
                - message: cpu and memory must be above 0
                  rule: quantity(string(self.cpu)).isGreaterThan(quantity('0')) &&
                    quantity(string(self.memory)).isGreaterThan(quantity('0'))
              requests:
                description: Requests is what each pod is sure to get, and is charged
                  to the budget.
                properties:
                  cpu:
                    anyOf:
                    - type: integer
                    - type: string
                    description: CPU is in cores, such as 250m.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Memory is in bytes, such as 512Mi.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                required:
                - cpu
                - memory
                type: object
                x-kubernetes-validations:
                - message: cpu and memory must be above 0
                  rule: quantity(string(self.cpu)).isGreaterThan(quantity('0')) &&
                    quantity(string(self.memory)).isGreaterThan(quantity('0'))
              spread:
                default: Nodes
                description: Spread says how far apart a claim's pods are put.
                enum:
                - None
                - Nodes
                - Zones
                type: string
              targetCPUPercent:
                default: 75
                description: TargetCPUPercent is the use of the requested CPU at which
                  the autoscaler adds pods.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
            required:
            - limits
            - requests
            type: object
            x-kubernetes-validations:
            - message: requests.cpu is above limits.cpu
              rule: quantity(string(self.requests.cpu)).compareTo(quantity(string(self.limits.cpu)))
                <= 0
            - message: requests.memory is above limits.memory
              rule: quantity(string(self.requests.memory)).compareTo(quantity(string(self.limits.memory)))
                <= 0
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a tier's name is bronze, silver or gold
          rule: self.metadata.name in ['bronze', 'silver', 'gold']
    served: true
    storage: true
    subresources: {}
