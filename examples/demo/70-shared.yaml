# Every namespace of the company gets a copy, in every cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: company
  namespace: banyan-acme
  labels:
    banyan.dev/share: "true"
data:
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector.monitoring:4317
