# The first would be admitted, and the second refused three times over.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: checkout
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      securityContext:
        runAsUser: 1001
      containers:
        - name: api
          image: registry.example.com/api:1.4.2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
  namespace: checkout
spec:
  replicas: 8
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
        - name: cache
          image: redis:8
          securityContext:
            runAsUser: 0
