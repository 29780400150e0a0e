image: {pullSecrets: [registry]}
leaseSeconds: 20
log: {verbosity: 1}
webhook:
  host: banyan.example.com
  service: {type: NodePort, annotations: {example.com/internal: "true"}}
metrics: {dashboard: true, allowFrom: [], labels: {release: prometheus}}
console:
  enabled: true
  url: https://console.example.com
  tlsSecret: console-tls
  tokenSignIn: true
  oidc: {issuerURL: "https://id.example.com", clientID: banyan, clientSecret: console-client, caConfigMap: issuer}
  impersonation: {enabled: true, usernameClaim: email, usernamePrefix: "oidc:", groupsClaim: groups, groupsPrefix: "oidc: #"}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
podLabels: {team: platform}
podAnnotations: {example.com/owner: platform}
env: [{name: GOMEMLIMIT, value: 1GiB}]
