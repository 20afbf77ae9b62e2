{{- $v := .Values }}
apiVersion: v1
kind: Service
metadata:
  name: gateway
  {{- if and $v.expose.annotations (not (include "arcdock.proxied" .)) }}
  annotations: {{ toJson $v.expose.annotations }}
  {{- end }}
spec:
  type: {{ include "arcdock.proxied" . | empty | ternary "LoadBalancer" "ClusterIP" }}
  selector: {app: gateway}
  ports:
    - {name: https, port: 443, targetPort: https}
    {{- if include "arcdock.proxied" . }}
    - {name: http, port: 80, targetPort: proxied}
    {{- end }}
{{- if eq $v.expose.type "Ingress" }}
{{- $nginx := dict
  "auth-tls-secret" (printf "%s/%s" .Release.Namespace $v.secrets.clientCa.name)
  "auth-tls-verify-client" "optional"
  "auth-tls-verify-depth" "3"
  "auth-tls-pass-certificate-to-upstream" "true"
  "proxy-body-size" "0"
  "proxy-request-buffering" "off"
  "proxy-buffer-size" "16k"
  "proxy-busy-buffers-size" "32k"
  "proxy-read-timeout" "1200"
}}
{{- $annotations := dict }}
{{- range $name, $value := $nginx }}
{{- $_ := set $annotations (printf "nginx.ingress.kubernetes.io/%s" $name) $value }}
{{- end }}
---
# The gateway sets its own limits on size and time. A certificate is optional, for the probes, the
# public side and people who sign in, whose cookies need the larger buffer.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: arcdock
  annotations: {{- mergeOverwrite $annotations $v.expose.annotations | toYaml | nindent 4 }}
spec:
  ingressClassName: {{ quote $v.expose.ingressClass }}
  tls:
    - {hosts: [{{ quote $v.host }}], secretName: {{ quote $v.secrets.ingressTls.name }}}
  rules:
    - host: {{ quote $v.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: gateway, port: {name: http}}}
{{- else if eq $v.expose.type "HTTPRoute" }}
{{- if not $v.expose.parentRefs }}{{ fail "expose.parentRefs is required" }}{{ end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: arcdock
  {{- with $v.expose.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  parentRefs: {{ toJson $v.expose.parentRefs }}
  hostnames: [{{ quote $v.host }}]
  # Spelt out with the defaults that the API server adds, which Argo CD would take for differences.
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      backendRefs: [{group: "", kind: Service, name: gateway, port: 80, weight: 1}]
      # No limit, since the gateway has its own. A proxy's default would cut off large uploads.
      timeouts: {request: 0s}
{{- end }}
