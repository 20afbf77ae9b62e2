# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [manifests.yaml]
configMapGenerator:
- name: couchdb
  behavior: merge
  literals:
  - |
    cluster.ini=[couchdb]
    single_node = false

    [cluster]
    n = 3
    ; Each node knows all three from its first start, so no database is made with fewer copies.
    seedlist = couchdb@couchdb-0.couchdb-nodes,couchdb@couchdb-1.couchdb-nodes,couchdb@couchdb-2.couchdb-nodes
- name: nats
  behavior: merge
  literals:
  - |
    cluster.conf=include ./nats.conf

    cluster {
      name: arcdock
      listen: "0.0.0.0:6222"
      # A pod's address does not last, and clients find the others through the Service.
      no_advertise: true
      routes: [
        "nats://nats-0.nats-nodes:6222"
        "nats://nats-1.nats-nodes:6222"
        "nats://nats-2.nats-nodes:6222"
      ]
    }
- name: settings
  behavior: merge
  literals: [ARCDOCK_NATS_REPLICAS=3]
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gateway}
    spec:
      template:
        spec:
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: gateway}
              - weight: 50
                podAffinityTerm:
                  topologyKey: topology.kubernetes.io/zone
                  labelSelector:
                    matchLabels: {app: gateway}
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gitsync}
    spec:
      template:
        spec:
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: gitsync}
              - weight: 50
                podAffinityTerm:
                  topologyKey: topology.kubernetes.io/zone
                  labelSelector:
                    matchLabels: {app: gitsync}
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: couchdb}
    spec:
      replicas: 3
      template:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: couchdb}
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: couchdb}
              - weight: 50
                podAffinityTerm:
                  topologyKey: topology.kubernetes.io/zone
                  labelSelector:
                    matchLabels: {app: couchdb}
          containers:
          - name: main
            env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: COOKIE
              valueFrom:
                secretKeyRef: {key: cookie, name: couchdb}
            - {name: ERL_FLAGS, value: -name couchdb@$(POD_NAME).couchdb-nodes -setcookie $(COOKIE)}
            volumeMounts:
            - {mountPath: /opt/couchdb/etc/default.d/30-cluster.ini, name: config, subPath: cluster.ini}
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: harvest}
    spec:
      template:
        spec:
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: harvest}
              - weight: 50
                podAffinityTerm:
                  topologyKey: topology.kubernetes.io/zone
                  labelSelector:
                    matchLabels: {app: harvest}
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: ingest}
    spec:
      template:
        spec:
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: ingest}
              - weight: 50
                podAffinityTerm:
                  topologyKey: topology.kubernetes.io/zone
                  labelSelector:
                    matchLabels: {app: ingest}
- patch: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: nats}
    spec:
      replicas: 3
      template:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: nats}
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: nats}
              - weight: 50
                podAffinityTerm:
                  topologyKey: topology.kubernetes.io/zone
                  labelSelector:
                    matchLabels: {app: nats}
          containers:
          - name: main
            args: [--config, /etc/nats/cluster.conf, --name, $(POD_NAME), --store_dir, /data]
