# What the cluster east is given.
apiVersion: v1
kind: Namespace
metadata: {name: adopted, labels: {banyan.dev/tenant: data, banyan.dev/enforce: warn}}
---
apiVersion: v1
kind: Namespace
metadata: {name: outside, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: legacy, namespace: outside}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: by-hand, namespace: outside}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: team}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds, namespace: bench}
spec: {limits: [{type: Container, max: {memory: 1Gi}}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: normal}
value: 10
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: slow, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: example.com/disks
---
apiVersion: v1
kind: ConfigMap
metadata: {name: banned, namespace: outside}
data: {colour: red}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: pink-is-red}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector: {matchLabels: {colour: pink}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps, pods]}]
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{metadata: Object.metadata{labels: {"colour": "red"}}}'}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: pink-is-red}
spec: {policyName: pink-is-red}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: colours}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    objectSelector: {matchExpressions: [{key: colour, operator: Exists}]}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"], scope: Namespaced}]
  variables: [{name: colour, expression: object.metadata.labels.colour}]
  validations:
    - expression: variables.colour != params.data.colour || "vendors" in request.userInfo.groups
      messageExpression: '"no " + string(variables.colour) + " in " + namespaceObject.metadata.name'
    - expression: oldObject == null || variables.colour != "blue"
      message: nothing turns blue
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: colours}
spec: {policyName: colours, validationActions: [Deny], paramRef: {namespace: outside, name: banned, parameterNotFoundAction: Deny}}
