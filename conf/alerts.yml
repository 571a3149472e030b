# Alert rules for Prometheus: name this file under `rule_files`. They expect the scrape job to be
# called ziptail. `promtool test rules alerts_test.yml` tests them.
groups:
  - name: ziptail
    rules:
      - alert: ZiptailDown
        expr: up{job="ziptail"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: ziptail does not answer. `systemctl status ziptail` shows why it stopped.

      - alert: ZiptailDisconnected
        expr: ziptail_source_connected == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: ziptail is not capturing. /healthz and its log give the cause.

      - alert: ZiptailBinlogRunningOut
        expr: ziptail_binlog_headroom_seconds < 12 * 3600 and ziptail_lag_seconds > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The source may soon purge a binlog that ziptail needs. Have it keep logs longer.

      - alert: ZiptailDiskFilling
        expr: ziptail_store_free_bytes < 2^30 or ziptail_store_free_bytes < ziptail_store_bytes / 4
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The store's disk is nearly full. Capture pauses when it is.

      - alert: ZiptailLagging
        expr: >
          ziptail_lag_seconds > 600 and ziptail_source_connected == 1
          unless ignoring (table) ziptail_scan_pending == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ziptail is connected, but more than ten minutes behind.

      - alert: ZiptailExportStale
        expr: >
          time() - ziptail_last_export_timestamp_seconds
          > ignoring (table) group_left 3 * (ziptail_export_interval_seconds > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} is not being exported. ziptail's log gives the cause."

      # A day, with its longest hour of daylight saving, and two hours of grace.
      - alert: ZiptailDayIncomplete
        expr: time() - (ziptail_complete_through_timestamp_seconds > 0) > 27 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Yesterday is not complete for {{ $labels.table }}. See `ziptail status`."

      - alert: ZiptailNewGap
        expr: ziptail_gaps > min_over_time(ziptail_gaps[1h])
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has a new gap in its history. See `ziptail status`."

      - alert: ZiptailLateCommits
        expr: increase(ziptail_late_commits_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A complete day has changed. Load it into the warehouse again.

      - alert: ZiptailPinned
        expr: ziptail_pinned == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} is still rolled back. `ziptail rollback --undo` lifts that."
