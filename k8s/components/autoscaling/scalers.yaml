apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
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
metadata:
  name: ingest
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ingest}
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
metadata:
  name: harvest
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: harvest}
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
metadata:
  name: gitsync
spec:
  scaleTargetRef: {name: gitsync}
  minReplicaCount: 2
  maxReplicaCount: 8
  triggers:
    # One replica for each 500 owed syncs. KEDA's JetStream scaler follows a single consumer, and
    # there are two for each RDI.
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        query: sum(max by (rdi) (arcdock_syncs{state="PENDING"}))
        threshold: "500"
