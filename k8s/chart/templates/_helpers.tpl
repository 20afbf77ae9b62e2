{{/* Not empty if a proxy ends TLS in front of the gateway. */}}
{{- define "arcdock.proxied" -}}
{{ if ne .Values.expose.type "LoadBalancer" }}true{{ end }}
{{- end }}

{{- define "arcdock.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The following take a list: the chart's context, and a part's name. */}}

{{/* One replica is the default, and an autoscaler's number must not be set back by each sync. */}}
{{- define "arcdock.replicas" -}}
{{- $values := (first .).Values }}
{{- $count := (get $values (last .)).replicas | int }}
{{- if and (gt $count 1) (not $values.autoscaling.enabled) }}replicas: {{ $count }}{{ end }}
{{- end }}

{{/* What every pod shares. The part's name may be followed by a text whose change restarts it. */}}
{{- define "arcdock.pod" -}}
{{- $values := (first .).Values }}
{{- $app := index . 1 }}
{{- $user := eq $app "couchdb" | ternary 5984 65532 -}}
metadata:
  labels:
    app: {{ $app }}
    app.kubernetes.io/part-of: arcdock
  {{- if gt (len .) 2 }}
  annotations:
    checksum/config: {{ last . | sha256sum | quote }}
  {{- end }}
spec:
  serviceAccountName: arcdock
  # Or a Service named arcdock would set ARCDOCK_PORT, and ours COUCHDB_PORT and NATS_PORT.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ $user }}
    runAsGroup: {{ $user }}
    fsGroup: {{ $user }}
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with $values.nodeSelector }}
  nodeSelector: {{ toJson . }}
  {{- end }}
  {{- with $values.tolerations }}
  tolerations: {{ toJson . }}
  {{- end }}
  {{- if $values.clustered }}
  affinity:
    podAntiAffinity:
      {{- if has $app (list "couchdb" "nats") }}
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: {{ $app }}}}
      {{- end }}
      preferredDuringSchedulingIgnoredDuringExecution:
        {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
        - weight: {{ $weight }}
          podAffinityTerm:
            topologyKey: {{ $key }}
            labelSelector: {matchLabels: {app: {{ $app }}}}
        {{- end }}
  {{- end }}
{{- end }}

{{- define "arcdock.claim" -}}
{{- $values := (first .).Values -}}
accessModes: [ReadWriteOnce]
{{- with $values.storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests: {storage: {{ (get $values (last .)).storage }}}
{{- end }}

{{/* With apiVersion and kind, which the API server adds and Argo CD would take for a difference. */}}
{{- define "arcdock.claimTemplates" -}}
volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: data
    spec: {{- include "arcdock.claim" . | nindent 6 }}
{{- end }}

{{- define "arcdock.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: {{ . }}}}
{{- end }}

{{- define "arcdock.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A projected volume's source that gives a secret's key as a setting's file. Takes both. */}}
{{- define "arcdock.secretSetting" -}}
secret: {{ dict "name" (first .).name "items" (list (dict "key" (first .).key "path" (last .))) | toJson }}
{{- end }}

{{/* Selects the pods of the listed parts. */}}
{{- define "arcdock.parts" -}}
{matchExpressions: [{key: app, operator: In, values: {{ toJson . }}}]}
{{- end }}

{{/* The variables of the gateway and all services, as a ConfigMap's data. */}}
{{- define "arcdock.settings" -}}
{{- $v := .Values }}
{{- $host := required "host is required" $v.host }}
{{- $all := dict
  "ARCDOCK_GITLAB_URL" (required "gitlab.url is required" $v.gitlab.url)
  "ARCDOCK_GITLAB_GROUP" (required "gitlab.group is required" $v.gitlab.group)
  "ARCDOCK_COUCHDB_URL" "http://couchdb:5984"
  "ARCDOCK_COUCHDB_USER" $v.couchdb.user
  "ARCDOCK_NATS_URLS" "nats://nats:4222"
  "ARCDOCK_INGEST_ADDRESS" "dns:///ingest:50051"
  "ARCDOCK_GITSYNC_ADDRESS" "dns:///gitsync:50051"
  "ARCDOCK_INTERNAL_TLS_DIR" "/etc/arcdock/internal-tls"
  "ARCDOCK_PROBE_PORT" 8081
  "ARCDOCK_METRICS_PORT" 9090
  "ARCDOCK_RDIS_FILE" (empty $v.rdis | ternary "" "/etc/arcdock/rdis/rdis.yaml")
  "ARCDOCK_SOURCES_FILE" (empty $v.sources | ternary "" "/etc/arcdock/sources/sources.yaml")
  "ARCDOCK_CATALOG_GIT_URL" $v.catalog.gitUrl
  "ARCDOCK_PUBLIC_URL" ($v.public.url | default (printf "https://%s" $host))
  "ARCDOCK_PUBLIC_EMAIL" $v.public.email
}}
{{- /* Long enough for every caller to learn the other replicas from DNS, which may cache for 30 s. */}}
{{- $_ := set $all "ARCDOCK_DRAIN_SECONDS" 40 }}
{{- /* The default would count the node's cores. */}}
{{- $_ = set $all "ARCDOCK_SYNC_WORKERS" 1 }}
{{- if not $v.couchdb.bundled }}
{{- $_ = required "couchdb.url is required for a CouchDB of your own" $v.couchdb.url | set $all "ARCDOCK_COUCHDB_URL" }}
{{- else if $v.couchdb.url }}
{{- fail "couchdb.url needs couchdb.bundled: false" }}
{{- end }}
{{- if not $v.nats.bundled }}
{{- $_ = join "," $v.nats.urls | required "nats.urls is required for a NATS of your own" | set $all "ARCDOCK_NATS_URLS" }}
{{- else if $v.nats.urls }}
{{- fail "nats.urls needs nats.bundled: false" }}
{{- else if $v.clustered }}
{{- $_ = set $all "ARCDOCK_NATS_REPLICAS" 3 }}
{{- end }}
{{- if include "arcdock.proxied" . }}
{{- $usual := eq $v.expose.type "Ingress" | ternary "ssl-client-cert" "x-forwarded-client-cert" }}
{{- $_ = set $all "ARCDOCK_PROXY_PORT" 8080 }}
{{- $_ = set $all "ARCDOCK_PROXY_HEADER" ($v.expose.proxy.header | default $usual) }}
{{- $_ = join "," $v.expose.proxy.addresses | required "expose.proxy.addresses is required" | set $all "ARCDOCK_TRUSTED_PROXIES" }}
{{- $_ = set $all "ARCDOCK_CLIENT_CA_FILE" "/etc/arcdock/client-ca/ca.crt" }}
{{- end }}
{{- if $v.oidc.issuer }}
{{- $_ = set $all "ARCDOCK_OIDC_ISSUER" $v.oidc.issuer }}
{{- $_ = required "oidc.clientId is required" $v.oidc.clientId | set $all "ARCDOCK_OIDC_CLIENT_ID" }}
{{- $_ = set $all "ARCDOCK_OIDC_GROUPS" $v.oidc.groups }}
{{- end }}
{{- range $name, $value := $v.settings }}
{{- $_ = set $all $name $value }}
{{- end }}
{{- range $name, $value := $all }}
{{- /* toJson also keeps a large number from being printed as 1e+06. */}}
{{- with kindIs "string" $value | ternary $value (toJson $value) }}
{{ $name }}: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/* The names of a store's pods. The nodes of a cluster must find each other to become ready. */}}
{{- define "arcdock.nodes" -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: {{ . }}}
{{- end }}
