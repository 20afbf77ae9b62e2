{{- $v := .Values }}
{{- if $v.backup.enabled }}
{{- $inside := and (include "arcdock.proxied" .) (not $v.backup.url) }}
{{- if not $v.backup.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: backups
  # The backups must outlive the release.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec: {{- include "arcdock.claim" (list . "backup") | nindent 2 }}
---
{{- end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: {{ quote $v.backup.schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # A job that hangs would otherwise forbid every later one.
      activeDeadlineSeconds: 43200
      template:
        {{- include "arcdock.pod" (list . "backup") | nindent 8 }}
          restartPolicy: Never
          containers:
            - name: main
              image: {{ include "arcdock.image" . }}
              command: [sh, -c, {{ .Files.Get "files/backup.sh" | quote }}]
              env:
                - {name: FOLDER, value: /backups}
                - {name: TMPDIR, value: /backups/unfinished}
                - {name: KEEP, value: {{ quote $v.backup.keep }}}
                - name: URL
                  value: {{ $v.backup.url | default (printf "https://%s" (empty $inside | ternary $v.host "gateway")) | quote }}
                - {name: ARCDOCK_CERT, value: /etc/arcdock/operator/tls.crt}
                - {name: ARCDOCK_KEY, value: /etc/arcdock/operator/tls.key}
                {{- with $v.backup.cacert | default (empty $inside | ternary "" "/etc/arcdock/operator/ca.crt") }}
                - {name: ARCDOCK_CACERT, value: {{ quote . }}}
                {{- end }}
              volumeMounts:
                - {name: backups, mountPath: /backups}
                - {name: operator, mountPath: /etc/arcdock/operator, readOnly: true}
                {{- if $v.privateCa }}
                - {name: private-ca, mountPath: /etc/arcdock/private-ca, readOnly: true}
                {{- end }}
              resources: {{ toJson $v.backup.resources }}
              {{- include "arcdock.confined" . | nindent 14 }}
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: {{ $v.backup.existingClaim | default "backups" | quote }}}
            - name: operator
              projected:
                defaultMode: 0440
                sources:
                  - secret:
                      name: {{ quote $v.secrets.backup.name }}
                      items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
                  {{- if $inside }}
                  - secret:
                      name: {{ quote $v.secrets.gatewayTls.name }}
                      items: [{key: ca.crt, path: ca.crt}]
                  {{- end }}
            {{- with $v.privateCa }}
            - name: private-ca
              configMap: {name: {{ quote . }}}
            {{- end }}
{{- end }}
