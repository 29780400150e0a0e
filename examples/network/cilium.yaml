# For a platform admin to apply in a cluster that runs Cilium, where no ipBlock matches a node or Cilium's own gateway.
# It selects only pods that Banyan isolates, since any other pod that it selected would be closed to all else.
apiVersion: cilium.io/v2
kind: CiliumClusterwideNetworkPolicy
metadata:
  name: platform-reaches-tenants
specs:
  - endpointSelector:
      matchExpressions:
        - {key: io.cilium.k8s.namespace.labels.banyan.dev/tenant, operator: Exists}
        - {key: io.cilium.k8s.namespace.labels.banyan.dev/enforce, operator: NotIn, values: [warn]}
        - {key: io.cilium.k8s.namespace.labels.network.banyan.dev/global, operator: DoesNotExist}
        - {key: io.cilium.k8s.namespace.labels.network.banyan.dev/default-deny, operator: DoesNotExist}
    ingress:
      - fromEntities: [remote-node, kube-apiserver, ingress]
  - endpointSelector:
      matchLabels:
        io.cilium.k8s.namespace.labels.network.banyan.dev/default-deny: "true"
        network.banyan.dev/exposed: "true"
    ingress:
      - fromEntities: [remote-node, kube-apiserver, ingress]
