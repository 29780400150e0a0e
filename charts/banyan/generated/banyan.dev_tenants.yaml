---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tenants.banyan.dev
spec:
  group: banyan.dev
  names:
    categories:
    - banyan
    kind: Tenant
    listKind: TenantList
    plural: tenants
    singular: tenant
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parent
      name: Parent
      type: string
    - jsonPath: .spec.displayName
      name: Display name
      type: string
    - jsonPath: .status.path
      name: Path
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
          Tenant is one node of the company's tree. What is set on it holds for everything below it, in every cluster.
          The owners of its parent write it. What its own owners manage lives in its home, the namespace banyan-<name> on the hub.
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
            description: Spec places the tenant in the tree and bounds its subtree.
            properties:
              allow:
                description: Allow lists what the subtree may use. A list that is
                  left out is inherited, and an empty one allows none.
                properties:
                  externalIPs:
                    description: |-
                      ExternalIPs are the ranges, such as 192.0.2.0/28, from which a Service may take its externalIPs. With no list
                      on the way to the root there are none. Only a platform admin gives a range that the parent does not hold.
                    items:
                      maxLength: 43
                      type: string
                      x-kubernetes-validations:
                      - message: an entry is a range, such as 192.0.2.0/28, or 192.0.2.7/32
                          for one address
                        rule: isCIDR(self)
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  ingressClasses:
                    description: IngressClasses are those that an Ingress may have,
                      by name or by the cluster's default.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  priorityClasses:
                    description: PriorityClasses are those that a pod may have, by
                      name or by the cluster's default. A pod may always have none.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  registries:
                    description: |-
                      Registries are where images may come from: a host, or a host and a path, such as registry.example.com/payments.
                      The image nginx is docker.io/library/nginx.
                    items:
                      maxLength: 255
                      type: string
                      x-kubernetes-validations:
                      - message: a registry is a host, or a host and a path, with
                          no scheme, tag or wildcard, such as registry.example.com/team
                          or docker.io/library/nginx
                        rule: self.matches('^(localhost|[-a-z0-9]+([.][-a-z0-9]+)+|[-a-z0-9.]+:[0-9]+)(/[a-z0-9][-a-z0-9._]*)*/?$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: set
                  runtimeClasses:
                    description: RuntimeClasses are those that a pod may name. A pod
                      may always name none.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  serviceTypes:
                    description: ServiceTypes are those that a Service may have.
                    items:
                      enum:
                      - ClusterIP
                      - NodePort
                      - LoadBalancer
                      - ExternalName
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  storageClasses:
                    description: StorageClasses are those that a PersistentVolumeClaim
                      may have, by name or by the cluster's default.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                type: object
              budget:
                additionalProperties:
                  description: Amount is a quantity that is not negative, such as
                    20, 500m or 64Gi.
                  pattern: ^([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE]|[eE][0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  Budget limits the whole subtree, in all clusters together. It takes every name that a ResourceQuota takes,
                  and "namespaces". The budgets of all ancestors hold beside it, and it may not be larger than any of them.
                maxProperties: 64
                type: object
              clusters:
                description: |-
                  Clusters selects, by their labels, the clusters that the subtree may use. A cluster must match the
                  selectors of every ancestor too. Leave it out to inherit.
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
                description: ContainerDefaults are for containers in the subtree that
                  state no requests or limits. The nearest setting wins.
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
              displayName:
                description: DisplayName is the name that people read.
                maxLength: 128
                pattern: ^[^\x00-\x1f\x7f-\x9f]*$
                type: string
              domains:
                description: |-
                  Domains bounds the hosts of the subtree's Routes, Ingresses and Gateway API objects, and closes them to
                  every tenant outside it. A domain includes all the names below it. Leave it out to inherit; [] allows none.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: 'a domain is a lower-case DNS name such as pay.example.com,
                      with no *: it includes the names below it'
                    rule: self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$')
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              namespaceLabels:
                additionalProperties:
                  type: string
                description: |-
                  NamespaceLabels are put on every namespace of the subtree, where tenants cannot change them. A key that an
                  ancestor sets keeps the ancestor's value. Keys of Banyan, Kubernetes and OpenShift are refused.
                maxProperties: 32
                type: object
              network:
                description: Network says who reaches the subtree's pods.
                properties:
                  allowFrom:
                    description: AllowFrom lets other subtrees, or single namespaces
                      as tenant/namespace, into this one. It adds to the ancestors'.
                    items:
                      description: Peer is a tenant's subtree, such as billing, or
                        one of its own namespaces, such as billing/invoices.
                      maxLength: 120
                      pattern: ^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?(/[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  isolation:
                    description: |-
                      Isolation is Tenant, for each tenant's namespaces to reach each other; Namespace, to separate those too; or Global,
                      to reach and be reached by all, which only a platform admin sets. Leave it out to inherit; a root has Tenant.
                      Nothing below loosens Namespace.
                    enum:
                    - Tenant
                    - Namespace
                    - Global
                    type: string
                  openableTo:
                    description: |-
                      OpenableTo bounds what the tenants and namespaces below may add to allowFrom. Left out, it sets no bound,
                      except beside isolation Namespace, where it allows none as [] does.
                    items:
                      description: Peer is a tenant's subtree, such as billing, or
                        one of its own namespaces, such as billing/invoices.
                      maxLength: 120
                      pattern: ^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?(/[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                type: object
              nodes:
                description: Nodes places the subtree's pods. Leave it out to inherit.
                properties:
                  selector:
                    additionalProperties:
                      type: string
                    description: Selector is added to every pod's nodeSelector, beside
                      the selectors of the ancestors.
                    maxProperties: 16
                    type: object
                  tolerations:
                    description: |-
                      Tolerations are added to every pod, and are the only ones that it may have. Only a platform admin gives one
                      that the parent does not hold. Its key is then reserved: tenants that were not given it cannot tolerate it.
                    items:
                      description: Toleration lets pods onto nodes with a taint.
                      properties:
                        effect:
                          description: Effect is the taint's effect. Leave it out
                            for any.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: Key is the taint's key.
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Operator is Equal, the default, or Exists for
                            any value.
                          enum:
                          - Equal
                          - Exists
                          type: string
                        value:
                          description: Value is the taint's value.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      required:
                      - key
                      type: object
                      x-kubernetes-validations:
                      - message: the operator Exists takes no value
                        rule: self.?operator.orValue("") != "Exists" || self.?value.orValue("")
                          == ""
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              parent:
                description: |-
                  Parent is the tenant above this one. Leave it out for a root. Changing it moves the whole subtree,
                  which takes an owner of both parents.
                maxLength: 56
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                type: string
            type: object
          status:
            description: Status says where the tenant stands and whether it is in
              force.
            properties:
              budget:
                description: Budget has an entry for each resource that the tenant
                  or an ancestor limits. It is a few seconds behind.
                items:
                  description: BudgetUse is a subtree's use of one resource.
                  properties:
                    clusters:
                      description: Clusters divides Used among the clusters that have
                        a part in it.
                      items:
                        description: ClusterUse is a subtree's use of one resource
                          in one cluster.
                        properties:
                          name:
                            description: Name is the cluster's name.
                            type: string
                          unreachable:
                            description: Unreachable is true while the cluster is
                              out of reach. All that it holds then counts as used.
                            type: boolean
                          used:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Used is what the subtree uses there.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                        required:
                        - name
                        - used
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    limit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Limit is the tenant's own budget, if it has one.
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    resource:
                      description: Resource is its name in a budget.
                      type: string
                    tightest:
                      description: 'Tightest is the budget that has the least left:
                        the tenant''s own or an ancestor''s.'
                      properties:
                        limit:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Limit is that tenant's budget.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        tenant:
                          description: Tenant has the budget.
                          type: string
                      required:
                      - limit
                      - tenant
                      type: object
                    used:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Used is what the subtree uses in all clusters.
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                  required:
                  - resource
                  - tightest
                  - used
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              clusters:
                description: Clusters are the clusters that the tenant may use.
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
              domains:
                description: Domains are those that the tenant's hosts must lie in.
                  It is absent if there is no bound.
                items:
                  type: string
                type: array
              guardrails:
                description: Guardrails are those of the tenant and its ancestors
                  that are in force, from the root down.
                items:
                  description: GuardrailInForce is a short form of a Guardrail.
                  properties:
                    action:
                      description: Action is Deny, Warn or Audit.
                      enum:
                      - Deny
                      - Warn
                      - Audit
                      type: string
                    from:
                      description: From is the tenant in whose home the Guardrail
                        is.
                      type: string
                    name:
                      description: Name is the Guardrail's name.
                      type: string
                    only:
                      description: Only says which clusters, namespaces and objects
                        it is narrowed to.
                      type: string
                    params:
                      description: Params are the start of its params, in JSON.
                      type: string
                    policy:
                      description: Policy is the policy that it binds.
                      type: string
                  required:
                  - action
                  - from
                  - name
                  - policy
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              network:
                description: Network is the isolation in force. It is absent for the
                  default.
                properties:
                  allowFrom:
                    description: AllowFrom is who else is let in.
                    items:
                      description: Peer is a tenant's subtree, such as billing, or
                        one of its own namespaces, such as billing/invoices.
                      maxLength: 120
                      pattern: ^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?(/[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  isolation:
                    description: Isolation is absent for Tenant.
                    type: string
                type: object
              path:
                description: Path is the tenant's ancestry from the root, such as
                  acme/retail/payments.
                type: string
              rules:
                description: Rules are the placement and allow-lists in force, after
                  those of all ancestors.
                items:
                  description: RuleInForce is one field of TenantRules as it holds
                    for a tenant.
                  properties:
                    field:
                      description: Field is the rule's place in a Tenant's spec, such
                        as allow.registries.
                      type: string
                    from:
                      description: From are the tenants that set the field, from the
                        root down.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    values:
                      description: Values are what is left of the ancestors' lists.
                        A list with none allows nothing.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - field
                  - from
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: a tenant's name is at most 56 lower-case letters, digits and dashes
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?$')
        - message: 'the name system is reserved: its home would be banyan-system'
          rule: self.metadata.name != 'system'
    selectableFields:
    - jsonPath: .spec.parent
    served: true
    storage: true
    subresources:
      status: {}
