# For `promtool test rules`.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: all is well but for one RDI
    interval: 1m
    input_series:
      - {series: 'envoy_server_live{app="gateway"}', values: 1x30}
      - {series: 'arcdock_oldest_owed_sync_age_seconds{rdi="bad", pod="a"}', values: 3000+60x30}
      - {series: 'arcdock_oldest_owed_sync_age_seconds{rdi="bad", pod="b"}', values: 3000+60x30}
      - {series: 'arcdock_oldest_owed_sync_age_seconds{rdi="good"}', values: 600x30}
      - {series: 'arcdock_syncs{rdi="bad", state="FAILED"}', values: 2x30}
      - {series: 'arcdock_syncs{rdi="good", state="FAILED"}', values: 0x30}
      - {series: 'arcdock_syncs{rdi="good", state="PENDING"}', values: 9x30}
      - {series: 'arcdock_last_completed_harvest_timestamp_seconds{rdi="bad"}', values: -690600x30}
      - {series: 'arcdock_last_completed_harvest_timestamp_seconds{rdi="good"}', values: -604800x30}
      - {series: 'arcdock_held_removals{rdi="bad"}', values: 40x30}
      - {series: 'arcdock_held_removals{rdi="good"}', values: 0x30}
      - {series: 'arcdock_syncs{rdi="dismissed", state="FAILED"}', values: 2x30}
      - {series: 'arcdock_attention_items{rdi="bad", kind="sync_failed"}', values: 1x30}
      - {series: 'arcdock_attention_items{rdi="bad", kind="rdi_silent", pod="a"}', values: 1x30}
      - {series: 'arcdock_attention_items{rdi="bad", kind="rdi_silent", pod="b"}', values: 1x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 9m, exp_samples: []}
      - expr: count by (alertname, rdi) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ArcdockSyncOverdue", rdi="bad"}', value: 1}
          - {labels: '{alertname="ArcdockSyncsFailing", rdi="bad"}', value: 1}
          - {labels: '{alertname="ArcdockHarvestOverdue", rdi="bad"}', value: 1}
          - {labels: '{alertname="ArcdockRemovalsHeld", rdi="bad"}', value: 1}
          - {labels: '{alertname="ArcdockNeedsAttention", rdi="bad"}', value: 1}

  - name: ingest goes away after 15 minutes, and the gateway after 40
    interval: 1m
    input_series:
      - {series: 'envoy_server_live{app="gateway"}', values: 1x40 stale}
      - series: envoy_cluster_membership_healthy{app="gateway", envoy_cluster_name="ingest"}
        values: 2x15 0x24 stale
      - series: envoy_cluster_membership_healthy{app="gateway", envoy_cluster_name="collector"}
        values: 0x40 stale
      - series: envoy_http_downstream_rq_xx{app="gateway", envoy_http_conn_manager_prefix="api", envoy_response_code_class="2"}
        values: 0+100x40 stale
      - series: envoy_http_downstream_rq_xx{app="gateway", envoy_http_conn_manager_prefix="api", envoy_response_code_class="5"}
        values: 0+1x15 100+100x24 stale
    promql_expr_test:
      - {expr: ALERTS, eval_time: 15m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="ArcdockRequestsFailing"}', value: 1}
          - {labels: '{alertname="ArcdockServiceDown"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - {labels: '{alertname="ArcdockGatewayDown"}', value: 1}
