# What budgets need on the hub.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-escrows
rules:
  - apiGroups: [banyan.dev]
    resources: [escrows]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-escrows
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-escrows
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
