apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: couchdb
spec:
  selector:
    matchLabels:
      app: couchdb
  serviceName: couchdb-nodes
  podManagementPolicy: Parallel
  template:
    metadata:
      labels:
        app: couchdb
    spec:
      securityContext:
        runAsUser: 5984
        runAsGroup: 5984
        fsGroup: 5984
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: main
          image: couchdb:3.5.2
          env:
            - {name: COUCHDB_USER, value: arcdock}
            - name: COUCHDB_PASSWORD
              valueFrom:
                secretKeyRef: {name: couchdb, key: password}
            # Erlang would size its tables by the node's cores and its limit of open files.
            - {name: ERL_AFLAGS, value: +S 4 +Q 65536}
          ports:
            - {name: http, containerPort: 5984}
          volumeMounts:
            - {name: data, mountPath: /opt/couchdb/data}
            # The image's entry point writes the administrator here.
            - {name: local, mountPath: /opt/couchdb/etc/local.d}
            - name: config
              mountPath: /opt/couchdb/etc/default.d/20-arcdock.ini
              subPath: couchdb.ini
          readinessProbe:
            httpGet: {path: /_up, port: 5984}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: 5984}
            failureThreshold: 12
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {cpu: "4", memory: 2Gi}
      volumes:
        - name: local
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: config
          configMap: {name: couchdb}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: couchdb
spec:
  selector:
    app: couchdb
  ports:
    - {name: http, port: 5984}
---
apiVersion: v1
kind: Service
metadata:
  name: couchdb-nodes
spec:
  clusterIP: None
  # The nodes of a cluster must find each other to become ready.
  publishNotReadyAddresses: true
  selector:
    app: couchdb
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: couchdb
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: couchdb
