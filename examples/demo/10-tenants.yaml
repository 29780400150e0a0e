# acme
# ├── data
# └── retail
#     ├── payments
#     └── storefront
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: acme
spec:
  displayName: Acme
  clusters:
    # Anywhere but the hub, which has no env label.
    matchExpressions:
      - {key: env, operator: In, values: [prod, dev]}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: retail
spec:
  parent: acme
  displayName: Retail
  namespaceLabels:
    example.com/cost-centre: "4711"
  budget: {requests.cpu: "100", requests.memory: 400Gi}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: payments
spec:
  parent: retail
  displayName: Payments
  budget: {requests.cpu: "40", pods: "200"}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: storefront
spec:
  parent: retail
  displayName: Storefront
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: data
spec:
  parent: acme
  displayName: Data
  clusters:
    matchLabels: {env: dev}
