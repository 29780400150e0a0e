# Both hold for payments and storefront, whose owners cannot lift them.
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata:
  name: replicas
  namespace: banyan-retail
spec:
  policy: max-replicas
  params: {maxReplicas: 50}
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata:
  name: pinned-images
  namespace: banyan-retail
spec:
  policy: no-latest-tag
  action: Warn
  clusters:
    matchLabels: {env: prod}
