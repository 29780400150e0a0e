# The rest of the library. An update may keep a fault that the old object had, but not add one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: max-replicas
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: No workload, autoscaler or AppClaim asks for more than maxReplicas pods.
    banyan.dev/params-schema: |
      required: [maxReplicas]
      properties:
        maxReplicas: {type: integer, minimum: 0}
      additionalProperties: false
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, deployments/scale, statefulsets, statefulsets/scale, replicasets, replicasets/scale]}
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [replicationcontrollers, replicationcontrollers/scale]}
      - {apiGroups: [autoscaling], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [horizontalpodautoscalers]}
      - {apiGroups: [platform.labhub.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [appclaims, appclaims/scale]}
  matchConditions:
    # A Deployment that was larger before the Guardrail can still roll out.
    - name: not-a-rollout
      expression: |-
        !(request.userInfo.username in ["system:serviceaccount:kube-system:deployment-controller", "system:kube-controller-manager"]
          && request.resource.resource == "replicasets")
  variables:
    - name: replicas
      expression: |-
        [object, oldObject].map(o, o != null, o.?spec.?maxReplicas.orValue(o.?spec.?replicas.orValue(0)))
  validations:
    - expression: |-
        variables.replicas[0] <= params.maxReplicas || variables.replicas[0] <= variables.replicas[?1].orValue(0)
      messageExpression: |-
        "it asks for " + string(variables.replicas[0]) + " replicas, and the limit is " + string(params.maxReplicas)
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: required-labels
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every pod and workload has these labels.
    banyan.dev/params-schema: |
      required: [labels]
      properties:
        labels: {type: array, minItems: 1, items: {type: string, minLength: 1}}
      additionalProperties: false
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: faults
      expression: |-
        [object, oldObject].map(o, o != null, params.labels.map(label,
          (request.kind.kind == "Job" || label in o.metadata.?labels.orValue({}) ? [] : [label])
          + (request.kind.kind == "Pod" || label in o.spec.?jobTemplate.spec.orValue(o.spec).template.?metadata.?labels.orValue({})
            ? [] : [label + " in the pod template"])).flatten())
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "add the label " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: max-volume-size
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: No PersistentVolumeClaim asks for more than maxSize.
    banyan.dev/params-schema: |
      required: [maxSize]
      properties:
        maxSize: {type: string, pattern: '^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP])?$'}
      additionalProperties: false
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [persistentvolumeclaims]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE], resources: [statefulsets]}
  variables:
    - name: sizes
      expression: |-
        (request.kind.kind == "StatefulSet" ? object.spec.?volumeClaimTemplates.orValue([]) : [object])
          .map(claim, claim.spec.?resources.?requests.?storage.orValue("0"))
          .filter(size, quantity(size).isGreaterThan(quantity(params.maxSize))
            && (oldObject == null || quantity(size).isGreaterThan(quantity(oldObject.spec.resources.requests.storage))))
  validations:
    - expression: |-
        size(variables.sizes) == 0
      messageExpression: |-
        "it asks for a volume of " + variables.sizes.join(" and ") + ", and the limit is " + string(params.maxSize)
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingress-requires-tls
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every host of an Ingress is listed under its tls.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [ingresses]}
  variables:
    - name: faults
      expression: |-
        [object, oldObject].map(o, o != null, 
          (o.spec.?rules.orValue([]).map(rule, rule.?host.orValue("*")) + (has(o.spec.defaultBackend) ? ["*"] : [])).filter(host,
            !o.spec.?tls.orValue([]).exists(tls, host == "*" || tls.?hosts.orValue([]).exists(covered,
              covered == host || (host.contains(".") && covered == "*" + host.substring(host.indexOf(".")))))))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "add spec.tls for host " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: jobs-expire
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every Job is cleaned up, by its CronJob or its own ttlSecondsAfterFinished.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE], resources: [jobs]}
  validations:
    - expression: |-
        has(object.spec.ttlSecondsAfterFinished) || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == "CronJob")
      message: |-
        set spec.ttlSecondsAfterFinished, so that the Job and its pods are removed
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainable-disruption-budgets
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: No PodDisruptionBudget forbids every eviction, which would keep a node from being drained.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [policy], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [poddisruptionbudgets]}
  variables:
    - name: faults
      expression: |-
        [object, oldObject].map(o, o != null, 
          (string(o.?spec.?maxUnavailable.orValue(1)).matches("^0+%?$") ? ["maxUnavailable"] : [])
          + (string(o.?spec.?minAvailable.orValue(0)) == "100%" ? ["minAvailable"] : []))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "this " + variables.faults[0].join(", ") + " allows no eviction; let at least one pod be unavailable"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-wildcard-roles
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: No Role has a wildcard, which would also give whatever is added later.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [rbac.authorization.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [roles]}
  variables:
    - name: faults
      expression: |-
        [object, oldObject].map(o, o != null, ["apiGroups", "resources", "verbs"].filter(field,
          has(o.rules) && dyn(o.rules) != null && o.rules.exists(rule, "*" in dyn(rule)[?field].orValue([]))))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "list the " + variables.faults[0].join(", ") + " by name, in place of *"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-exec
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Nobody runs a command in a container, attaches to one or adds one.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CONNECT], resources: [pods/exec, pods/attach]}
      - {apiGroups: [""], apiVersions: ["*"], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  validations:
    - expression: |-
        false
      message: |-
        exec, attach and debug are turned off here; read the pod's logs, or ask an owner of the tenant
      reason: Forbidden
