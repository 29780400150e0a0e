# The platform team keeps these. Whatever the project allows, Banyan bounds the account that it acts as.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: rewards
  namespace: argocd
spec:
  sourceRepos: [https://git.example.com/rewards/deploy.git]
  destinations:
    - {name: in-cluster, namespace: banyan-rewards}
    - {name: east, namespace: vouchers}
  destinationServiceAccounts:
    - {server: "*", namespace: "*", defaultServiceAccount: "gitops:rewards"}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: rewards-home
  namespace: argocd
spec:
  project: rewards
  source: {repoURL: https://git.example.com/rewards/deploy.git, targetRevision: main, path: home}
  destination: {name: in-cluster, namespace: banyan-rewards}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: rewards-east
  namespace: argocd
spec:
  project: rewards
  source: {repoURL: https://git.example.com/rewards/deploy.git, targetRevision: main, path: apps}
  destination: {name: east, namespace: vouchers}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # No CreateNamespace: the Space makes it. Until that is Ready a sync is refused, and tried again.
    syncOptions: [ServerSideApply=true]
    retry:
      limit: 10
      backoff: {duration: 5s, factor: 2, maxDuration: 1m}
