{{- $v := .Values }}
{{- if $v.certManager.enabled }}
# A CA for internal gRPC alone. Whoever has a certificate from it for arcdock.internal is an operator.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: internal-ca
spec:
  isCA: true
  commonName: arcdock internal CA
  secretName: internal-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    # With the same key, what the CA signed stays valid when it is renewed.
    rotationPolicy: Never
  issuerRef:
    name: self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: internal
spec:
  ca:
    secretName: internal-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: internal
spec:
  commonName: arcdock.internal
  dnsNames: [arcdock.internal]
  usages: [digital signature, server auth, client auth]
  secretName: {{ quote $v.secrets.internalTls.name }}
  duration: 720h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    name: internal
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: gateway
spec:
  {{- if include "arcdock.proxied" . }}
  # Only callers inside the cluster see it, such as the backup. It grants no rights.
  dnsNames: [gateway]
  issuerRef: {name: internal}
  {{- else }}
  dnsNames: [{{ quote $v.host }}]
  issuerRef: {{ toJson $v.certManager.issuer }}
  {{- end }}
  usages: [digital signature, server auth]
  secretName: {{ quote $v.secrets.gatewayTls.name }}
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
{{- if eq $v.expose.type "Ingress" }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ingress
spec:
  dnsNames: [{{ quote $v.host }}]
  issuerRef: {{ toJson $v.certManager.issuer }}
  usages: [digital signature, server auth]
  secretName: {{ quote $v.secrets.ingressTls.name }}
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
{{- end }}
{{- end }}
