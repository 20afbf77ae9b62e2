apiVersion: apps/v1
kind: Deployment
metadata:
  name: harvest
spec:
  selector:
    matchLabels:
      app: harvest
  template:
    metadata:
      labels:
        app: harvest
    spec:
      containers:
        - name: main
          image: arcdock
          command: [arcdock, serve, harvest]
          resources:
            requests: {cpu: 500m, memory: 256Mi}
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
              # Further secret settings, each under its variable's name, such as ARCDOCK_SOURCES.
              - secret:
                  name: harvest
                  optional: true
---
apiVersion: v1
kind: Service
metadata:
  name: harvest
spec:
  # Callers see each replica, and balance call by call.
  clusterIP: None
  selector:
    app: harvest
  ports:
    - name: grpc
      port: 50051
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: harvest
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: harvest
