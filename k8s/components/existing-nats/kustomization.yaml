# Leaves out the bundled NATS. Set ARCDOCK_NATS_URLS in your overlay.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - network.yaml

patches:
  - target:
      name: nats|nats-nodes|to-nats
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata:
        name: any
