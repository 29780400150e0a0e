{{/* Names are fixed: Banyan's policies know the manager by its own, and a hub has one. */}}

{{- define "banyan.selector" -}}
app.kubernetes.io/name: banyan
app.kubernetes.io/component: manager
{{- end }}

{{- define "banyan.labels" -}}
{{ include "banyan.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root, a name and further labels. */}}
{{- define "banyan.metadata" -}}
name: {{ index . 1 }}
namespace: banyan-system
labels: {{- merge (include "banyan.labels" (first .) | fromYaml) (index . 2) | toYaml | nindent 2 }}
{{- end }}

{{- define "banyan.image" -}}
{{- if not (and .repository (or .tag .digest)) }}
  {{- fail "set image.repository, and image.tag or image.digest; docs/install.md says how to build the image" }}
{{- end }}
{{- .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}

{{/* Not empty if the CRD of SCCs is to be written: where the hub lacks the API, or has it from this release. */}}
{{- define "banyan.writesSCCs" -}}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "securitycontextconstraints.security.openshift.io" }}
{{- $served := or $live (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- $ours := or .Values.openshift.ownsSCCDefinition (eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live) .Release.Name) }}
{{- if and .Values.openshift.securityContextConstraints (or $ours (not $served)) }}true{{ end }}
{{- end }}

{{/* The manager's flags, as a map. One whose value is empty, false or 0 is left out. */}}
{{- define "banyan.flags" -}}
pod: $(POD_NAME)
lease-duration: {{ .Values.leaseSeconds }}s
webhook-address: ":9443"
webhook-service: banyan-webhook
webhook-host: {{ .Values.webhook.host | quote }}
metrics-address: ":8080"
health-address: ":8081"
no-route-api: {{ not .Values.openshift.routes }}
no-scc-api: {{ not .Values.openshift.securityContextConstraints }}
log-json: {{ .Values.log.json }}
verbosity: {{ .Values.log.verbosity }}
{{- with .Values.console }}
{{- if .enabled }}
console-address: ":8443"
console-url: {{ .url | quote }}
console-token-sign-in: {{ .tokenSignIn }}
console-session-lifetime: {{ .sessionLifetime }}
{{- if .tlsSecret }}
console-tls-cert-file: /etc/banyan/console/tls.crt
console-tls-key-file: /etc/banyan/console/tls.key
{{- end }}
{{- if .oidc.issuerURL }}
console-oidc-issuer-url: {{ .oidc.issuerURL | quote }}
console-oidc-client-id: {{ required "console.oidc.issuerURL needs console.oidc.clientID" .oidc.clientID | quote }}
console-oidc-scopes: {{ join "," .oidc.scopes | quote }}
{{- $_ := required "console.oidc.issuerURL needs console.url, to which the issuer sends people back" .url }}
{{- if .oidc.clientSecret }}
console-oidc-client-secret-file: /etc/banyan/console/client-secret
{{- end }}
{{- if .oidc.caConfigMap }}
console-oidc-ca-file: /etc/banyan/console/issuer-ca.crt
{{- end }}
{{- end }}
{{- if .impersonation.enabled }}
{{- $_ := required "console.impersonation needs console.oidc.issuerURL" .oidc.issuerURL }}
console-impersonate: true
console-oidc-username-claim: {{ .impersonation.usernameClaim | quote }}
console-oidc-username-prefix: {{ .impersonation.usernamePrefix | quote }}
console-oidc-groups-claim: {{ .impersonation.groupsClaim | quote }}
console-oidc-groups-prefix: {{ .impersonation.groupsPrefix | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
