# What the hub is given. The cluster east is labelled env=prod.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: vendor}
priority: 5
allowHostNetwork: true
allowHostPorts: true
allowedCapabilities: [NET_ADMIN]
runAsUser: {type: MustRunAs, uid: 1001}
seLinuxContext: {type: RunAsAny}
volumes: [configMap, projected, emptyDir]
groups: [vendors]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: config-writer}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}]
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  domains: [acme.example.com]
  allow: {registries: [registry.example.com, docker.io/library], storageClasses: [fast, slow], serviceTypes: [ClusterIP, NodePort]}
  namespaceLabels: {example.com/company: acme}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: payments}
spec:
  parent: acme
  clusters: {matchLabels: {env: prod}}
  budget: {requests.cpu: "100"}
  domains: [pay.acme.example.com]
  allow: {registries: [registry.example.com/payments], storageClasses: [fast], priorityClasses: [normal]}
  nodes: {selector: {pool: payments}, tolerations: [{key: pool, value: payments, effect: NoSchedule}]}
  network: {isolation: Namespace}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: data}
spec: {parent: acme}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: labs}
spec: {}
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata: {name: full}
spec: {parent: acme, budget: {namespaces: "0"}}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: chief, namespace: banyan-acme}
spec: {role: owner, subjects: [{kind: User, name: chief}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: lead, namespace: banyan-payments}
spec: {role: owner, subjects: [{kind: User, name: lead}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: ci, namespace: banyan-data}
spec: {role: provisioner, subjects: [{kind: User, name: lead}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: team, namespace: banyan-acme}
spec: {role: edit, subjects: [{kind: Group, name: team}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: admins, namespace: banyan-labs}
spec: {role: admin, subjects: [{kind: Group, name: team}, {kind: User, name: chief}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: config, namespace: banyan-labs}
spec: {role: config-writer, subjects: [{kind: User, name: lead}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: legacy, namespace: banyan-acme}
spec:
  role: "system:openshift:scc:anyuid"
  subjects: [{kind: ServiceAccount, namespace: checkout, name: legacy, cluster: east}, {kind: ServiceAccount, namespace: lake, name: legacy}]
---
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata: {name: agents, namespace: banyan-labs}
spec: {role: "system:openshift:scc:privileged", subjects: [{kind: ServiceAccount, namespace: bench, name: legacy, cluster: east}, {kind: User, name: chief}]}
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata: {name: replicas, namespace: banyan-acme}
spec: {policy: max-replicas, params: {maxReplicas: 5}}
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata: {name: pinned, namespace: banyan-data}
spec: {policy: no-latest-tag, clusters: {matchLabels: {env: prod}}}
---
apiVersion: banyan.dev/v1alpha1
kind: Guardrail
metadata: {name: tls, namespace: banyan-payments}
spec: {policy: ingress-requires-tls, action: Warn}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata: {name: checkout, namespace: banyan-payments}
spec: {}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata: {name: lake, namespace: banyan-data}
spec: {containerDefaults: {limits: {memory: 256Mi}}}
---
apiVersion: banyan.dev/v1alpha1
kind: Space
metadata: {name: bench, namespace: banyan-labs}
spec: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: legacy, namespace: banyan-acme, labels: {banyan.dev/share: "true"}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: legacy, namespace: banyan-labs, labels: {banyan.dev/share: "true"}}
