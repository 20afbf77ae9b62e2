apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  selector:
    matchLabels:
      app: nats
  serviceName: nats-nodes
  podManagementPolicy: Parallel
  template:
    metadata:
      labels:
        app: nats
    spec:
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: main
          image: nats:2.14.5-scratch
          args: [--config, /etc/nats/nats.conf, --name, $(POD_NAME), --store_dir, /data]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: TOKEN
              valueFrom:
                secretKeyRef: {name: nats, key: token}
            # NATS parses a variable's value, and would take a token such as 12e3 for a number.
            - {name: QUOTED_TOKEN, value: "'$(TOKEN)'"}
            - {name: GOMEMLIMIT, value: 900MiB}
          ports:
            - {name: client, containerPort: 4222}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/nats, readOnly: true}
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: 8222}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: 8222}
            failureThreshold: 12
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {cpu: "1", memory: 1Gi}
      volumes:
        - name: config
          configMap: {name: nats}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector:
    app: nats
  ports:
    - {name: client, port: 4222}
---
apiVersion: v1
kind: Service
metadata:
  name: nats-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: nats
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: nats
