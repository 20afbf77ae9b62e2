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
  secretName: internal-tls
  duration: 720h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    name: internal
---
# What clients see. Set the name and the issuer in your overlay.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: gateway
spec:
  dnsNames: [arcdock.example.org]
  usages: [digital signature, server auth]
  secretName: gateway-tls
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    kind: ClusterIssuer
    name: public
