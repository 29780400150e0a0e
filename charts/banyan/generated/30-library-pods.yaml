# The policies that a Guardrail can name out of the box. With no binding, they do nothing on the hub.
#
# These judge a pod, and the template of a workload that makes pods. The variables pods and faults have an entry for
# the new object and, on an update, one for the old: an update may keep a fault, but not add one.
# GuardrailParams is no served kind. A paramKind is what lets a policy read params, which each Guardrail fills in.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-latest-tag
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every image has a digest, or a tag other than latest.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
          .map(c, c.?image.orValue("")).filter(image, !image.contains("@") && (image.endsWith(":latest") || !image.matches(":[^/]+$"))))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "name a version other than latest for " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: require-image-digest
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every image is pinned by its digest.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
          .map(c, c.?image.orValue("")).filter(image, !image.matches("@[a-z0-9]+:[a-f0-9]{64,}$")))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "add a digest, as in name@sha256:..., to " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: require-requests
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every container, or its pod, requests CPU and memory.
    banyan.dev/params-schema: |
      properties:
        resources: {type: array, minItems: 1, items: {type: string}}
      additionalProperties: false
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, pods/resize]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([])).map(c,
          params.?resources.orValue(["cpu", "memory"]).map(r,
            !c.?resources.?requests[?r].hasValue() && !c.?resources.?limits[?r].hasValue()
            && !pod.?resources.?requests[?r].hasValue() && !pod.?resources.?limits[?r].hasValue(), r + " for " + c.name)).flatten())
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "set resources.requests of " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: require-limits
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every container, or its pod, has a memory limit.
    banyan.dev/params-schema: |
      properties:
        resources: {type: array, minItems: 1, items: {type: string}}
      additionalProperties: false
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, pods/resize]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([])).map(c,
          params.?resources.orValue(["memory"]).map(r,
            !c.?resources.?limits[?r].hasValue() && !pod.?resources.?limits[?r].hasValue(), r + " for " + c.name)).flatten())
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "set resources.limits of " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: require-probes
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every container that is meant to keep running has a readiness and a liveness probe.
    banyan.dev/params-schema: |
      properties:
        probes: {type: array, minItems: 1, items: {enum: [readinessProbe, livenessProbe, startupProbe]}}
      additionalProperties: false
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, pod.containers.map(c, pod.restartPolicy == "Always",
          params.?probes.orValue(["readinessProbe", "livenessProbe"]).map(probe, !(probe in dyn(c)), probe + " to " + c.name)).flatten())
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "add a " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: read-only-root-filesystem
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: No container writes to its image.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([]))
          .map(c, !c.?securityContext.?readOnlyRootFilesystem.orValue(false), c.name))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "set securityContext.readOnlyRootFilesystem to true for " + variables.faults[0].join(", ") + ", and mount an emptyDir where it writes"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-secrets-in-env
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Secrets reach a container as files, not as environment variables.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([])).map(c,
          c.?env.orValue([]).map(e, e.?valueFrom.?secretKeyRef.hasValue(), e.name + " of " + c.name)
          + c.?envFrom.orValue([]).map(e, has(e.secretRef), "envFrom of " + c.name)).flatten())
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "mount the Secret as a volume in place of " + variables.faults[0].join(", ")
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bounded-empty-dirs
  labels: {banyan.dev/library: "true"}
  annotations:
    kubernetes.io/description: Every emptyDir has a size limit.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pods
      expression: |-
        [object, oldObject].map(o, o != null, o.spec.?jobTemplate.spec.orValue(o.spec)).map(s, s.?template.spec.orValue(s))
    - name: faults
      expression: |-
        variables.pods.map(pod, pod.?volumes.orValue([]).map(v, has(v.emptyDir) && !has(v.emptyDir.sizeLimit), v.name))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "set emptyDir.sizeLimit for volume " + variables.faults[0].join(", ")
      reason: Forbidden
