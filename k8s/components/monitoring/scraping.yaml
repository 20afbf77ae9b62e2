apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: arcdock
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [gateway, ingest, harvest, gitsync]}]}
  podTargetLabels: [app]
  podMetricsEndpoints:
    - {port: metrics, interval: 30s}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: monitoring
spec:
  podSelector: {matchExpressions: [{key: app, operator: In, values: [gateway, ingest, harvest, gitsync]}]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
      ports: [port: 9090]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
      ports: [port: 4317]
