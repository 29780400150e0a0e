{{- /* Takes the root, a name and a Service's values. */}}
{{- define "banyan.leaderService" -}}
apiVersion: v1
kind: Service
metadata: {{- include "banyan.metadata" (list (first .) (index . 1) dict) | nindent 2 }}
  {{- with (last .).annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ (last .).type }}
  # The leader labels its pod once it holds the tree, which is sooner and surer than a probe.
  publishNotReadyAddresses: true
  selector: {{- include "banyan.selector" . | nindent 4 }}
    banyan.dev/leader: "true"
{{- end }}

{{- include "banyan.leaderService" (list . "banyan-webhook" .Values.webhook.service) }}
  ports:
    - {name: https, port: 443, targetPort: webhook}
    {{- if .Values.webhook.host }}
    - {name: members, port: 9443, targetPort: webhook}
    {{- end }}
{{- if .Values.console.enabled }}
---
{{ include "banyan.leaderService" (list . "banyan-console" .Values.console.service) }}
  ports:
    {{- if .Values.console.tlsSecret }}
    - {name: https, port: 443, targetPort: console}
    {{- else }}
    - {name: http, port: 80, targetPort: console}
    {{- end }}
{{- end }}
