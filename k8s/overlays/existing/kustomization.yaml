# The small overlay, on a CouchDB and a NATS that someone else runs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcdock

resources:
  - ../../base

components:
  - ../../components/existing-couchdb
  - ../../components/existing-nats

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - ARCDOCK_COUCHDB_URL=https://couchdb.example.org:6984
      - ARCDOCK_COUCHDB_USER=arcdock
      - ARCDOCK_NATS_URLS=tls://nats.example.org:4222
