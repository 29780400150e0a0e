{{- if and .Values.console.enabled .Values.console.impersonation.enabled }}
{{ .Files.Get "generated/console/impersonation.yaml" }}
{{- end }}
