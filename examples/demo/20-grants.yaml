apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: auditors
  namespace: banyan-acme
spec:
  role: view
  subjects:
    - {kind: Group, name: auditors}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: leads
  namespace: banyan-retail
spec:
  role: owner
  subjects:
    - {kind: Group, name: retail-leads}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: leads
  namespace: banyan-payments
spec:
  role: owner
  subjects:
    - {kind: Group, name: payments-leads}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: team
  namespace: banyan-payments
spec:
  role: edit
  subjects:
    - {kind: Group, name: payments-team}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: team
  namespace: banyan-storefront
spec:
  role: edit
  subjects:
    - {kind: Group, name: storefront-team}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: team
  namespace: banyan-data
spec:
  role: edit
  subjects:
    - {kind: Group, name: data-team}
