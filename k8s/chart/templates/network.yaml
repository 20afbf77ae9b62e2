{{/* Takes a list: the policy's name, the parts that it covers, Ingress or Egress. Its rules follow. */}}
{{- define "arcdock.policy" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ first . }}
spec:
  podSelector: {{ include "arcdock.parts" (index . 1) }}
  policyTypes: [{{ last . }}]
  {{ last . | lower }}:
{{- end }}
{{- $v := .Values }}
{{- $services := list "ingest" "harvest" "gitsync" }}
{{- $callers := dict
  "ingest" (list "gateway" "harvest" "gitsync")
  "harvest" (list "gateway")
  "gitsync" (list "gateway" "ingest" "harvest")
  "couchdb" (list "ingest" "harvest")
  "nats" $services
}}
{{- $ports := dict "couchdb" 5984 "nats" 4222 }}
{{- $nodePorts := dict "couchdb" "[port: 4369, port: 9100]" "nats" "[port: 6222]" }}
# Nothing passes to or from arcdock's pods, but what the policies below name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
spec:
  podSelector: {matchLabels: {app.kubernetes.io/part-of: arcdock}}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-all
spec:
  podSelector: {matchLabels: {app.kubernetes.io/part-of: arcdock}}
  policyTypes: [Egress]
  egress:
    # Among arcdock's pods, each receiver's own policy decides.
    - to: [podSelector: {matchLabels: {app.kubernetes.io/part-of: arcdock}}]
    # No selector matches NodeLocal DNSCache: it runs on the node's network, at an address that
    # differs from cluster to cluster.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]

{{- include "arcdock.policy" (list "to-gateway" (list "gateway") "Ingress") }}
    - ports: [port: 8443]
    {{- if include "arcdock.proxied" . }}
    # Whoever reaches this port can name any client, and a range of pods' addresses covers all pods.
    - ports: [port: 8080]
      from:
        {{- if $v.expose.proxy.hostNetwork }}
        {{- range $v.expose.proxy.addresses }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        {{- else }}
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ required "expose.proxy.namespace is required" $v.expose.proxy.namespace | quote }}
        {{- end }}
    {{- end }}

{{- range $app, $from := $callers }}
{{- if or (has $app $services) (get $v $app).bundled }}
{{- include "arcdock.policy" (list (printf "to-%s" $app) (list $app) "Ingress") }}
    - from: [podSelector: {{ include "arcdock.parts" $from }}]
      ports: [port: {{ get $ports $app | default 50051 }}]
{{- if and $v.clustered (hasKey $nodePorts $app) }}
{{- include "arcdock.policy" (list (printf "%s-nodes" $app) (list $app) "Ingress") }}
    - from: [podSelector: {matchLabels: {app: {{ $app }}}}]
      ports: {{ get $nodePorts $app }}
{{- end }}
{{- else }}
{{- include "arcdock.policy" (list (printf "to-existing-%s" $app) $from "Egress") }}
    - ports:
        {{- range (get $v $app).ports }}
        - port: {{ . }}
        {{- end }}
{{- end }}
{{- end }}

{{- include "arcdock.policy" (list "from-platform" $services "Ingress") }}
    # Other services of the platform. They need a certificate from the internal CA too.
    - from: [namespaceSelector: {matchLabels: {arcdock-client: "true"}}]
      ports: [port: 50051]

{{- /* GitLab, and with it the provider and the catalog's repository, may have a private address. */}}
{{- $toGitlab := list "gitsync" }}
{{- if $v.catalog.gitUrl }}{{ $toGitlab = append $toGitlab "harvest" }}{{ end }}
{{- if $v.oidc.issuer }}{{ $toGitlab = append $toGitlab "gateway" }}{{ end }}
{{- include "arcdock.policy" (list "to-gitlab" $toGitlab "Egress") }}
    - ports: [port: 443]

{{- include "arcdock.policy" (list "to-websites" (list "harvest") "Egress") }}
    # Sources, the catalogs' bucket, webhooks and mail. No page leads harvest into a private network.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [port: 80, port: 443, port: 465, port: 587]

{{- if $v.backup.enabled }}
{{- include "arcdock.policy" (list "from-backup" (list "backup") "Egress") }}
    - ports: [port: 443]
{{- end }}
