# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [manifests.yaml]
patches:
- patch: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: nats}
    $patch: delete
- patch: |
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: to-nats}
    $patch: delete
- patch: |
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: nats}
    $patch: delete
- patch: |
    apiVersion: v1
    kind: Service
    metadata: {name: nats}
    $patch: delete
- patch: |
    apiVersion: v1
    kind: Service
    metadata: {name: nats-nodes}
    $patch: delete
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: nats}
    $patch: delete
