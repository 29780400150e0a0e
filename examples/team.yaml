# What retail-lead applies to the demo company to start a team:
#   kubectl --context retail-lead@hub create -f examples/team.yaml
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: loyalty
spec:
  parent: retail
  displayName: Loyalty
  budget: {requests.cpu: "20", namespaces: "10"}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: leads
  namespace: banyan-loyalty
spec:
  role: owner
  subjects:
    - {kind: Group, name: loyalty-leads}
---
# A pipeline makes preview namespaces in development clusters, and is admin of those alone.
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: previews
  namespace: banyan-loyalty
spec:
  role: provisioner
  subjects:
    - {kind: User, name: loyalty-pipeline}
  clusters:
    matchLabels: {env: dev}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: points
  namespace: banyan-loyalty
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata:
  name: points-trial
  namespace: banyan-loyalty
spec:
  clusters:
    matchLabels: {env: dev}
  ttl: 8h
