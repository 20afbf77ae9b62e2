# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-existing-couchdb}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [ingest, harvest]
  policyTypes: [Egress]
  egress:
  - ports:
    - {port: 5984}
    - {port: 6984}
