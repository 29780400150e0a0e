# Rules of Capsule that no field of a Tenant can say. The output holds those that its Guardrails name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: imported-hostnames
  annotations:
    kubernetes.io/description: Every host of an Ingress or Route is in a list, or matches a pattern.
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [ingresses]}
      - {apiGroups: [route.openshift.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [routes]}
  variables:
    - name: faults
      expression: |-
        (request.resource.resource == "routes" ? [dyn(object.spec)] : dyn(object.spec).?rules.orValue([])).map(rule, string(rule.?host.orValue("")))
          .filter(host, host == "" || !(host in params.allowed || (params.pattern != "" && host.matches(params.pattern))))
  validations:
    - expression: size(variables.faults) == 0
      messageExpression: |-
        "the host '" + variables.faults[0] + "' is not among the tenant's; 'banyan describe' shows which are"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: imported-no-wildcard-hosts
  annotations:
    kubernetes.io/description: No Ingress or Route has a wildcard host.
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [ingresses]}
      - {apiGroups: [route.openshift.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [routes]}
  validations:
    - expression: |-
        dyn(object.spec).?wildcardPolicy.orValue("") != "Subdomain" && !dyn(object.spec).?rules.orValue([]).exists(rule, rule.?host.orValue("").startsWith("*"))
      message: the tenant may use no wildcard host; name each host
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: imported-registries
  annotations:
    kubernetes.io/description: Every image names a registry that is in a list, or matches a pattern.
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
  variables:
    - name: faults
      expression: |-
        [dyn(object), dyn(oldObject)].map(o, o != null, (o.spec.containers + o.spec.?initContainers.orValue([]) + o.spec.?ephemeralContainers.orValue([]))
          .map(c, string(c.?image.orValue("")))
          .filter(image, !image.contains("/") || !(image.split("/")[0] in params.allowed || image.split("/")[0].matches(params.pattern))))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "the tenant may not use the registry of " + variables.faults[0].join(", ") + "; 'banyan describe' shows which it may"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: imported-pull-policies
  annotations:
    kubernetes.io/description: Every container's imagePullPolicy is in a list.
spec:
  paramKind: {apiVersion: banyan.dev/v1alpha1, kind: GuardrailParams}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
  variables:
    - name: faults
      expression: |-
        [dyn(object), dyn(oldObject)].map(o, o != null, (o.spec.containers + o.spec.?initContainers.orValue([]) + o.spec.?ephemeralContainers.orValue([]))
          .filter(c, !(c.?imagePullPolicy.orValue("") in params.allowed)).map(c, string(c.name)))
  validations:
    - expression: |-
        variables.faults[0].all(fault, fault in variables.faults[?1].orValue([]))
      messageExpression: |-
        "the tenant may not use the imagePullPolicy of container " + variables.faults[0].join(", ") + "; 'banyan describe' shows which it may"
      reason: Forbidden
