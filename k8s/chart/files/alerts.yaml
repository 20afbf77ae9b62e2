# docs/runbook.md has a section for each alert. Every replica reports the same gauges, hence max.
groups:
  - name: arcdock
    rules:
      - alert: ArcdockSyncOverdue
        expr: max by (namespace, rdi) (arcdock_oldest_owed_sync_age_seconds) > 3600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: An ARC of {{ $labels.rdi }} has waited {{ $value | humanizeDuration }} for git.
      - alert: ArcdockSyncsFailing
        expr: >
          max by (namespace, rdi) (arcdock_syncs{state="FAILED"}) > 0
          and on (namespace, rdi) arcdock_attention_items{kind="sync_failed"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} ARCs of {{ $labels.rdi }} cannot be synced."
      - alert: ArcdockHarvestOverdue
        expr: >
          time() - max by (namespace, rdi) (arcdock_last_completed_harvest_timestamp_seconds)
          > 8 * 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rdi }} has had no full harvest for {{ $value | humanizeDuration }}."
      - alert: ArcdockRemovalsHeld
        expr: max by (namespace, rdi) (arcdock_held_removals) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The last harvest of {{ $labels.rdi }} lacks {{ $value }} ARCs, and awaits approval.
      # The kinds that have no alert of their own above.
      - alert: ArcdockNeedsAttention
        expr: >
          max by (namespace, rdi, kind)
            (arcdock_attention_items{kind!~"sync_failed|removals_held"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rdi }} needs attention: {{ $labels.kind }}."
      - alert: ArcdockRequestsFailing
        expr: >
          sum by (namespace) (rate(envoy_http_downstream_rq_xx{app="gateway",
            envoy_http_conn_manager_prefix="api", envoy_response_code_class="5"}[5m]))
          / sum by (namespace) (rate(envoy_http_downstream_rq_xx{app="gateway",
            envoy_http_conn_manager_prefix="api"}[5m]))
          > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests get a 5xx."
      - alert: ArcdockServiceDown
        expr: >
          min by (namespace, envoy_cluster_name) (envoy_cluster_membership_healthy{app="gateway",
            envoy_cluster_name=~"ingest|harvest|gitsync"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The gateway reaches no replica of {{ $labels.envoy_cluster_name }}.
      - alert: ArcdockGatewayDown
        expr: absent(envoy_server_live{app="gateway"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No gateway is running, or Prometheus cannot reach one.
