# The tenant's own settings. Its deployer applies them to the hub.
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: team
  namespace: banyan-rewards
spec:
  role: view
  subjects:
    - {kind: Group, name: rewards-team}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: vouchers
  namespace: banyan-rewards
spec:
  clusters:
    matchLabels: {banyan.dev/cluster: east}
  reserve: {requests.cpu: "2"}
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata:
  name: replicas
  namespace: banyan-rewards
spec:
  policy: max-replicas
  params: {maxReplicas: 5}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rewards
  namespace: banyan-rewards
  labels: {banyan.dev/share: "true"}
data:
  CURRENCY: EUR
