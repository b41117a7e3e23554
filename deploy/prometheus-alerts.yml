# Alert rules for `ledgertap stream --listen`. They suit a live stream; a backfill lags by design.
# Scrape each pipeline, with its standbys, as a job of its own. docs/monitoring.md says what to do about each alert.
groups:
  - name: ledgertap
    rules:
      # A job is known by its name, or by having been a stream within a week. The last line is for when none is.
      - alert: LedgertapAbsent
        expr: >-
          (group by (job) (up{job=~".*ledgertap.*"}) or group by (job) (last_over_time(ledgertap_sink_up[7d])))
          unless on (job) ledgertap_sink_up
          or on () absent(ledgertap_sink_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'No ledgertap stream{{ with $labels.job }} of {{ . }}{{ end }} is being scraped.'

      # The rules below pass over a standby that waits, so this one is for when they all do.
      - alert: LedgertapNoWriter
        expr: max by (job) (ledgertap_writer) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No instance of {{ $labels.job }} holds the pipeline."

      # With --snapshot, a new pipeline commits no ledger until its snapshot is downloaded and loaded.
      - alert: LedgertapStalled
        expr: >-
          changes(ledgertap_committed_ledger[5m]) == 0
          unless on (job, instance) changes(ledgertap_snapshot_progress_ratio[5m]) > 0
          unless on (job, instance) changes(ledgertap_archive_downloaded_bytes[5m]) > 0
          unless on (job, instance) ledgertap_writer == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has committed no ledger for ten minutes."

      - alert: LedgertapSinkDown
        expr: ledgertap_sink_up == 0 unless on (job, instance) ledgertap_writer == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot commit to Kafka."

      - alert: LedgertapLakeDown
        expr: ledgertap_lake_up == 0 unless on (job, instance) ledgertap_writer == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The lake of {{ $labels.instance }} does not answer."

      - alert: LedgertapLakeHole
        expr: ledgertap_lake_hole_ledger > 0 unless on (job, instance) ledgertap_writer == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: 'The lake lacks ledger {{ $value | printf "%.0f" }}, and the stream waits for it.'

      - alert: LedgertapFallingBehind
        expr: >-
          ledgertap_lag_ledgers > 60 and deriv(ledgertap_lag_ledgers[10m]) >= 0
          unless on (job, instance) ledgertap_writer == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} ledgers behind the lake, and not catching up."

      - alert: LedgertapLakeStale
        expr: >-
          ledgertap_lag_seconds > 300 and ledgertap_lag_ledgers == 0
          unless on (job, instance) ledgertap_writer == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The lake of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind the network."

      - alert: LedgertapErrors
        expr: increase(ledgertap_errors_total[15m]) > 20 unless on (job, instance) ledgertap_writer == 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps retrying after errors of kind {{ $labels.kind }}."

      - alert: LedgertapUndo
        expr: increase(ledgertap_undos_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} took ledgers back. Append-only readers still have their rows."

      - alert: LedgertapWatchlistRefused
        expr: ledgertap_watchlist_file_refused == 1 unless on (job, instance) ledgertap_writer == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot use its watchlist's file, and keeps the list that it had."

      - alert: LedgertapWatchlistShrunk
        expr: time() - (ledgertap_watchlist_shrunk_timestamp_seconds > 0) < 3600
        labels: { severity: warning }
        annotations:
          summary: "The watchlist of {{ $labels.instance }} has lost most of its subjects at once."

      - alert: LedgertapWatchlistDiffers
        expr: ledgertap_watchlist_differs == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The standby {{ $labels.instance }} has another watchlist than the writer, and would put it in force."

      # A job that fails tries again at least every five minutes.
      - alert: LedgertapJobStuck
        expr: increase(ledgertap_job_errors_total[10m]) > 0 unless on (job, instance) ledgertap_writer == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A snapshot, a sweep or a replay of {{ $labels.instance }} keeps failing. Its log says why."

      # The count never falls, so only a recent rise is news. It is the pipeline's, whichever instance writes.
      - alert: LedgertapReplayIncomplete
        expr: >-
          max by (job) (ledgertap_replay_missing_ledgers)
          - (max by (job) (max_over_time(ledgertap_replay_missing_ledgers[1h] offset 1d))
          or 0 * max by (job) (ledgertap_replay_missing_ledgers)) > 0
        labels: { severity: warning }
        annotations:
          summary: "Subjects that joined {{ $labels.job }} lack {{ $value }} ledgers of history, which its source no longer had."

      - alert: LedgertapLogDropped
        expr: increase(ledgertap_log_dropped_lines_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} drops log lines, because nothing reads its standard error."
