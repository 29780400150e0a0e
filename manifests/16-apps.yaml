# What the manager needs in every cluster for AppClaims and shared objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-sharing
rules:
  # It watches only originals and copies, by their labels.
  - apiGroups: [""]
    resources: [secrets, configmaps, serviceaccounts, limitranges]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: banyan:manager-sharing
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-sharing
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: banyan:manager-apps
  namespace: banyan-system
rules:
  # Claims are carried out under this name, which no policy exempts. The ClusterRole banyan:appclaims has its rights.
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [banyan-appclaims]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: banyan:manager-apps
  namespace: banyan-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: banyan:manager-apps
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
