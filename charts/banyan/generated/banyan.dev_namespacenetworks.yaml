---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: namespacenetworks.banyan.dev
spec:
  group: banyan.dev
  names:
    categories:
    - banyan
    kind: NamespaceNetwork
    listKind: NamespaceNetworkList
    plural: namespacenetworks
    singular: namespacenetwork
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.isolation
      name: Isolation
      type: string
    - jsonPath: .spec.allowFrom
      name: Allow from
      type: string
    - jsonPath: .spec.defaultDeny
      name: Default deny
      type: boolean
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
          NamespaceNetwork sets one namespace apart from its tenant, or opens it to others. It lives in the tenant's home,
          and holds for the tenant's own namespace of its name in every cluster.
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
            description: Spec says how the namespace differs from its tenant.
            properties:
              allowFrom:
                description: AllowFrom lets subtrees, or single namespaces as tenant/namespace,
                  into this one, within what the tenant is openable to.
                items:
                  description: Peer is a tenant's subtree, such as billing, or one
                    of its own namespaces, such as billing/invoices.
                  maxLength: 120
                  pattern: ^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?(/[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              defaultDeny:
                description: |-
                  DefaultDeny leaves it to the namespace's own NetworkPolicies to let in those whom its isolation allows.
                  The cluster's trusted sources still reach the pods that are labelled network.banyan.dev/exposed=true.
                type: boolean
              isolation:
                description: |-
                  Isolation is Namespace to set it apart, from the tenant's other namespaces and from those that the tenant lets in,
                  or Global, which only a platform admin sets. Leave it out for the tenant's.
                enum:
                - Namespace
                - Global
                type: string
            type: object
          status:
            description: Status says whether that is in force.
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
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'a NamespaceNetwork''s name is its namespace''s: at most 63 lower-case
            letters, digits and dashes'
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
