# Needs the Prometheus Operator, with Prometheus and any trace collector in the namespace monitoring.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scraping.yaml
  - alerts.yaml
