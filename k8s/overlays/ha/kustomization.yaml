# Outlives the loss of any one node, given three or more.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcdock

resources:
  - ../../base

components:
  - ../../components/clustered
  - ../../components/monitoring
  - ../../components/autoscaling
