# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: gateway}
spec:
  dnsNames: [arcdock.example.org]
  issuerRef: {kind: ClusterIssuer, name: public}
  usages: [digital signature, server auth]
  secretName: gateway-tls
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: internal}
spec:
  commonName: arcdock.internal
  dnsNames: [arcdock.internal]
  usages: [digital signature, server auth, client auth]
  secretName: internal-tls
  duration: 720h
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {name: internal}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: internal-ca}
spec:
  isCA: true
  commonName: arcdock internal CA
  secretName: internal-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: self-signed}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  selector:
    matchLabels: {app: gateway}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: gateway, app.kubernetes.io/part-of: arcdock}
    spec:
      serviceAccountName: arcdock
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 65
      initContainers:
      - name: configure
        image: arcdock:0.1.0
        command: [python, -m, arcdock.gateway.main, /run/envoy]
        envFrom:
        - configMapRef: {name: settings}
        env:
        - {name: ARCDOCK_GATEWAY_HOST, value: 0.0.0.0}
        - {name: ARCDOCK_GATEWAY_PORT, value: '8443'}
        - {name: ARCDOCK_GATEWAY_TLS_DIR, value: /etc/arcdock/gateway-tls}
        - {name: ARCDOCK_GATEWAY_CONNECTION_SECONDS, value: '20'}
        - {name: ARCDOCK_INGEST_ENDPOINTS, value: 'ingest:50051'}
        - {name: ARCDOCK_HARVEST_ENDPOINTS, value: 'harvest:50051'}
        - {name: ARCDOCK_GITSYNC_ENDPOINTS, value: 'gitsync:50051'}
        volumeMounts:
        - {name: config, mountPath: /run/envoy}
        - {name: gateway-tls, mountPath: /etc/arcdock/gateway-tls, readOnly: true}
        - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
        resources:
          requests: {cpu: 200m, memory: 128Mi}
          limits: {cpu: '1', memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      containers:
      - name: main
        image: envoyproxy/envoy:distroless-v1.40.2
        args: [--config-path, /run/envoy/envoy.json, --concurrency, '1', --disable-hot-restart, --file-flush-interval-msec,
          '1000', --log-level, warn, --log-format, '{"timestamp":"%Y-%m-%dT%T.%e%z","service":"gateway","level":"%l","event":"%j"}']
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
          preStop:
            sleep: {seconds: 60}
        resources:
          limits: {cpu: '1', memory: 1Gi}
          requests: {cpu: 200m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      volumes:
      - name: config
        emptyDir: {medium: Memory, sizeLimit: 16Mi}
      - name: gateway-tls
        projected:
          defaultMode: 288
          sources:
          - secret:
              name: gateway-tls
              items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
          - secret:
              name: client-ca
              items:
              - {key: ca.crt, path: ca.crt}
      - name: internal-tls
        secret: {secretName: internal-tls, defaultMode: 288}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gitsync}
spec:
  selector:
    matchLabels: {app: gitsync}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: gitsync, app.kubernetes.io/part-of: arcdock}
    spec:
      serviceAccountName: arcdock
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 70
      containers:
      - name: main
        image: arcdock:0.1.0
        command: [arcdock, serve, gitsync]
        envFrom:
        - configMapRef: {name: settings}
        env:
        - {name: ARCDOCK_HOST, value: 0.0.0.0}
        - {name: ARCDOCK_WORK_DIR, value: /var/lib/arcdock}
        - {name: ARCDOCK_SECRETS_DIR, value: /etc/arcdock/secrets}
        - {name: TMPDIR, value: /var/lib/arcdock}
        ports:
        - {name: grpc, containerPort: 50051}
        - {name: metrics, containerPort: 9090}
        volumeMounts:
        - {name: data, mountPath: /var/lib/arcdock}
        - {name: secrets, mountPath: /etc/arcdock/secrets, readOnly: true}
        - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
        - {name: client-ca, mountPath: /etc/arcdock/client-ca, readOnly: true}
        - {name: rdis, mountPath: /etc/arcdock/rdis, readOnly: true}
        startupProbe:
          grpc: {port: 8081}
          periodSeconds: 2
          failureThreshold: 60
        readinessProbe:
          grpc: {port: 8081, service: ready}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          grpc: {port: 8081}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          limits: {cpu: '2', ephemeral-storage: 12Gi, memory: 9Gi}
          requests: {cpu: 500m, ephemeral-storage: 1Gi, memory: 320Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      volumes:
      - name: data
        emptyDir: {sizeLimit: 10Gi}
      - name: secrets
        projected:
          defaultMode: 288
          sources:
          - secret:
              items:
              - {key: token, path: arcdock_nats_token}
              name: nats
          - secret:
              items:
              - {key: token, path: arcdock_gitlab_token}
              name: gitlab
      - name: internal-tls
        secret: {secretName: internal-tls, defaultMode: 288}
      - name: client-ca
        secret:
          secretName: client-ca
          items:
          - {key: ca.crt, path: ca.crt}
      - name: rdis
        configMap: {name: rdis, optional: true}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: internal}
