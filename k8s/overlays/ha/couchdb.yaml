apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: couchdb
spec:
  replicas: 3
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: couchdb}}
      containers:
        - name: main
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: COOKIE
              valueFrom:
                secretKeyRef: {name: couchdb, key: cookie}
            - {name: ERL_FLAGS, value: -name couchdb@$(POD_NAME).couchdb-nodes -setcookie $(COOKIE)}
          volumeMounts:
            - name: config
              mountPath: /opt/couchdb/etc/default.d/30-cluster.ini
              subPath: cluster.ini
