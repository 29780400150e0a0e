---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: grants.banyan.dev
spec:
  group: banyan.dev
  names:
    categories:
    - banyan
    kind: Grant
    listKind: GrantList
    plural: grants
    singular: grant
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.role
      name: Role
      type: string
    - jsonPath: .status.subjects
      name: Subjects
      type: string
    - jsonPath: .spec.scope
      name: Scope
      type: string
    - jsonPath: .spec.expiresAt
      name: Expires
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
          Grant gives people a role in a tenant and everything below it, present and future.
          It lives in the tenant's home. Nobody grants a role, scope or lifetime that they do not hold.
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
            description: Spec says who gets which role, where and for how long.
            properties:
              clusters:
                description: Clusters narrows the Grant to the clusters with these
                  labels.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              expiresAt:
                description: ExpiresAt is when the Grant ends, such as 2030-01-01T00:00:00Z.
                format: date-time
                type: string
              namespaces:
                description: Namespaces narrows the Grant to the subtree's namespaces
                  of these names.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              role:
                description: |-
                  Role is owner, provisioner, admin, edit, view, or the name of any ClusterRole on the hub.
                  An owner is admin of the subtree's namespaces and homes, and makes and removes namespaces and child tenants.
                  A provisioner makes Spaces, and is admin of those that it made.
                maxLength: 200
                pattern: ^[A-Za-z0-9][-A-Za-z0-9_.:@]*$
                type: string
              scope:
                default: Namespaces
                description: |-
                  Scope is Namespaces for the subtree's namespaces, Clusters for all of each cluster that is dedicated
                  to the subtree, or Fleet for all of every cluster. Only a platform admin gives Fleet.
                enum:
                - Namespaces
                - Clusters
                - Fleet
                type: string
              subjects:
                description: Subjects are the users, groups and ServiceAccounts that
                  get the role.
                items:
                  description: |-
                    Subject is a user, a group or a ServiceAccount. Users and groups mean the same in every cluster;
                    a ServiceAccount is bound only in its own.
                  properties:
                    cluster:
                      description: Cluster is a ServiceAccount's cluster. Left out,
                        it is hub.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    kind:
                      description: Kind is User, Group or ServiceAccount.
                      enum:
                      - User
                      - Group
                      - ServiceAccount
                      type: string
                    name:
                      description: Name is the name by which the API servers know
                        the subject.
                      maxLength: 253
                      pattern: ^[^\x00-\x1f\x7f-\x9f]+$
                      type: string
                    namespace:
                      description: Namespace is a ServiceAccount's namespace.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a ServiceAccount needs a namespace; a User or Group takes
                      none
                    rule: (self.kind == 'ServiceAccount') == has(self.__namespace__)
                  - message: only a ServiceAccount names a cluster; narrow a Grant
                      with spec.clusters
                    rule: self.kind == 'ServiceAccount' || !has(self.cluster)
                  - message: a ServiceAccount's name is lower-case letters, digits,
                      dashes and dots
                    rule: self.kind != 'ServiceAccount' || !format.dns1123Subdomain().validate(self.name).hasValue()
                  - message: this name would match ServiceAccounts of every cluster;
                      use kind ServiceAccount with its namespace and cluster
                    rule: '!self.name.startsWith(''system:serviceaccount'')'
                  - message: a Grant cannot be given to people who have not signed
                      in
                    rule: self.name != 'system:anonymous' && self.name != 'system:unauthenticated'
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - role
            - subjects
            type: object
            x-kubernetes-validations:
            - message: namespaces narrows only a Grant of scope Namespaces
              rule: self.scope == 'Namespaces' || !has(self.namespaces)
            - message: a provisioner has scope Namespaces
              rule: self.scope == 'Namespaces' || self.role != 'provisioner'
          status:
            description: Status says whether the Grant is in force.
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
              subjects:
                description: Subjects is a short form of spec.subjects, for tables.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
