# A canary release in the demo company: one request in ten goes to web-next.
#   kubectl --context east apply -f examples/route.yaml
#   kubectl --context east get routes -n checkout
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: web
  namespace: checkout
  annotations:
    haproxy.router.openshift.io/hsts_header: max-age=31536000
spec:
  to: {name: web, weight: 90}
  alternateBackends:
    - {name: web-next, weight: 10}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: checkout
spec:
  selector: {app: web, track: stable}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Service
metadata:
  name: web-next
  namespace: checkout
spec:
  selector: {app: web, track: next}
  ports: [{name: http, port: 80, targetPort: 8080}]
