# Only the API pods of payments reach the database in checkout.
# Apply the first object on the hub, and the second in each cluster that has the namespace.
apiVersion: banyan.dev/v1alpha1
kind: NamespaceNetwork
metadata:
  name: checkout
  namespace: banyan-payments
spec:
  defaultDeny: true
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: database
  namespace: checkout
spec:
  podSelector:
    matchLabels: {app: database}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {banyan.dev/tenant: payments}
          podSelector:
            matchLabels: {app: api}
      ports:
        - port: 5432