spec:
  ca: {secretName: internal-ca}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self-signed}
spec:
  selfSigned: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: arcdock}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: from-all}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: arcdock}
  policyTypes: [Egress]
  egress:
  - to:
    - podSelector:
        matchLabels: {app.kubernetes.io/part-of: arcdock}
  - ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: from-platform}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [ingest, harvest, gitsync]
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels: {arcdock-client: 'true'}
    ports:
    - {port: 50051}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-couchdb}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [couchdb]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: app
          operator: In
          values: [ingest, harvest]
    ports:
    - {port: 5984}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-gateway}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [gateway]
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {port: 8443}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-gitlab}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [gitsync]
  policyTypes: [Egress]
  egress:
  - ports:
    - {port: 443}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-gitsync}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [gitsync]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: app
          operator: In
          values: [gateway, ingest, harvest]
    ports:
    - {port: 50051}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-harvest}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [harvest]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: app
          operator: In
          values: [gateway]
    ports:
    - {port: 50051}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-ingest}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [ingest]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: app
          operator: In
          values: [gateway, harvest, gitsync]
    ports:
    - {port: 50051}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-nats}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [nats]
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: app
          operator: In
          values: [ingest, harvest, gitsync]
    ports:
    - {port: 4222}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-websites}
spec:
  podSelector:
    matchExpressions:
    - key: app
      operator: In
      values: [harvest]
  policyTypes: [Egress]
  egress:
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    ports:
    - {port: 80}
    - {port: 443}
    - {port: 465}
    - {port: 587}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: couchdb}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: couchdb}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: gateway}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gitsync}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: gitsync}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: harvest}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: harvest}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ingest}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: ingest}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: nats}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: nats}
---
apiVersion: v1
kind: Service
metadata: {name: couchdb}
spec:
  selector: {app: couchdb}
  ports:
  - {name: http, port: 5984}
---
apiVersion: v1
kind: Service
metadata: {name: couchdb-nodes}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: couchdb}
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  type: LoadBalancer
  selector: {app: gateway}
  ports:
  - {name: https, port: 443, targetPort: https}
---
apiVersion: v1
kind: Service
metadata: {name: gitsync}
spec:
  clusterIP: None
  selector: {app: gitsync}
  ports:
  - {name: grpc, port: 50051}
---
apiVersion: v1
kind: Service
metadata: {name: harvest}
spec:
  clusterIP: None
  selector: {app: harvest}
  ports:
  - {name: grpc, port: 50051}
---
apiVersion: v1
kind: Service
metadata: {name: ingest}
spec:
  clusterIP: None
  selector: {app: ingest}
  ports:
  - {name: grpc, port: 50051}
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  selector: {app: nats}
  ports:
  - {name: client, port: 4222}
---
apiVersion: v1
kind: Service
metadata: {name: nats-nodes}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: nats}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: arcdock}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: couchdb}
spec:
  selector:
    matchLabels: {app: couchdb}
  serviceName: couchdb-nodes
  podManagementPolicy: Parallel
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 50Gi}
  template:
    metadata:
      labels: {app: couchdb, app.kubernetes.io/part-of: arcdock}
    spec:
      serviceAccountName: arcdock
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 5984
        runAsGroup: 5984
        fsGroup: 5984
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: main
        image: couchdb:3.5.2
        env:
        - {name: COUCHDB_USER, value: arcdock}
        - name: COUCHDB_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: couchdb}
        - {name: ERL_AFLAGS, value: +S 4 +Q 65536}
        ports:
        - {name: http, containerPort: 5984}
        volumeMounts:
        - {name: data, mountPath: /opt/couchdb/data}
        - {name: local, mountPath: /opt/couchdb/etc/local.d}
        - {name: config, mountPath: /opt/couchdb/etc/default.d/20-arcdock.ini, subPath: couchdb.ini}
        readinessProbe:
          httpGet: {path: /_up, port: 5984}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          tcpSocket: {port: 5984}
          failureThreshold: 12
        resources:
          limits: {cpu: '4', memory: 2Gi}
          requests: {cpu: '1', memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      volumes:
      - name: local
        emptyDir: {medium: Memory, sizeLimit: 1Mi}
      - name: config
        configMap: {name: couchdb}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: harvest}
