# Nothing passes, but what the policies below name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-all
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    # Within the namespace, each receiver's own policy decides.
    - to: [podSelector: {}]
    # No selector matches NodeLocal DNSCache: it runs on the node's network, at an address that
    # differs from cluster to cluster.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-gateway
spec:
  podSelector: {matchLabels: {app: gateway}}
  policyTypes: [Ingress]
  ingress:
    - ports: [port: 8443]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-ingest
spec:
  podSelector: {matchLabels: {app: ingest}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [gateway, harvest, gitsync]}]}
      ports: [port: 50051]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-harvest
spec:
  podSelector: {matchLabels: {app: harvest}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [gateway]}]}
      ports: [port: 50051]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-gitsync
spec:
  podSelector: {matchLabels: {app: gitsync}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [gateway, harvest]}]}
      ports: [port: 50051]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-couchdb
spec:
  podSelector: {matchLabels: {app: couchdb}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [ingest, harvest]}]}
      ports: [port: 5984]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-nats
spec:
  podSelector: {matchLabels: {app: nats}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [ingest, harvest, gitsync]}]}
      ports: [port: 4222]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-platform
spec:
  podSelector: {matchExpressions: [{key: app, operator: In, values: [ingest, harvest, gitsync]}]}
  policyTypes: [Ingress]
  ingress:
    # Other services of the platform. They need a certificate from the internal CA too.
    - from:
        - namespaceSelector: {matchLabels: {arcdock-client: "true"}}
      ports: [port: 50051]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-gitlab
spec:
  podSelector: {matchLabels: {app: gitsync}}
  policyTypes: [Egress]
  egress:
    - ports: [port: 443]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-websites
spec:
  podSelector: {matchLabels: {app: harvest}}
  policyTypes: [Egress]
  egress:
    # Sources, the catalogs' bucket, webhooks and mail. No page leads harvest into a private network.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [port: 80, port: 443, port: 465, port: 587]
