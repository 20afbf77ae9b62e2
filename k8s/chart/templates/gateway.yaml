{{- $v := .Values }}
{{- $part := list . "gateway" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  {{ include "arcdock.replicas" $part }}
  selector: {matchLabels: {app: gateway}}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    {{- include "arcdock.pod" (include "arcdock.settings" . | append $part) | nindent 4 }}
      terminationGracePeriodSeconds: 65
      initContainers:
        - name: configure
          image: {{ include "arcdock.image" . }}
          command: [python, -m, arcdock.gateway.main, /run/envoy]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: ARCDOCK_GATEWAY_HOST, value: 0.0.0.0}
            - {name: ARCDOCK_GATEWAY_PORT, value: "8443"}
            - {name: ARCDOCK_GATEWAY_TLS_DIR, value: /etc/arcdock/gateway-tls}
            - {name: ARCDOCK_GATEWAY_CONNECTION_SECONDS, value: "20"}
            - {name: ARCDOCK_INGEST_ENDPOINTS, value: "ingest:50051"}
            - {name: ARCDOCK_HARVEST_ENDPOINTS, value: "harvest:50051"}
            - {name: ARCDOCK_GITSYNC_ENDPOINTS, value: "gitsync:50051"}
            {{- if $v.oidc.issuer }}
            - name: ARCDOCK_OIDC_CLIENT_SECRET
              valueFrom: {secretKeyRef: {{ toJson $v.secrets.oidc }}}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /run/envoy}
            - {name: gateway-tls, mountPath: /etc/arcdock/gateway-tls, readOnly: true}
            - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
            {{- if $v.privateCa }}
            - {name: private-ca, mountPath: /etc/arcdock/private-ca, readOnly: true}
            {{- end }}
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {cpu: "1", memory: 256Mi}
          {{- include "arcdock.confined" . | nindent 10 }}
      containers:
        - name: main
          image: {{ $v.gateway.image }}
          args:
            - --config-path
            - /run/envoy/envoy.json
            - --concurrency
            - "1"
            - --disable-hot-restart
            - --file-flush-interval-msec
            - "1000"
            - --log-level
            - warn
            - --log-format
            - '{"timestamp":"%Y-%m-%dT%T.%e%z","service":"gateway","level":"%l","event":"%j"}'
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 9090}
            {{- if include "arcdock.proxied" . }}
            - {name: proxied, containerPort: 8080}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /run/envoy}
            - {name: gateway-tls, mountPath: /etc/arcdock/gateway-tls, readOnly: true}
            - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
          readinessProbe:
            httpGet: {path: /ready, port: 8081}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /ready, port: 8081}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Envoy ends at once on SIGTERM. After this wait no new connection has come for a minute,
            # and each old one has been asked to leave (ARCDOCK_GATEWAY_CONNECTION_SECONDS).
            preStop:
              sleep: {seconds: 60}
          resources: {{ toJson $v.gateway.resources }}
          {{- include "arcdock.confined" . | nindent 10 }}
      volumes:
        - name: config
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        - name: gateway-tls
          projected:
            defaultMode: 0440
            sources:
              - secret:
                  name: {{ quote $v.secrets.gatewayTls.name }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              # ca.crt must be the clients' CA, and never the issuer of the gateway's own certificate.
              - secret:
                  name: {{ quote $v.secrets.clientCa.name }}
                  items: [{key: ca.crt, path: ca.crt}]
        - name: internal-tls
          secret: {secretName: {{ quote $v.secrets.internalTls.name }}, defaultMode: 0440}
        {{- with $v.privateCa }}
        - name: private-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
---
{{ include "arcdock.budget" "gateway" }}
