# A tree to check manifests against: banyan check -f examples/check
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: payments
spec:
  allow:
    registries: [registry.example.com]
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: checkout
  namespace: banyan-payments
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata:
  name: replicas
  namespace: banyan-payments
spec:
  policy: max-replicas
  params: {maxReplicas: 5}
