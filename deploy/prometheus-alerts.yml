# Alert rules for `ledgertap stream --listen`. They suit a live stream; a backfill lags by design.
# docs/operating.md says what to do about each.
groups:
  - name: ledgertap
    rules:
      - alert: LedgertapAbsent
        expr: absent(ledgertap_sink_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No ledgertap stream is being scraped.

      - alert: LedgertapStalled
        expr: changes(ledgertap_committed_ledger[5m]) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has committed no ledger for ten minutes."

      - alert: LedgertapSinkDown
        expr: ledgertap_sink_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot commit to Kafka."

      - alert: LedgertapLakeDown
        expr: ledgertap_lake_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The lake of {{ $labels.instance }} does not answer."

      - alert: LedgertapLakeHole
        expr: ledgertap_lake_hole_ledger > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: 'The lake lacks ledger {{ $value | printf "%.0f" }}, and the stream waits for it.'

      - alert: LedgertapFallingBehind
        expr: ledgertap_lag_ledgers > 60 and deriv(ledgertap_lag_ledgers[10m]) >= 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} ledgers behind the lake, and not catching up."

      - alert: LedgertapLakeStale
        expr: ledgertap_lag_seconds > 300 and ledgertap_lag_ledgers == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The lake of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind the network."

      - alert: LedgertapErrors
        expr: increase(ledgertap_errors_total[15m]) > 20
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps retrying after errors of kind {{ $labels.kind }}."

      - alert: LedgertapUndo
        expr: increase(ledgertap_undos_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} took ledgers back. Append-only readers still have their rows."
