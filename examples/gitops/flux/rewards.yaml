# The platform team keeps these, in a namespace of the hub that tenants cannot read: it holds the members' kubeconfigs.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: rewards
  namespace: gitops
spec:
  interval: 1m
  url: https://git.example.com/rewards/deploy.git
  ref: {branch: main}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rewards
  namespace: gitops
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rewards-home
  namespace: gitops
spec:
  serviceAccountName: rewards
  sourceRef: {kind: GitRepository, name: rewards}
  path: ./home
  interval: 10m
  prune: true
  wait: true
  timeout: 2m
  # Without these, Flux takes an object that has no status yet for ready.
  healthCheckExprs:
    - apiVersion: banyan.dev/v1alpha1
      kind: Space
      current: &ready >-
        status.conditions.exists(c, c.type == 'Ready' && c.observedGeneration == metadata.generation && (c.status == 'True' || c.reason == 'Expired'))
    - {apiVersion: banyan.dev/v1alpha1, kind: Grant, current: *ready}
    - {apiVersion: banyan.dev/v1alpha1, kind: Guardrail, current: *ready}
    - {apiVersion: banyan.dev/v1alpha1, kind: NamespaceNetwork, current: *ready}
    - {apiVersion: banyan.dev/v1alpha1, kind: Tenant, current: *ready}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rewards-east
  namespace: gitops
spec:
  dependsOn: [{name: rewards-home}]
  # Flux signs in to east with this kubeconfig, and there impersonates gitops/rewards.
  kubeConfig:
    secretRef: {name: east}
  serviceAccountName: rewards
  sourceRef: {kind: GitRepository, name: rewards}
  path: ./apps
  interval: 10m
  prune: true
  wait: true
  timeout: 5m
  healthCheckExprs:
    - apiVersion: platform.labhub.io/v1
      kind: AppClaim
      current: status.conditions.exists(c, c.type == 'Ready' && c.observedGeneration == metadata.generation && c.status == 'True')
    - apiVersion: route.openshift.io/v1
      kind: Route
      current: status.ingress.exists(i, i.conditions.exists(c, c.type == 'Admitted' && c.status == 'True'))
