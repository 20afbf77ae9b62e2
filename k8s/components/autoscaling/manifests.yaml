# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 4
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: AverageValue, averageValue: 400m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: harvest}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: harvest}
  minReplicas: 2
  maxReplicas: 4
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: AverageValue, averageValue: 600m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: ingest}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: ingest}
  minReplicas: 2
  maxReplicas: 4
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: AverageValue, averageValue: 600m}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: gitsync}
spec:
  scaleTargetRef: {name: gitsync}
  minReplicaCount: 2
  maxReplicaCount: 8
  triggers:
  - type: prometheus
    metadata: {serverAddress: 'http://prometheus-operated.monitoring:9090', query: 'sum(max by (rdi) (arcdock_syncs{state="PENDING"}))',
      threshold: '500'}
