# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gateway}
    spec:
      template:
        spec:
          initContainers:
          - name: configure
            volumeMounts:
            - {mountPath: /etc/arcdock/private-ca, name: private-ca, readOnly: true}
          volumes:
          - name: private-ca
            configMap: {name: private-ca}
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gitsync}
    spec:
      template:
        spec:
          containers:
          - name: main
            volumeMounts:
            - {mountPath: /etc/arcdock/private-ca, name: private-ca, readOnly: true}
          volumes:
          - name: private-ca
            configMap: {name: private-ca}
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: harvest}
    spec:
      template:
        spec:
          containers:
          - name: main
            volumeMounts:
            - {mountPath: /etc/arcdock/private-ca, name: private-ca, readOnly: true}
          volumes:
          - name: private-ca
            configMap: {name: private-ca}
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: ingest}
    spec:
      template:
        spec:
          containers:
          - name: main
            volumeMounts:
            - {mountPath: /etc/arcdock/private-ca, name: private-ca, readOnly: true}
          volumes:
          - name: private-ca
            configMap: {name: private-ca}
