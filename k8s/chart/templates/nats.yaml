{{- $v := .Values }}
{{- if $v.nats.bundled }}
{{- $files := .Files.Glob ($v.clustered | ternary "files/*.conf" "files/nats.conf") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: nats
data: {{- $files.AsConfig | nindent 2 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  {{- if $v.clustered }}
  replicas: 3
  {{- end }}
  selector: {matchLabels: {app: nats}}
  serviceName: nats-nodes
  podManagementPolicy: Parallel
  {{- include "arcdock.claimTemplates" (list . "nats") | nindent 2 }}
  template:
    {{- include "arcdock.pod" (list . "nats" $files.AsConfig) | nindent 4 }}
      containers:
        - name: main
          image: {{ $v.nats.image }}
          args:
            - --config
            - /etc/nats/{{ $v.clustered | ternary "cluster" "nats" }}.conf
            - --name
            - $(POD_NAME)
            - --store_dir
            - /data
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: TOKEN
              valueFrom: {secretKeyRef: {{ toJson $v.secrets.nats }}}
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
          resources: {{ toJson $v.nats.resources }}
          {{- include "arcdock.confined" . | nindent 10 }}
      volumes:
        - name: config
          configMap: {name: nats}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app: nats}
  ports:
    - {name: client, port: 4222}
---
{{ include "arcdock.nodes" "nats" }}
---
{{ include "arcdock.budget" "nats" }}
{{- end }}