spec:
  selector:
    matchLabels: {app: harvest}
  serviceName: harvest
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 10Gi}
  template:
    metadata:
      labels: {app: harvest, app.kubernetes.io/part-of: arcdock}
    spec:
      serviceAccountName: arcdock
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 70
      containers:
      - name: main
        image: arcdock:0.1.0
        command: [arcdock, serve, harvest]
        envFrom:
        - configMapRef: {name: settings}
        env:
        - {name: ARCDOCK_HOST, value: 0.0.0.0}
        - {name: ARCDOCK_WORK_DIR, value: /var/lib/arcdock}
        - {name: ARCDOCK_SECRETS_DIR, value: /etc/arcdock/secrets}
        - {name: TMPDIR, value: /var/lib/arcdock}
        ports:
        - {name: grpc, containerPort: 50051}
        - {name: metrics, containerPort: 9090}
        volumeMounts:
        - {name: data, mountPath: /var/lib/arcdock}
        - {name: secrets, mountPath: /etc/arcdock/secrets, readOnly: true}
        - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
        - {name: client-ca, mountPath: /etc/arcdock/client-ca, readOnly: true}
        - {name: rdis, mountPath: /etc/arcdock/rdis, readOnly: true}
        - {name: sources, mountPath: /etc/arcdock/sources, readOnly: true}
        startupProbe:
          grpc: {port: 8081}
          periodSeconds: 2
          failureThreshold: 60
        readinessProbe:
          grpc: {port: 8081, service: ready}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          grpc: {port: 8081}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          limits: {cpu: '2', memory: 2Gi}
          requests: {cpu: 500m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      volumes:
      - name: secrets
        projected:
          defaultMode: 288
          sources:
          - secret:
              items:
              - {key: token, path: arcdock_nats_token}
              name: nats
          - secret:
              items:
              - {key: password, path: arcdock_couchdb_password}
              name: couchdb
          - secret: {name: harvest, optional: true}
      - name: internal-tls
        secret: {secretName: internal-tls, defaultMode: 288}
      - name: client-ca
        secret:
          secretName: client-ca
          items:
          - {key: ca.crt, path: ca.crt}
      - name: rdis
        configMap: {name: rdis, optional: true}
      - name: sources
        configMap: {name: sources, optional: true}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ingest}
spec:
  selector:
    matchLabels: {app: ingest}
  serviceName: ingest
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 30Gi}
  template:
    metadata:
      labels: {app: ingest, app.kubernetes.io/part-of: arcdock}
    spec:
      serviceAccountName: arcdock
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 70
      containers:
      - name: main
        image: arcdock:0.1.0
        command: [arcdock, serve, ingest]
        envFrom:
        - configMapRef: {name: settings}
        env:
        - {name: ARCDOCK_HOST, value: 0.0.0.0}
        - {name: ARCDOCK_WORK_DIR, value: /var/lib/arcdock}
        - {name: ARCDOCK_SECRETS_DIR, value: /etc/arcdock/secrets}
        - {name: TMPDIR, value: /var/lib/arcdock}
        ports:
        - {name: grpc, containerPort: 50051}
        - {name: metrics, containerPort: 9090}
        volumeMounts:
        - {name: data, mountPath: /var/lib/arcdock}
        - {name: secrets, mountPath: /etc/arcdock/secrets, readOnly: true}
        - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
        - {name: client-ca, mountPath: /etc/arcdock/client-ca, readOnly: true}
        - {name: rdis, mountPath: /etc/arcdock/rdis, readOnly: true}
        startupProbe:
          grpc: {port: 8081}
          periodSeconds: 2
          failureThreshold: 60
        readinessProbe:
          grpc: {port: 8081, service: ready}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          grpc: {port: 8081}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          limits: {cpu: '2', memory: 3Gi}
          requests: {cpu: 500m, memory: 192Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      volumes:
      - name: secrets
        projected:
          defaultMode: 288
          sources:
          - secret:
              items:
              - {key: token, path: arcdock_nats_token}
              name: nats
          - secret:
              items:
              - {key: password, path: arcdock_couchdb_password}
              name: couchdb
      - name: internal-tls
        secret: {secretName: internal-tls, defaultMode: 288}
      - name: client-ca
        secret:
          secretName: client-ca
          items:
          - {key: ca.crt, path: ca.crt}
      - name: rdis
        configMap: {name: rdis, optional: true}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nats}
spec:
  selector:
    matchLabels: {app: nats}
  serviceName: nats-nodes
  podManagementPolicy: Parallel
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 2Gi}
  template:
    metadata:
      labels: {app: nats, app.kubernetes.io/part-of: arcdock}
    spec:
      serviceAccountName: arcdock
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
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
            secretKeyRef: {key: token, name: nats}
        - {name: QUOTED_TOKEN, value: '''$(TOKEN)'''}
        - {name: GOMEMLIMIT, value: 900MiB}
        ports:
        - {name: client, containerPort: 4222}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {name: config, mountPath: /etc/nats, readOnly: true}
        readinessProbe:
          httpGet: {path: '/healthz?js-server-only=true', port: 8222}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          tcpSocket: {port: 8222}
          failureThreshold: 12
        resources:
          limits: {cpu: '1', memory: 1Gi}
          requests: {cpu: 50m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      volumes:
      - name: config
        configMap: {name: nats}
