# Leaves out the bundled CouchDB. Set ARCDOCK_COUCHDB_URL in your overlay.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - network.yaml

patches:
  - target:
      name: couchdb|couchdb-nodes|to-couchdb
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata:
        name: any
