apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: nats}}
      containers:
        - name: main
          args: [--config, /etc/nats/cluster.conf, --name, $(POD_NAME), --store_dir, /data]
