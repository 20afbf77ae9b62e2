# For every pod. Each has one container, called main.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-workload
spec:
  template:
    spec:
      serviceAccountName: arcdock
      # Or a Service named arcdock would set ARCDOCK_PORT, and ours COUCHDB_PORT and NATS_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: main
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
