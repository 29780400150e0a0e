# The manager follows Guardrails, and reports on them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-guardrail
rules:
  - apiGroups: [banyan.dev]
    resources: [guardrails]
    verbs: [get, list, watch]
  - apiGroups: [banyan.dev]
    resources: [guardrails/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-guardrail
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-guardrail
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
