# What ingest, harvest and gitsync share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    spec:
      # ARCDOCK_DRAIN_SECONDS, then up to 25 s for the calls that are running.
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
      containers:
        - name: main
          envFrom:
            - configMapRef:
                name: settings
          env:
            - {name: ARCDOCK_HOST, value: 0.0.0.0}
            - {name: ARCDOCK_WORK_DIR, value: /var/lib/arcdock}
            - {name: ARCDOCK_SECRETS_DIR, value: /etc/arcdock/secrets}
            - {name: TMPDIR, value: /var/lib/arcdock}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          volumeMounts:
            - {name: work, mountPath: /var/lib/arcdock}
            - {name: secrets, mountPath: /etc/arcdock/secrets, readOnly: true}
            - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
          startupProbe:
            grpc: {port: 8081}
            periodSeconds: 2
            failureThreshold: 60
          # Passes once the replica has built its index, and from then on.
          readinessProbe:
            grpc: {port: 8081, service: ready}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 8081}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {ephemeral-storage: 1Gi}
            limits: {ephemeral-storage: 12Gi}
      volumes:
        # The index, and up to 4 GiB of uploads on their way.
        - name: work
          emptyDir: {sizeLimit: 10Gi}
        - name: internal-tls
          secret: {secretName: internal-tls, defaultMode: 0440}
