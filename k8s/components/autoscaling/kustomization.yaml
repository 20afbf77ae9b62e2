# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [manifests.yaml]
