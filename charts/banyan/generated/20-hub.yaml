# What the manager needs on the hub alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banyan:manager-hub
rules:
  - apiGroups: [banyan.dev]
    resources: [tenants, grants, spaces, clusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [banyan.dev]
    resources: [tenants/status, grants/status, spaces/status, clusters/status]
    verbs: [patch]
  # The hub registers itself.
  - apiGroups: [banyan.dev]
    resources: [clusters]
    verbs: [create]
  # A Space is deleted when its TTL runs out.
  - apiGroups: [banyan.dev]
    resources: [spaces]
    verbs: [delete]
  - apiGroups: [banyan.dev]
    resources: [namespaceindexes]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]

  # Budgets
  - apiGroups: [banyan.dev]
    resources: [escrows]
    verbs: [get, list, watch, create, update, delete]

  # Guardrails
  - apiGroups: [banyan.dev]
    resources: [guardrails]
    verbs: [get, list, watch]
  - apiGroups: [banyan.dev]
    resources: [guardrails/status]
    verbs: [patch]

  # SecurityContextConstraints
  # The manager stores the built-in ones, and never changes or deletes any.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [list, watch, create]

  # Isolation
  - apiGroups: [banyan.dev]
    resources: [namespacenetworks]
    verbs: [get, list, watch]
  - apiGroups: [banyan.dev]
    resources: [namespacenetworks/status]
    verbs: [patch]

  # AppClaims and shared objects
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
  name: banyan:manager-hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: banyan:manager-hub
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: banyan:manager
  namespace: banyan-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # The leader labels its own pod, which the Service selects.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: banyan:manager
  namespace: banyan-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: banyan:manager
subjects:
  - kind: ServiceAccount
    name: banyan-manager
    namespace: banyan-system
