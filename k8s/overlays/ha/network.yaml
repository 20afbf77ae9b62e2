apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: couchdb-nodes
spec:
  podSelector: {matchLabels: {app: couchdb}}
  policyTypes: [Ingress]
  ingress:
    - from: [podSelector: {matchLabels: {app: couchdb}}]
      ports: [port: 4369, port: 9100]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats-nodes
spec:
  podSelector: {matchLabels: {app: nats}}
  policyTypes: [Ingress]
  ingress:
    - from: [podSelector: {matchLabels: {app: nats}}]
      ports: [port: 6222]
