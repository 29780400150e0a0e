# The manager's identity in every cluster. `banyan join` applies this file to a member.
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
    verbs: [get, list, watch, create, update, delete]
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
  # Shared objects, Routes' certificates and authorities, and the mark that tells a hub which has lost its memory.
  - apiGroups: [""]
    resources: [secrets, configmaps, serviceaccounts]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, update, delete]
  # Nodes say which container runtime they run, and from which addresses gateways on the host network call.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]

  # Budgets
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

  # Routes
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [route.openshift.io]
    resources: [routes/status]
    verbs: [update]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, httproutes, tlsroutes, backendtlspolicies]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [grpcroutes]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [patch]
  # A Service that a gateway would take for another is served through a copy.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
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
