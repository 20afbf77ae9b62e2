# One replica of everything. Needs only cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcdock

resources:
  - ../../base
