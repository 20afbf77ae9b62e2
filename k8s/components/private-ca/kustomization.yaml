# Gives the services the ConfigMap private-ca, which you create, as /etc/arcdock/private-ca/ca.crt.
# For each server that it vouches for, name that file in your overlay: ARCDOCK_GITLAB_CA_FILE,
# ARCDOCK_COUCHDB_CA_FILE, ARCDOCK_NATS_CA_FILE. The others keep the public CAs, or plain TCP.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target:
      kind: Deployment
      name: ingest|harvest|gitsync
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: every-service
      spec:
        template:
          spec:
            containers:
              - name: main
                volumeMounts:
                  - {name: private-ca, mountPath: /etc/arcdock/private-ca, readOnly: true}
            volumes:
              - name: private-ca
                configMap: {name: private-ca}
