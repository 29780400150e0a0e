# kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-cm.patch.yaml
#
# Impersonation is for all of Argo CD: from then on every AppProject needs destinationServiceAccounts.
# Routes are judged by Argo CD's own check. Banyan's other kinds have no Ready condition.
data:
  application.sync.impersonation.enabled: "true"
  resource.customizations.health.banyan.dev_Tenant: &ready |
    -- Reasons that pass without anybody's help.
    local passing = {Progressing = true, Deleting = true, ParentMissing = true, TenantMissing = true}
    for _, ready in ipairs(obj.status and obj.status.conditions or {}) do
      if ready.type == "Ready" and ready.observedGeneration == obj.metadata.generation then
        -- A Grant that has ended is as it was asked to be.
        if ready.status == "True" or ready.reason == "Expired" then
          return {status = "Healthy", message = ready.message}
        end
        return {status = passing[ready.reason] and "Progressing" or "Degraded", message = ready.message}
      end
    end
    return {status = "Progressing", message = "Banyan has yet to report on it"}
  resource.customizations.health.banyan.dev_Cluster: *ready
  resource.customizations.health.banyan.dev_Grant: *ready
  resource.customizations.health.banyan.dev_Guardrail: *ready
  resource.customizations.health.banyan.dev_NamespaceNetwork: *ready
  resource.customizations.health.banyan.dev_SharedKind: *ready
  resource.customizations.health.banyan.dev_Space: *ready
  resource.customizations.health.platform.labhub.io_AppClaim: *ready
