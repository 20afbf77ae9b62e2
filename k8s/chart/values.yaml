# The resources have fixed names, so a namespace holds one release. docs/deployment.md has examples.

image:
  repository: arcdock
  tag: ""  # The chart's appVersion if empty.
  pullSecrets: []  # Their names.

# Required: the name under which clients reach arcdock.
host: ""

# Required: where the repositories go.
gitlab:
  url: ""
  group: ""

# The entries of ARCDOCK_RDIS_FILE and ARCDOCK_SOURCES_FILE. An edit restarts no pod.
rdis: []
sources: []
# Files that sources name, such as a CSW filter: {NAME: TEXT}. They lie beside the sources file.
sourceFiles: {}

catalog:
  gitUrl: ""  # The https URL of a repository to commit the catalogs to.

public:
  url: ""  # https://HOST if empty.
  email: ""

# Signing in. Off without an issuer.
oidc:
  issuer: ""
  clientId: ""
  groups: {}  # Such as {fairagro/edal: [edal], fairagro/ops: ["*"]}.

# Any variable of docs/settings.md, such as ARCDOCK_LOG_LEVEL. These win over the chart's own.
settings: {}

# Secrets that exist already. The chart makes none, and reads only those that a feature in use needs.
secrets:
  couchdb: {name: couchdb, key: password}
  couchdbCookie: {name: couchdb, key: cookie}  # For the bundled CouchDB, if clustered.
  nats: {name: nats, key: token}
  gitlab: {name: gitlab, key: token}
  catalog: {name: catalog, key: token}
  oidc: {name: oidc, key: client-secret}
  clientCa: {name: client-ca}  # ca.crt
  backup: {name: backup}  # An operator's tls.crt and tls.key.
  harvest: {name: harvest}  # May be absent: further settings, each under its variable's name.
  # cert-manager writes these three, unless it is turned off below.
  gatewayTls: {name: gateway-tls}
  ingressTls: {name: ingress-tls}
  internalTls: {name: internal-tls}

certManager:
  enabled: true
  issuer: {kind: ClusterIssuer, name: public}  # Signs the certificate for the host.

# A ConfigMap with ca.crt, which then is /etc/arcdock/private-ca/ca.crt for the *_CA_FILE settings.
privateCa: ""

expose:
  type: LoadBalancer  # Or Ingress, or HTTPRoute.
  annotations: {}  # Of that resource.
  ingressClass: nginx  # It must be ingress-nginx, whose annotations ask for the certificate.
  parentRefs: []  # The HTTPRoute's Gateways.
  # The proxy behind an Ingress or an HTTPRoute. It tells arcdock who the client is.
  proxy:
    addresses: []  # Required: its address ranges.
    namespace: ""  # Admits only that namespace's pods. Required, unless it is on the host's network.
    hostNetwork: false
    header: ""  # If empty, ssl-client-cert for an Ingress and x-forwarded-client-cert for a route.

backup:
  enabled: false
  schedule: "30 5 * * *"
  keep: 7
  storage: 50Gi
  existingClaim: ""
  url: ""  # If empty, the gateway's Service behind a proxy, and else https://HOST.
  cacert: ""  # The path of the CA for that URL, if it is a private one.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: "1", memory: 1Gi}

gateway:
  image: envoyproxy/envoy:distroless-v1.40.2
  replicas: 1
  resources:
    requests: {cpu: 200m, memory: 128Mi}
    limits: {cpu: "1", memory: 1Gi}

ingest:
  replicas: 1
  # For each replica, and enough for 900,000 ARCs of 9 KB: each has 15 kB in the indexes. An erasure
  # takes as much again while it rewrites them, and uploads on their way take up to 4 GiB.
  storage: 30Gi
  resources:
    requests: {cpu: 500m, memory: 192Mi}
    # Above the 2 GiB at which the search worker gives up on a crate, so that the kernel does not
    # kill the container first.
    limits: {cpu: "2", memory: 3Gi}

harvest:
  replicas: 1
  storage: 10Gi
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {cpu: "2", memory: 2Gi}

gitsync:
  replicas: 1
  resources:
    requests: {cpu: 500m, memory: 320Mi, ephemeral-storage: 1Gi}
    # Room for two conversions that reach ARCDOCK_CONVERSION_MEMORY_MB: such a crate must fail by
    # itself, before the kernel kills the container.
    limits: {cpu: "2", memory: 9Gi, ephemeral-storage: 12Gi}

couchdb:
  bundled: true
  url: ""  # Required for a CouchDB of your own.
  user: arcdock
  ports: [5984, 6984]  # What the network policy opens towards your own.
  image: couchdb:3.5.2
  storage: 50Gi
  resources:
    requests: {cpu: "1", memory: 256Mi}
    limits: {cpu: "4", memory: 2Gi}

nats:
  bundled: true
  urls: []  # Required for a NATS of your own.
  ports: [4222]
  image: nats:2.14.5-scratch
  storage: 2Gi
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {cpu: "1", memory: 1Gi}

# The bundled stores as clusters of three, and all replicas spread over nodes. Choose at the start.
clustered: false

# Needs the Prometheus Operator.
monitoring:
  enabled: false
  namespace: monitoring  # Of Prometheus, and of any trace collector.
  # kube-prometheus-stack selects only monitors and rules that carry the name of its release.
  labels: {release: kube-prometheus-stack}

# In place of the replicas above. Needs the metrics server, KEDA and monitoring.
autoscaling:
  enabled: false
  prometheus: http://prometheus-operated.monitoring:9090

storageClass: ""  # The cluster's default if empty.
nodeSelector: {}
tolerations: []
