{{- if .Values.autoscaling.enabled }}
{{- range $app := list "gateway" "ingest" "harvest" }}
{{- $isGateway := eq $app "gateway" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $app }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: {{ $isGateway | ternary "Deployment" "StatefulSet" }}
    name: {{ $app }}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: {{ $isGateway | ternary "400m" "600m" }}}
---
{{- end }}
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
        serverAddress: {{ quote .Values.autoscaling.prometheus }}
        query: sum(max by (rdi) (arcdock_syncs{state="PENDING"}))
        threshold: "500"
{{- end }}
