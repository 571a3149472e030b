# Alert rules for Prometheus: name this file under `rule_files`. They expect the scrape job to be
# called ziptail. `promtool test rules alerts_test.yml` tests them.
#
# The short ranges keep a daemon that restarts or reconnects again and again from resetting `for`.
groups:
  - name: ziptail
    rules:
      - alert: ZiptailDown
        expr: min_over_time(up{job="ziptail"}[3m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: ziptail is down or keeps restarting. `systemctl status ziptail` shows why.

      - alert: ZiptailDisconnected
        expr: min_over_time(ziptail_source_connected[3m]) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: ziptail is not capturing. /healthz and its log give the cause.

      - alert: ZiptailBinlogRunningOut
        expr: >
          last_over_time(ziptail_binlog_headroom_seconds[3m]) < 12 * 3600
          and last_over_time(ziptail_lag_seconds[3m]) > 300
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

      # Whatever the cause, so a long first load raises it too.
      - alert: ZiptailFarBehind
        expr: last_over_time(ziptail_lag_seconds[3m]) > 2 * 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: ziptail is more than two hours behind. See `ziptail status` and its log.

      - alert: ZiptailLagging
        expr: >
          ziptail_lag_seconds > 600 and max_over_time(ziptail_source_connected[3m]) == 1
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

      # After an outage, the gap may be there from the first scrape on.
      - alert: ZiptailNewGap
        expr: >
          ziptail_gaps > min_over_time(ziptail_gaps[1h])
          or ziptail_gaps > max_over_time(ziptail_gaps[30d] offset 1h)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has a new gap in its history. See `ziptail status`."

      - alert: ZiptailTableDropped
        expr: ziptail_dropped == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The source of {{ $labels.table }} was dropped or renamed. Its chains are closed."

      - alert: ZiptailTableProblem
        expr: ziptail_table_problem == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} is held, or is not published. `ziptail status` has the fix."

      - alert: ZiptailLateCommits
        expr: increase(ziptail_late_commits_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A late commit has changed a complete day. Load it into the warehouse again.

      - alert: ZiptailPinned
        expr: ziptail_pinned == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} is still rolled back. `ziptail rollback --undo` lifts that."
