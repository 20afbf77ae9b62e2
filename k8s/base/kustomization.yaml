# `make manifests` writes this file from the chart and values.yaml. Do not edit it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcdock
resources: [namespace.yaml, manifests.yaml]
configMapGenerator:
- name: couchdb
  behavior: create
  literals:
  - |
    couchdb.ini=[couchdb]
    single_node = true
    ; Crates are compressed already.
    file_compression = none
    btree_chunk_size = 4096

    [cluster]
    n = 1
    q = 1

    [chttpd]
    bind_address = 0.0.0.0
    require_valid_user_except_for_up = true

    [chttpd_auth]
    ; The password is checked on every request, and its hash never leaves memory.
    iterations = 1

    [log]
    level = warning

    [global_changes]
    update_db = false

    ; Compact when two thirds of a file are garbage, but not while the file is small.
    [smoosh.ratio_dbs]
    priority = ratio
    min_priority = 3.0
    min_size = 134217728

    ; Never for a fixed amount of garbage: by default each 512 MB would rewrite a file of any size.
    [smoosh.slack_dbs]
    priority = slack
    min_priority = 1125899906842624
- name: nats
  behavior: create
  literals:
  - |
    nats.conf=listen: "0.0.0.0:4222"
    http: "0.0.0.0:8222"
    authorization { token: $QUOTED_TOKEN }
    jetstream: enabled
- name: settings
  behavior: create
  literals: ['ARCDOCK_COUCHDB_URL=http://couchdb:5984', ARCDOCK_COUCHDB_USER=arcdock, ARCDOCK_DRAIN_SECONDS=40,
    ARCDOCK_GITLAB_GROUP=arcs, 'ARCDOCK_GITLAB_URL=https://gitlab.example.org', 'ARCDOCK_GITSYNC_ADDRESS=dns:///gitsync:50051',
    'ARCDOCK_INGEST_ADDRESS=dns:///ingest:50051', ARCDOCK_INTERNAL_TLS_DIR=/etc/arcdock/internal-tls,
    ARCDOCK_METRICS_PORT=9090, 'ARCDOCK_NATS_URLS=nats://nats:4222', ARCDOCK_PROBE_PORT=8081, ARCDOCK_RDIS=example,
    ARCDOCK_SYNC_WORKERS=1]
