---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: spaces.banyan.dev
spec:
  group: banyan.dev
  names:
    categories:
    - banyan
    kind: Space
    listKind: SpaceList
    plural: spaces
    singular: space
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusters
      name: Clusters
      type: string
    - jsonPath: .spec.deletionPolicy
      name: On delete
      type: string
    - jsonPath: .status.expiresAt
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
          Space asks for a namespace of its own name in each matching cluster, now and later.
          It lives in the tenant's home, and never takes over a namespace that it did not make.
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
            default: {}
            description: Spec says where the namespaces go and when they end.
            properties:
              clusters:
                description: |-
                  Clusters selects among the clusters that the tenant may use. Leave it out for all of them.
                  A namespace stays where it is when its cluster stops matching.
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
              containerDefaults:
                description: ContainerDefaults are for containers that state no requests
                  or limits. They win over the tenant's.
                properties:
                  limits:
                    additionalProperties:
                      description: Amount is a quantity that is not negative, such
                        as 20, 500m or 64Gi.
                      pattern: ^([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE]|[eE][0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: Limits are 500m of cpu and 512Mi of memory where
                      a budget needs them and nobody has set them.
                    maxProperties: 64
                    type: object
                  requests:
                    additionalProperties:
                      description: Amount is a quantity that is not negative, such
                        as 20, 500m or 64Gi.
                      pattern: ^([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE]|[eE][0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: Requests are 100m of cpu and 128Mi of memory where
                      a budget needs them and nobody has set them.
                    maxProperties: 64
                    type: object
                type: object
              deletionPolicy:
                default: Retain
                description: |-
                  DeletionPolicy is Retain to keep the namespaces in the tenant when the Space is deleted,
                  or Delete to delete them with all that they hold.
                enum:
                - Retain
                - Delete
                type: string
              reserve:
                additionalProperties:
                  description: Amount is a quantity that is not negative, such as
                    20, 500m or 64Gi.
                  pattern: ^([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE]|[eE][0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: Reserve is a part of the budget that the namespace keeps
                  in each of its clusters, and that is never lent away.
                maxProperties: 64
                type: object
              ttl:
                description: |-
                  TTL, such as 8h, counts from the Space's creation. When it runs out, the Space and its namespaces are
                  deleted, whatever the deletion policy. Raise it to extend their life.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: ttl is at least 1s, in hours, minutes and seconds, such
                    as 8h or 1h30m
                  rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s))+$') && duration(self)
                    >= duration('1s')
            type: object
          status:
            description: Status says where the namespaces are and whether they are
              usable.
            properties:
              clusters:
                description: Clusters are the clusters that the Space asks for and
                  its tenant may use.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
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
              expiresAt:
                description: ExpiresAt is when the TTL runs out.
                format: date-time
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'a Space''s name is its namespace''s: at most 63 lower-case letters,
            digits and dashes'
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
