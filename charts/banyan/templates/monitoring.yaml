{{- $labels := .Values.metrics.labels }}
{{- if .Values.metrics.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "banyan.metadata" (list . "banyan-manager" $labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "banyan.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if .Values.metrics.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "banyan.metadata" (list . "banyan" $labels) | nindent 2 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "banyan.metadata" (list . "banyan-dashboard" (merge (dict) $labels (dict "grafana_dashboard" "1"))) | nindent 2 }}
data:
  banyan.json: {{- .Files.Get "monitoring/dashboard.json" | toYaml | indent 2 }}
{{- end }}
