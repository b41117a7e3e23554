# For `promtool test rules`. Each story lists all the alerts that fire, so a rule that fires too often fails as well.
rule_files: [prometheus-alerts.yml]
evaluation_interval: 1m

tests:
  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="LedgertapAbsent"}', value: 1 }]

  - name: beside a pipeline that runs, one is down, one has lost its target, and one never came up
    interval: 1m
    input_series:
      - { series: 'ledgertap_sink_up{job="running",instance="a"}', values: 1x60 }
      - { series: 'ledgertap_sink_up{job="down",instance="b"}', values: 1x5 stale }
      - { series: 'up{job="down",instance="b"}', values: 1x5 0x55 }
      - { series: 'ledgertap_sink_up{job="gone",instance="c"}', values: 1x5 stale }
      - { series: 'up{job="ledgertap-new",instance="d"}', values: 0x60 }
      - { series: 'up{job="stranger",instance="e"}', values: 0x60 }
    alert_rule_test:
      - alertname: LedgertapAbsent
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: critical, job: down }
            exp_annotations: { summary: No ledgertap stream of down is being scraped. }
          - exp_labels: { severity: critical, job: gone }
            exp_annotations: { summary: No ledgertap stream of gone is being scraped. }
          - exp_labels: { severity: critical, job: ledgertap-new }
            exp_annotations: { summary: No ledgertap stream of ledgertap-new is being scraped. }

  - name: a healthy writer, beside a standby whose figures stand still
    interval: 1m
    input_series:
      - &writer { series: 'ledgertap_writer{job="j",instance="a"}', values: 1x30 }
      - &sink_up { series: 'ledgertap_sink_up{job="j",instance="a"}', values: 1x30 }
      - &commits { series: 'ledgertap_committed_ledger{job="j",instance="a"}', values: 100+12x30 }
      - { series: 'ledgertap_lake_up{job="j",instance="a"}', values: 1x30 }
      - { series: 'ledgertap_lake_hole_ledger{job="j",instance="a"}', values: 0x30 }
      - { series: 'ledgertap_lag_ledgers{job="j",instance="a"}', values: 0x30 }
      - { series: 'ledgertap_lag_seconds{job="j",instance="a"}', values: 8x30 }
      - { series: 'ledgertap_errors_total{job="j",instance="a",kind="lake"}', values: 0+1x30 }
      - { series: 'ledgertap_undos_total{job="j",instance="a"}', values: 3x30 }
      - { series: 'ledgertap_log_dropped_lines_total{job="j",instance="a"}', values: 3x30 }
      - { series: 'ledgertap_job_errors_total{job="j",instance="a"}', values: 0x2 2x27 }
      - { series: 'ledgertap_replay_missing_ledgers{job="j",instance="a"}', values: 0x30 }
      - { series: 'ledgertap_watchlist_shrunk_timestamp_seconds{job="j",instance="a"}', values: 0x30 }
      - { series: 'ledgertap_watchlist_differs{job="j",instance="b"}', values: 0x9 1x5 0x15 }
      - &standby { series: 'ledgertap_writer{job="j",instance="b"}', values: 0x30 }
      - &standby_sink { series: 'ledgertap_sink_up{job="j",instance="b"}', values: 0x30 }
      - { series: 'ledgertap_committed_ledger{job="j",instance="b"}', values: 90x30 }
      - { series: 'ledgertap_lake_up{job="j",instance="b"}', values: 0x30 }
      - { series: 'ledgertap_lake_hole_ledger{job="j",instance="b"}', values: 91x30 }
      - { series: 'ledgertap_lag_ledgers{job="j",instance="b"}', values: 0x14 100+12x15 }
      - { series: 'ledgertap_lag_seconds{job="j",instance="b"}', values: 400+60x30 }
      - { series: 'ledgertap_errors_total{job="j",instance="b",kind="lake"}', values: 0+9x30 }
      - { series: 'ledgertap_watchlist_file_refused{job="j",instance="b"}', values: 1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 14m, exp_samples: [] }
      - { expr: *firing, eval_time: 30m, exp_samples: [] }

  - name: every instance waits
    interval: 1m
    input_series: [*standby, *standby_sink]
    promql_expr_test:
      - { expr: *firing, eval_time: 1m, exp_samples: [] }
      - expr: *firing
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="LedgertapNoWriter"}', value: 1 }]

  - name: the broker is lost for good
    interval: 1m
    input_series:
      - *writer
      - { series: 'ledgertap_sink_up{job="j",instance="a"}', values: 1x5 0x25 }
      - { series: 'ledgertap_committed_ledger{job="j",instance="a"}', values: 100+12x5 160x25 }
      - { series: 'ledgertap_lag_ledgers{job="j",instance="a"}', values: 0x5 12+12x25 }
      - { series: 'ledgertap_errors_total{job="j",instance="a",kind="kafka"}', values: 0x5 2+2x25 }
    promql_expr_test:
      - { expr: *firing, eval_time: 7m, exp_samples: [] }
      - expr: *firing
        eval_time: 9m
        exp_samples: [{ labels: '{alertname="LedgertapSinkDown"}', value: 1 }]
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="LedgertapSinkDown"}', value: 1 }
          - { labels: '{alertname="LedgertapStalled"}', value: 1 }
          - { labels: '{alertname="LedgertapFallingBehind"}', value: 1 }
          - { labels: '{alertname="LedgertapErrors"}', value: 1 }

  - name: the lake is down, then has a hole, then is stale
    interval: 1m
    input_series:
      - *writer
      - *sink_up
      - { series: 'ledgertap_lake_up{job="j",instance="a"}', values: 0x4 1x25 }
      - { series: 'ledgertap_lake_hole_ledger{job="j",instance="a"}', values: 0x4 63000001x4 0x20 }
      - { series: 'ledgertap_lag_ledgers{job="j",instance="a"}', values: 0x30 }
      - { series: 'ledgertap_lag_seconds{job="j",instance="a"}', values: 8x9 600x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="LedgertapLakeDown"}', value: 1 }]
      - expr: *firing
        eval_time: 16m
        exp_samples: [{ labels: '{alertname="LedgertapLakeStale"}', value: 1 }]
    alert_rule_test:
      - alertname: LedgertapLakeHole
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: j, instance: a }
            exp_annotations: { summary: "The lake lacks ledger 63000001, and the stream waits for it." }

  - name: a stream catches up
    interval: 1m
    input_series:
      - *writer
      - *sink_up
      - *commits
      - { series: 'ledgertap_lag_ledgers{job="j",instance="a"}', values: 9000-100x30 }
      - { series: 'ledgertap_lag_seconds{job="j",instance="a"}', values: 45000-500x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 30m, exp_samples: [] }

  - name: a new pipeline downloads and loads its snapshot, and then that stalls
    interval: 1m
    input_series:
      - *writer
      - *sink_up
      - { series: 'ledgertap_committed_ledger{job="j",instance="a"}', values: 0x30 }
      - { series: 'ledgertap_snapshot_progress_ratio{job="j",instance="a"}', values: 0x12 0+0.125x4 0.5x13 }
      - { series: 'ledgertap_archive_downloaded_bytes{job="j",instance="a"}', values: 0+1000x12 12000x18 }
    promql_expr_test:
      - { expr: *firing, eval_time: 11m, exp_samples: [] }
      - { expr: *firing, eval_time: 24m, exp_samples: [] }
      - expr: *firing
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="LedgertapStalled"}', value: 1 }]

  - name: ledgers are undone, a watchlist refused and log lines dropped, for a while
    interval: 1m
    input_series:
      - *writer
      - *sink_up
      - { series: 'ledgertap_undos_total{job="j",instance="a"}', values: 0x4 1x25 }
      - { series: 'ledgertap_log_dropped_lines_total{job="j",instance="a"}', values: 0x4 70x25 }
      - { series: 'ledgertap_watchlist_file_refused{job="j",instance="a"}', values: 1x9 0x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="LedgertapUndo"}', value: 1 }
          - { labels: '{alertname="LedgertapWatchlistRefused"}', value: 1 }
          - { labels: '{alertname="LedgertapLogDropped"}', value: 1 }
      - { expr: *firing, eval_time: 25m, exp_samples: [] }

  - name: a watchlist shrinks, a standby keeps the old one, and a job fails for half an hour
    interval: 1m
    input_series:
      - { series: 'ledgertap_sink_up{job="j",instance="a"}', values: 1x70 }
      - { series: 'ledgertap_watchlist_shrunk_timestamp_seconds{job="j",instance="a"}', values: 0x4 300x65 }
      - { series: 'ledgertap_watchlist_differs{job="j",instance="b"}', values: 0x4 1x30 0x34 }
      - { series: 'ledgertap_job_errors_total{job="j",instance="a"}', values: 0x4 1+0.2x30 7x34 }
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="LedgertapWatchlistShrunk"}', value: 1 }]
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="LedgertapWatchlistShrunk"}', value: 1 }
          - { labels: '{alertname="LedgertapWatchlistDiffers"}', value: 1 }
          - { labels: '{alertname="LedgertapJobStuck"}', value: 1 }
      - { expr: *firing, eval_time: 66m, exp_samples: [] }

  - name: a replay misses ledgers, and more than a day later another misses some more
    interval: 5m
    input_series:
      - { series: 'ledgertap_sink_up{job="j",instance="a"}', values: 1x330 }
      - { series: 'ledgertap_replay_missing_ledgers{job="j",instance="a"}', values: 0 40x317 47x11 }
    alert_rule_test:
      - alertname: LedgertapReplayIncomplete
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, job: j }
            exp_annotations: { summary: "Subjects that joined j lack 40 ledgers of history, which its source no longer had." }
      - { alertname: LedgertapReplayIncomplete, eval_time: 25h, exp_alerts: [] }
      - alertname: LedgertapReplayIncomplete
        eval_time: 27h
        exp_alerts:
          - exp_labels: { severity: warning, job: j }
            exp_annotations: { summary: "Subjects that joined j lack 7 ledgers of history, which its source no longer had." }
