# What SecurityContextConstraints need on the hub alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-hub-podsecurity
rules:
  # The manager stores the built-in ones, and never changes or deletes any.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-hub-podsecurity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-hub-podsecurity
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
