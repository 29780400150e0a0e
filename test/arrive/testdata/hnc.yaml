apiVersion: v1
kind: Namespace
metadata: {name: mill}
---
apiVersion: v1
kind: Namespace
metadata: {name: mill-live}
---
apiVersion: v1
kind: Namespace
metadata:
  name: mill-trial
  annotations: {hnc.x-k8s.io/subnamespace-of: mill}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HNCConfiguration
metadata: {name: config}
spec:
  resources: [{resource: configmaps}, {resource: secrets}]
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: mill-live}
spec:
  parent: mill
  labels: [{key: example.com/stage, value: live}]
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: mill-trial, namespace: mill}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: all, namespace: mill}
spec:
  hard: {pods: "2"}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: all, namespace: mill-live}
spec:
  hard: {pods: "10"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: leads, namespace: mill}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{kind: Group, name: mill-leads}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: logs, namespace: mill}
rules: [{apiGroups: [""], resources: [pods/log], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: interns
  namespace: mill
  annotations: {propagate.hnc.x-k8s.io/treeSelect: "!mill-live"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: logs}
subjects: [{kind: Group, name: mill-interns}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: region, namespace: mill}
data: {REGION: north}
---
apiVersion: v1
kind: Secret
metadata: {name: licence, namespace: mill}
stringData: {key: not-for-printing}
