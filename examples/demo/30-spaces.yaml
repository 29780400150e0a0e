apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: checkout
  namespace: banyan-payments
spec:
  # With no clusters, it is in every one that payments may use, now and later.
  deletionPolicy: Retain
  reserve: {requests.cpu: "4"}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: shop
  namespace: banyan-storefront
spec:
  clusters:
    matchLabels: {env: prod}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: notebooks
  namespace: banyan-data
spec:
  deletionPolicy: Delete
