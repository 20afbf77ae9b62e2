apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcdock

resources:
  - namespace.yaml
  - certificates.yaml
  - network.yaml
  - gateway.yaml
  - services/ingest.yaml
  - services/harvest.yaml
  - services/gitsync.yaml
  - stores/couchdb.yaml
  - stores/nats.yaml

patches:
  - path: services/common.yaml
    target:
      kind: Deployment
      name: ingest|harvest|gitsync
  - path: restricted.yaml
    target:
      kind: Deployment|StatefulSet

configMapGenerator:
  - name: settings
    envs: [settings.env]
  - name: couchdb
    files: [stores/couchdb.ini]
  - name: nats
    files: [stores/nats.conf]

images:
  - name: arcdock
    newTag: 0.1.0
