# What the manager needs on the hub to isolate tenants.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-network-hub
rules:
  - apiGroups: [banyan.dev]
    resources: [namespacenetworks]
    verbs: [get, list, watch]
  - apiGroups: [banyan.dev]
    resources: [namespacenetworks/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-network-hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-network-hub
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
