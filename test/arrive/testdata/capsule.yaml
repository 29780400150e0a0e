apiVersion: v1
kind: Namespace
metadata:
  name: kiln-live
  ownerReferences: [{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, name: kiln, uid: replaced-by-the-test}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: kiln-fast, labels: {for: kiln}}
provisioner: example.com/disks
---
apiVersion: capsule.clastix.io/v1beta2
kind: TenantOwner
metadata: {name: kiln-leads, labels: {projectcapsule.dev/tenant: kiln}}
spec: {kind: Group, name: kiln-leads}
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: kiln
spec:
  owners:
    - {kind: User, name: kiln-auditor, clusterRoles: [view]}
    - {kind: ServiceAccount, name: "system:serviceaccount:ci:kiln"}
  additionalRoleBindings:
    - clusterRoleName: edit
      subjects: [{kind: Group, name: kiln-team, apiGroup: rbac.authorization.k8s.io}]
  namespaceOptions:
    quota: 2
    additionalMetadata:
      labels: {example.com/cost-centre: "12"}
  nodeSelector: {pool: kiln}
  containerRegistries: {allowed: [registry.example.com]}
  imagePullPolicies: [IfNotPresent]
  storageClasses:
    matchLabels: {for: kiln}
  priorityClasses: {allowed: []}
  serviceOptions:
    allowedServices: {nodePort: false}
  ingressOptions:
    allowedHostnames: {allowed: [kiln.example.com], allowedRegex: '^[a-z*]+\.apps\.example\.com$'}
  resourceQuotas:
    items: [{hard: {pods: "2"}}]
  limitRanges:
    items:
      - limits: [{type: Container, max: {memory: 1Gi}}]
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: loom
spec:
  owners: [{kind: Group, name: loom-leads}]
  containerRegistries: {allowedRegex: '^mirror-\d\.example\.com$'}
  resourceQuotas:
    scope: Namespace
    items: [{hard: {services: "1"}}]
  networkPolicies:
    items:
      - podSelector: {}
        policyTypes: [Ingress, Egress]
        ingress:
          - from:
              - namespaceSelector: {matchLabels: {capsule.clastix.io/tenant: loom}}
              - namespaceSelector: {matchLabels: {capsule.clastix.io/tenant: kiln}}
        egress:
          - to: [{ipBlock: {cidr: 192.0.2.0/24}}]
