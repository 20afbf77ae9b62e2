apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  selector:
    matchLabels:
      app: gateway
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app: gateway
    spec:
      terminationGracePeriodSeconds: 65
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
      initContainers:
        - name: configure
          image: arcdock
          command: [python, -m, arcdock.gateway.main, /run/envoy]
          envFrom:
            - configMapRef:
                name: settings
          env:
            - {name: ARCDOCK_GATEWAY_HOST, value: 0.0.0.0}
            - {name: ARCDOCK_GATEWAY_PORT, value: "8443"}
            - {name: ARCDOCK_GATEWAY_TLS_DIR, value: /etc/arcdock/gateway-tls}
            - {name: ARCDOCK_GATEWAY_CONNECTION_SECONDS, value: "20"}
            - {name: ARCDOCK_INGEST_ENDPOINTS, value: "ingest:50051"}
            - {name: ARCDOCK_HARVEST_ENDPOINTS, value: "harvest:50051"}
            - {name: ARCDOCK_GITSYNC_ENDPOINTS, value: "gitsync:50051"}
          volumeMounts:
            - {name: config, mountPath: /run/envoy}
            - {name: gateway-tls, mountPath: /etc/arcdock/gateway-tls, readOnly: true}
            - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      containers:
        - name: main
          image: envoyproxy/envoy:distroless-v1.40.2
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
            # Envoy ends at SIGTERM. By then no new connection has come for a minute, and each old
            # one has been asked to leave after ARCDOCK_GATEWAY_CONNECTION_SECONDS.
            preStop:
              sleep: {seconds: 60}
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {cpu: "1", memory: 1Gi}
      volumes:
        - name: config
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        - name: gateway-tls
          projected:
            defaultMode: 0440
            sources:
              - secret:
                  name: gateway-tls
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              # The clients' CA, and never the issuer of the gateway's own certificate.
              - secret:
                  name: client-ca
                  items: [{key: ca.crt, path: ca.crt}]
        - name: internal-tls
          secret: {secretName: internal-tls, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  # TLS must reach the gateway unopened, since it checks the clients' certificates.
  type: LoadBalancer
  selector:
    app: gateway
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: gateway
