# What SecurityContextConstraints need in every cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-podsecurity
rules:
  # Nodes say which container runtime they run.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-podsecurity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-podsecurity
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
