# Outlives the loss of any one node, given three or more.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcdock

resources:
  - ../../base
  - network.yaml

components:
  - ../../components/monitoring
  - ../../components/autoscaling

patches:
  - path: couchdb.yaml
  - path: nats.yaml
  - path: spread.yaml
    target:
      kind: Deployment|StatefulSet

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - ARCDOCK_NATS_REPLICAS=3
  - name: couchdb
    behavior: merge
    files: [cluster.ini]
  - name: nats
    behavior: merge
    files: [cluster.conf]
