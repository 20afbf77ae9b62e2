apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
spec:
  selector:
    matchLabels:
      app: ingest
  template:
    metadata:
      labels:
        app: ingest
    spec:
      containers:
        - name: main
          image: arcdock
          command: [arcdock, serve, ingest]
          resources:
            requests: {cpu: 500m, memory: 192Mi}
            limits: {cpu: "2", memory: 2Gi}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret:
                  name: nats
                  items: [{key: token, path: arcdock_nats_token}]
              - secret:
                  name: couchdb
                  items: [{key: password, path: arcdock_couchdb_password}]
---
apiVersion: v1
kind: Service
metadata:
  name: ingest
spec:
  # Callers see each replica, and balance call by call.
  clusterIP: None
  selector:
    app: ingest
  ports:
    - name: grpc
      port: 50051
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ingest
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: ingest
