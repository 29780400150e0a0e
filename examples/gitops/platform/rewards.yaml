# What the platform team keeps for one tenant, and applies to the hub as a cluster-admin.
#
# The home is here because Flux checks every object by a dry run before it stores the Tenant that would make it.
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-rewards
  annotations:
    # The home goes when its Tenant does. Pruning it first would take the Grants and Spaces of a tenant that stays.
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
---
apiVersion: banyan.dev/v1alpha1
kind: Tenant
metadata:
  name: rewards
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  displayName: Rewards
  budget: {requests.cpu: "20", namespaces: "10"}
  allow:
    registries: [registry.example.com/rewards]
---
# Argo CD and Flux impersonate this account, so it need not exist. Its namespace, gitops, is the platform team's.
apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: deployer
  namespace: banyan-rewards
spec:
  role: owner
  subjects:
    - {kind: ServiceAccount, namespace: gitops, name: rewards, cluster: hub}
    - {kind: ServiceAccount, namespace: gitops, name: rewards, cluster: east}
