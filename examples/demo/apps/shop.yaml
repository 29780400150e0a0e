apiVersion: platform.labhub.io/v1
kind: AppClaim
metadata:
  name: web
  namespace: shop
spec:
  tier: bronze
  replicas: 1
  maxReplicas: 3
  image: registry.example.com/storefront/web:2.0.1
  port: 3000
  env:
    - {name: CURRENCY, value: EUR}
  expose: {}
