# In each case the instances `bad…` must raise the alert, in time, and the others must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="ziptail", instance="bad"}', values: 0x10}
      - {series: 'up{job="ziptail", instance="bad_now_and_then"}', values: 0 0 1 0 0 1}
      - {series: 'up{job="ziptail", instance="restarted"}', values: 1 1 1 1 0 0 1}
      - {series: 'up{job="other", instance="other"}', values: 0x10}
    promql_expr_test:
      - expr: &firing count by (alertname, instance, table) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="ZiptailDown", instance="bad"}', value: 1}
          - {labels: '{alertname="ZiptailDown", instance="bad_now_and_then"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'ziptail_source_connected{instance="bad"}', values: 0x30}
      - {series: 'ziptail_lag_seconds{instance="bad"}', values: 900+60x30}
      - series: 'ziptail_source_connected{instance="bad_now_and_then"}'
        values: 1x12 0 1 1 0 1 1 0 1 1 0 1 1 0
      - {series: 'ziptail_source_connected{instance="blip"}', values: 1x20 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="ZiptailDisconnected", instance="bad"}', value: 1}
          - {labels: '{alertname="ZiptailDisconnected", instance="bad_now_and_then"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'ziptail_binlog_headroom_seconds{instance="bad"}', values: 40000-60x10}
      - {series: 'ziptail_lag_seconds{instance="bad"}', values: 400 stale 520 stale 640 stale 760}
      - {series: 'ziptail_binlog_headroom_seconds{instance="short_retention"}', values: 3600x10}
      - {series: 'ziptail_lag_seconds{instance="short_retention"}', values: 1x10}
      - {series: 'ziptail_binlog_headroom_seconds{instance="long_retention"}', values: 600000x10}
      - {series: 'ziptail_lag_seconds{instance="long_retention"}', values: 400+60x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="ZiptailBinlogRunningOut", instance="bad"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'ziptail_store_free_bytes{instance="bad"}', values: 20000000000x15}
      - {series: 'ziptail_store_bytes{instance="bad"}', values: 100000000000x15}
      - {series: 'ziptail_store_free_bytes{instance="bad_and_small"}', values: 1000000x15}
      - {series: 'ziptail_store_bytes{instance="bad_and_small"}', values: 1000x15}
      - {series: 'ziptail_store_free_bytes{instance="roomy"}', values: 20000000000x15}
      - {series: 'ziptail_store_bytes{instance="roomy"}', values: 20000000000x15}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="ZiptailDiskFilling", instance="bad"}', value: 1}
          - {labels: '{alertname="ZiptailDiskFilling", instance="bad_and_small"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'ziptail_lag_seconds{instance="bad"}', values: 700x20}
      - {series: 'ziptail_source_connected{instance="bad"}', values: 1x20}
      - {series: 'ziptail_scan_pending{instance="bad", table="a"}', values: 0x20}
      - {series: 'ziptail_lag_seconds{instance="loading"}', values: 700x20}
      - {series: 'ziptail_source_connected{instance="loading"}', values: 1x20}
      - {series: 'ziptail_scan_pending{instance="loading", table="a"}', values: 0x20}
      - {series: 'ziptail_scan_pending{instance="loading", table="b"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="ZiptailLagging", instance="bad"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'ziptail_lag_seconds{instance="bad"}', values: 7300+60x20}
      - {series: 'ziptail_source_connected{instance="bad"}', values: 1x20}
      - {series: 'ziptail_scan_pending{instance="bad", table="a"}', values: 1x20}
      - {series: 'ziptail_lag_seconds{instance="caught_up"}', values: 90000x5 1x15}
      - {series: 'ziptail_dropped{instance="bad", table="b"}', values: 1x20}
      - {series: 'ziptail_dropped{instance="made_anew", table="b"}', values: 0x12 1x2 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="ZiptailFarBehind", instance="bad"}', value: 1}
          - {labels: '{alertname="ZiptailTableDropped", instance="bad", table="b"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'ziptail_export_interval_seconds{instance="bad"}', values: 60x40}
      - {series: 'ziptail_last_export_timestamp_seconds{instance="bad", table="a"}', values: 60x40}
      - series: 'ziptail_last_export_timestamp_seconds{instance="bad", table="fresh"}'
        values: 0+60x40
      - {series: 'ziptail_export_interval_seconds{instance="never"}', values: 0x40}
      - {series: 'ziptail_last_export_timestamp_seconds{instance="never", table="a"}', values: 0x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 36m
        exp_samples:
          - {labels: '{alertname="ZiptailExportStale", instance="bad", table="a"}', value: 1}

  - interval: 5m
    input_series:
      - series: 'ziptail_complete_through_timestamp_seconds{instance="bad", table="a"}'
        values: 3600x360
      - series: 'ziptail_complete_through_timestamp_seconds{instance="timely", table="a"}'
        values: 3600x300 90000x60
      - series: 'ziptail_complete_through_timestamp_seconds{instance="loading", table="a"}'
        values: 0x360
    promql_expr_test:
      - expr: *firing
        eval_time: 28h10m
        exp_samples:
          - {labels: '{alertname="ZiptailDayIncomplete", instance="bad", table="a"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'ziptail_gaps{instance="bad", table="a"}', values: 1 1 2x90}
      - {series: 'ziptail_gaps{instance="old_gap", table="a"}', values: 1x90}
      - {series: 'ziptail_late_commits_total{instance="bad"}', values: 0 0 1x90}
      - {series: 'ziptail_late_commits_total{instance="restarted"}', values: 3 3 0x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="ZiptailNewGap", instance="bad", table="a"}', value: 1}
          - {labels: '{alertname="ZiptailLateCommits", instance="bad"}', value: 1}
      - {expr: *firing, eval_time: 70m, exp_samples: []}

  - interval: 1m
    input_series:
      - {series: 'ziptail_gaps{instance="bad", table="a"}', values: 0 stale _x200 1x90}
      - {series: 'ziptail_gaps{instance="old_gap", table="a"}', values: 1 stale _x200 NaN 1x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 205m
        exp_samples: [{labels: '{alertname="ZiptailNewGap", instance="bad", table="a"}', value: 1}]
      - {expr: *firing, eval_time: 270m, exp_samples: []}

  - interval: 5m
    input_series:
      - {series: 'ziptail_pinned{instance="bad", table="a"}', values: 1x300}
      - {series: 'ziptail_pinned{instance="recent", table="a"}', values: 0x200 1x100}
    promql_expr_test:
      - expr: *firing
        eval_time: 24h5m
        exp_samples: [{labels: '{alertname="ZiptailPinned", instance="bad", table="a"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'ziptail_table_problem{instance="bad", table="a"}', values: 1x15}
      - {series: 'ziptail_table_problem{instance="bad", table="b"}', values: 0x15}
      - {series: 'ziptail_table_problem{instance="blip", table="a"}', values: 0x10 1x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="ZiptailTableProblem", instance="bad", table="a"}', value: 1}
