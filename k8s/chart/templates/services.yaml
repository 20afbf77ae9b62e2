{{- $v := .Values }}
{{- range $app := list "ingest" "harvest" "gitsync" }}
{{- $part := list $ $app }}
{{- $indexed := ne $app "gitsync" }}
---
apiVersion: apps/v1
kind: {{ $indexed | ternary "StatefulSet" "Deployment" }}
metadata:
  name: {{ $app }}
spec:
  {{ include "arcdock.replicas" $part }}
  selector: {matchLabels: {app: {{ $app }}}}
  {{- if $indexed }}
  serviceName: {{ $app }}
  podManagementPolicy: Parallel
  # An index that no replica follows would keep what is erased later. It can always be built anew.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  {{- include "arcdock.claimTemplates" $part | nindent 2 }}
  {{- else }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  {{- end }}
  template:
    {{- include "arcdock.pod" (include "arcdock.settings" $ | append $part) | nindent 4 }}
      # ARCDOCK_DRAIN_SECONDS, then up to 25 s for the calls that are running.
      terminationGracePeriodSeconds: 70
      containers:
        - name: main
          image: {{ include "arcdock.image" $ }}
          command: [arcdock, serve, {{ $app }}]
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
          # Whole folders: the kubelet never updates a file that is mounted alone.
          volumeMounts:
            - {name: data, mountPath: /var/lib/arcdock}
            - {name: secrets, mountPath: /etc/arcdock/secrets, readOnly: true}
            - {name: internal-tls, mountPath: /etc/arcdock/internal-tls, readOnly: true}
            - {name: client-ca, mountPath: /etc/arcdock/client-ca, readOnly: true}
            - {name: rdis, mountPath: /etc/arcdock/rdis, readOnly: true}
            {{- if eq $app "harvest" }}
            - {name: sources, mountPath: /etc/arcdock/sources, readOnly: true}
            {{- end }}
            {{- if $v.privateCa }}
            - {name: private-ca, mountPath: /etc/arcdock/private-ca, readOnly: true}
            {{- end }}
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
          resources: {{ (get $v $app).resources | toJson }}
          {{- include "arcdock.confined" . | nindent 10 }}
      volumes:
        {{- if not $indexed }}
        - name: data
          emptyDir: {sizeLimit: 10Gi}
        {{- end }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - {{ include "arcdock.secretSetting" (list $v.secrets.nats "arcdock_nats_token") }}
              {{- if $indexed }}
              - {{ include "arcdock.secretSetting" (list $v.secrets.couchdb "arcdock_couchdb_password") }}
              {{- else }}
              - {{ include "arcdock.secretSetting" (list $v.secrets.gitlab "arcdock_gitlab_token") }}
              {{- end }}
              {{- if eq $app "harvest" }}
              {{- if $v.catalog.gitUrl }}
              - {{ include "arcdock.secretSetting" (list $v.secrets.catalog "arcdock_catalog_git_token") }}
              {{- end }}
              - secret: {name: {{ quote $v.secrets.harvest.name }}, optional: true}
              {{- end }}
        - name: internal-tls
          secret: {secretName: {{ quote $v.secrets.internalTls.name }}, defaultMode: 0440}
        - name: client-ca
          secret:
            secretName: {{ quote $v.secrets.clientCa.name }}
            items: [{key: ca.crt, path: ca.crt}]
        - name: rdis
          configMap: {name: rdis, optional: true}
        {{- if eq $app "harvest" }}
        - name: sources
          configMap: {name: sources, optional: true}
        {{- end }}
        {{- with $v.privateCa }}
        - name: private-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $app }}
spec:
  # Callers see each replica, and balance call by call.
  clusterIP: None
  selector: {app: {{ $app }}}
  ports:
    - {name: grpc, port: 50051}
---
{{ include "arcdock.budget" $app }}
{{- end }}
