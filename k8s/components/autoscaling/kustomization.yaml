# Needs the metrics server, KEDA, and the component monitoring.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scalers.yaml
