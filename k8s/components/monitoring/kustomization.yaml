# Needs the Prometheus Operator, with Prometheus and any trace collector in the namespace monitoring.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scraping.yaml
  - alerts.yaml

patches:
  # kube-prometheus-stack selects only those that carry the name of its Helm release.
  - target: {kind: PodMonitor|PrometheusRule}
    patch: |
      apiVersion: v1
      kind: Any
      metadata:
        name: any
        labels: {release: kube-prometheus-stack}
