# The manager's identity in every cluster. `banyan join` applies the files numbered 10 to 19 to a member.
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: banyan-manager
  namespace: banyan-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager
rules:
  # Banyan's admission policies let by whoever has this verb, as every cluster-admin does.
  - apiGroups: [banyan.dev]
    resources: [clusters]
    verbs: [administer]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch, delete]
  # A Grant may name any role, so the manager binds and copies roles that it does not hold.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [get, list, watch, create, update, delete, bind, escalate]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, clusterrolebindings]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - mutatingadmissionpolicies
      - mutatingadmissionpolicybindings
      - validatingwebhookconfigurations
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch, create, patch]
  # On leaving, the manager revokes the token that `banyan join` made.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [banyan-manager-token]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
