{{- /*
The project's manifests, which `go generate` copies here. CRDs are templates, because Helm never upgrades those in crds/.
Deleting a CRD deletes its objects, and Guardrails name the library's policies, so Helm and Argo CD are told to keep both.
The namespace is not the release's: it holds the members' credentials.
*/}}
{{- if ne .Release.Namespace "banyan-system" }}
  {{- fail (printf "Banyan runs in banyan-system, not in %s; pass --namespace banyan-system --create-namespace" .Release.Namespace) }}
{{- end }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- range $path, $_ := .Files.Glob "generated/*.yaml" }}
  {{- if or (not (contains "securitycontextconstraints" $path)) (include "banyan.writesSCCs" $) }}
    {{- range regexSplit "(?m)^---$" ($.Files.Get $path) -1 }}
      {{- $object := fromYaml . }}
      {{- if and $object (ne $object.kind "Namespace") }}
        {{- if has $object.kind (list "CustomResourceDefinition" "ValidatingAdmissionPolicy") }}
          {{- $_ := set $object.metadata "annotations" (merge (dict) $keep (default (dict) $object.metadata.annotations)) }}
        {{- end }}
---
{{ toYaml $object }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
