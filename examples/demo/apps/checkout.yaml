apiVersion: platform.labhub.io/v1
kind: AppClaim
metadata:
  name: api
  namespace: checkout
spec:
  tier: silver
  replicas: 2
  maxReplicas: 4
  image: registry.example.com/payments/api:1.4.2
  port: 8080
  envFrom:
    # Shared from the home of acme.
    - configMapRef: {name: company}
  readinessProbe:
    httpGet: {path: /healthz, port: http}
  expose: {}
