# What budgets need in every cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-budget
rules:
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [get, list, watch, create, update, delete]
  # A loan goes straight into the limit that admission reads.
  - apiGroups: [""]
    resources: [resourcequotas/status]
    resourceNames: [banyan-budget]
    verbs: [update]
  # Controllers report there what a quota refused them.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # Clearing a refused ReplicaSet's failure makes it try again at once.
  - apiGroups: [apps]
    resources: [replicasets/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-budget
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-budget
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
