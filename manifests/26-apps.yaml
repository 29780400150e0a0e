# What the manager needs on the hub for AppClaims and shared objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-apps-hub
rules:
  - apiGroups: [banyan.dev]
    resources: [apptiers, sharedkinds]
    verbs: [get, list, watch]
  - apiGroups: [banyan.dev]
    resources: [sharedkinds/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-apps-hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-apps-hub
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
