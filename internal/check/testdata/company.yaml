apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  budget: {requests.cpu: "10"}
  domains: [acme.example.com]
  allow: {registries: [registry.example.com], storageClasses: [fast], serviceTypes: [ClusterIP]}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: payments}
spec: {parent: acme}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata: {name: shop, namespace: banyan-payments}
spec: {}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: leads, namespace: banyan-payments}
spec: {role: owner, subjects: [{kind: User, name: lead}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: team, namespace: banyan-payments}
spec: {role: edit, subjects: [{kind: Group, name: team}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: legacy, namespace: banyan-payments}
spec: {role: "system:openshift:scc:anyuid", subjects: [{kind: ServiceAccount, namespace: shop, name: legacy}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata: {name: replicas, namespace: banyan-acme}
spec: {policy: max-replicas, params: {maxReplicas: 5}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: legacy, namespace: banyan-acme, labels: {banyan.dev/share: "true"}}
