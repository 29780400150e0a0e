# The tenant's workloads. Its deployer applies them to east, once the Space is Ready.
apiVersion: platform.labhub.io/v1
kind: AppClaim
metadata:
  name: api
  namespace: vouchers
spec:
  tier: bronze
  replicas: 1
  maxReplicas: 3
  image: registry.example.com/rewards/api:2.1.0
  envFrom:
    - configMapRef: {name: rewards}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: vouchers
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example.com/rewards/web:2.1.0
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: vouchers
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
# With no host, one is generated, and kept however often this is applied.
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: web
  namespace: vouchers
spec:
  to: {name: web}
  port: {targetPort: http}
