# docs/install.md explains these, and values.schema.json checks them.

image:
  # Required: where you pushed the image, and its tag or digest.
  repository: ""
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One replica leads and the others wait.
replicas: 2
# How long a leader that is lost with its node keeps another from taking over.
leaseSeconds: 15

# Charts that find these APIs take the cluster for OpenShift. Off, Banyan adds them to no cluster.
openshift:
  routes: true
  securityContextConstraints: true
  # Says that the CRD of SCCs which the hub already has is Banyan's, where Helm cannot tell.
  ownsSCCDefinition: false

log:
  json: true
  # From 1, every write.
  verbosity: 0

webhook:
  # The name or IP at which members' API servers reach port 9443 of the Service, to borrow from budgets on the spot.
  host: ""
  service:
    type: ClusterIP
    annotations: {}

metrics:
  # NetworkPolicy peers that may scrape. Metrics name every tenant, so by default no tenant may.
  allowFrom:
    - namespaceSelector:
        matchExpressions: [{key: banyan.dev/tenant, operator: DoesNotExist}]
  # A PodMonitor and a PrometheusRule, for the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap, for Grafana's sidecar.
  dashboard: false
  # Labels by which those programs select the three.
  labels: {}

console:
  enabled: false
  # The address in people's browsers. Without one, the console answers only through kubectl port-forward.
  url: ""
  # A TLS Secret in banyan-system. Without one, the console speaks plain HTTP.
  tlsSecret: ""
  tokenSignIn: false
  sessionLifetime: 8h
  oidc:
    issuerURL: ""
    clientID: ""
    scopes: [openid, email, profile]
    # A Secret in banyan-system with the key client-secret. A public client needs none.
    clientSecret: ""
    # A ConfigMap in banyan-system with the issuer's authority in ca.crt.
    caConfigMap: ""
  # For API servers that cannot trust the issuer. It gives the manager the right to impersonate anyone.
  impersonation:
    enabled: false
    usernameClaim: ""
    usernamePrefix: ""
    groupsClaim: ""
    groupsPrefix: ""
  service:
    type: ClusterIP
    annotations: {}

# There is no memory limit, because memory grows with the fleet.
resources:
  requests: {cpu: 100m, memory: 256Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
env: []
