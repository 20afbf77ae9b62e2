# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: couchdb-nodes}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [couchdb]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchLabels: {app: couchdb}
    ports:
    - {port: 4369}
    - {port: 9100}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nats-nodes}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [nats]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchLabels: {app: nats}
    ports:
    - {port: 6222}
