{{- $v := .Values }}
{{- if $v.couchdb.bundled }}
{{- $files := .Files.Glob ($v.clustered | ternary "files/*.ini" "files/couchdb.ini") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: couchdb
data: {{- $files.AsConfig | nindent 2 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: couchdb
spec:
  {{- if $v.clustered }}
  replicas: 3
  {{- end }}
  selector: {matchLabels: {app: couchdb}}
  serviceName: couchdb-nodes
  podManagementPolicy: Parallel
  {{- include "arcdock.claimTemplates" (list . "couchdb") | nindent 2 }}
  template:
    {{- include "arcdock.pod" (list . "couchdb" $files.AsConfig) | nindent 4 }}
      containers:
        - name: main
          image: {{ $v.couchdb.image }}
          env:
            {{- if $v.clustered }}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: COOKIE
              valueFrom: {secretKeyRef: {{ toJson $v.secrets.couchdbCookie }}}
            - {name: ERL_FLAGS, value: -name couchdb@$(POD_NAME).couchdb-nodes -setcookie $(COOKIE)}
            {{- end }}
            - {name: COUCHDB_USER, value: {{ quote $v.couchdb.user }}}
            - name: COUCHDB_PASSWORD
              valueFrom: {secretKeyRef: {{ toJson $v.secrets.couchdb }}}
            # Erlang would size its tables by the node's cores and its limit of open files.
            - {name: ERL_AFLAGS, value: +S 4 +Q 65536}
          ports:
            - {name: http, containerPort: 5984}
          volumeMounts:
            - {name: data, mountPath: /opt/couchdb/data}
            # The image's entry point writes the administrator here.
            - {name: local, mountPath: /opt/couchdb/etc/local.d}
            - {name: config, mountPath: /opt/couchdb/etc/default.d/20-arcdock.ini, subPath: couchdb.ini}
            {{- if $v.clustered }}
            - {name: config, mountPath: /opt/couchdb/etc/default.d/30-cluster.ini, subPath: cluster.ini}
            {{- end }}
          readinessProbe:
            httpGet: {path: /_up, port: 5984}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: 5984}
            failureThreshold: 12
          resources: {{ toJson $v.couchdb.resources }}
          {{- include "arcdock.confined" . | nindent 10 }}
      volumes:
        - name: local
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: config
          configMap: {name: couchdb}
---
apiVersion: v1
kind: Service
metadata:
  name: couchdb
spec:
  selector: {app: couchdb}
  ports:
    - {name: http, port: 5984}
---
{{ include "arcdock.nodes" "couchdb" }}
---
{{ include "arcdock.budget" "couchdb" }}
{{- end }}
