apiVersion: apps/v1
kind: Deployment
metadata:
  name: gitsync
spec:
  selector:
    matchLabels:
      app: gitsync
  template:
    metadata:
      labels:
        app: gitsync
    spec:
      containers:
        - name: main
          image: arcdock
          command: [arcdock, serve, gitsync]
          env:
            # The default would count the node's cores.
            - {name: ARCDOCK_SYNC_WORKERS, value: "1"}
          resources:
            requests: {cpu: 500m, memory: 320Mi}
            # Room for two conversions that reach ARCDOCK_CONVERSION_MEMORY_MB: such a crate must
            # fail by itself, before the kernel kills the container.
            limits: {cpu: "2", memory: 9Gi}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret:
                  name: nats
                  items: [{key: token, path: arcdock_nats_token}]
              - secret:
                  name: gitlab
                  items: [{key: token, path: arcdock_gitlab_token}]
---
apiVersion: v1
kind: Service
metadata:
  name: gitsync
spec:
  # Callers see each replica, and balance call by call.
  clusterIP: None
  selector:
    app: gitsync
  ports:
    - name: grpc
      port: 50051
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gitsync
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: gitsync
