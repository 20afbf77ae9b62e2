apiVersion: v1
kind: ServiceAccount
metadata:
  name: arcdock
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {{- include "arcdock.settings" . | indent 2 }}
{{- with .Values.rdis }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rdis
data:
  rdis.yaml: {{ dict "rdis" . | toYaml | quote }}
{{- end }}
{{- with .Values.sources }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sources
data:
  sources.yaml: {{ dict "sources" . | toYaml | quote }}
  {{- range $name, $text := $.Values.sourceFiles }}
  {{ quote $name }}: {{ quote $text }}
  {{- end }}
{{- end }}
