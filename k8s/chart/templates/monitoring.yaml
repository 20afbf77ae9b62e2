{{- with .Values.monitoring }}
{{- if .enabled }}
{{- $measured := include "arcdock.parts" (list "gateway" "ingest" "harvest" "gitsync") }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: arcdock
  labels: {{ toJson .labels }}
spec:
  selector: {{ $measured }}
  podTargetLabels: [app]
  podMetricsEndpoints:
    - {port: metrics, interval: 30s}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: arcdock
  labels: {{ toJson .labels }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: monitoring
spec:
  podSelector: {{ $measured }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote .namespace }}}}]
      ports: [port: 9090]
  egress:
    - to: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote .namespace }}}}]
      ports: [port: 4317]
{{- end }}
{{- end }}
