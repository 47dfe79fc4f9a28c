# Prometheus alert rules. Each has an entry in docs/runbook.md.
groups:
  - name: seatgrid
    rules:
      - alert: SeatgridLagging
        expr: max by (job, source) (seatgrid_lag_seconds) > 3
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Answers from source {{ $labels.source }} are {{ $value | humanizeDuration }} old."
          runbook: docs/runbook.md#seatgridlagging

      - alert: SeatgridStreamStalled
        expr: max by (job, source) (seatgrid_lag_seconds) > 15 or max by (job, source) (seatgrid_source_fault) == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Source {{ $labels.source }} is not being followed, and its queries get 503."
          runbook: docs/runbook.md#seatgridstreamstalled

      - alert: SeatgridRetainedWAL
        expr: max by (job, source) (seatgrid_retained_wal_bytes) > 5 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The slot of source {{ $labels.source }} keeps {{ $value | humanize1024 }}B of WAL."
          runbook: docs/runbook.md#seatgridretainedwal

      - alert: SeatgridPartitionsMissing
        expr: max by (job, source) (seatgrid_missing_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of source {{ $labels.source }} have no copy."
          runbook: docs/runbook.md#seatgridpartitionsmissing

      - alert: SeatgridCopiesMissing
        expr: max by (job, source) (seatgrid_short_partitions) > 0 or max by (job) (seatgrid_nodes) < 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Some partitions have only one copy."
          runbook: docs/runbook.md#seatgridcopiesmissing

      - alert: SeatgridBadRows
        expr: max by (job, source) (seatgrid_bad_runs) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} runs of source {{ $labels.source }} are missing, or have tickets that overlap or fit no seat."
          runbook: docs/runbook.md#seatgridbadrows

      - alert: SeatgridVerifyMismatch
        expr: sum by (job, source) (increase(seatgrid_verify_differences_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A copy of source {{ $labels.source }} differed from Postgres or the journal."
          runbook: docs/runbook.md#seatgridverifymismatch

      - alert: SeatgridVerifyFailing
        expr: sum by (job, source) (increase(seatgrid_verify_failures_total[1h])) > 2
        labels: {severity: warning}
        annotations:
          summary: "Source {{ $labels.source }} is not being verified or checkpointed."
          runbook: docs/runbook.md#seatgridverifyfailing

      - alert: SeatgridClocksDisagree
        expr: max by (job) (seatgrid_clock_fault) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The clock of a node or of the first source disagrees with the others."
          runbook: docs/runbook.md#seatgridclocksdisagree

      - alert: SeatgridSettingsDisagree
        expr: max by (job) (seatgrid_setting_disagreements) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Some nodes were given other settings than the cluster uses."
          runbook: docs/runbook.md#seatgridsettingsdisagree

      - alert: SeatgridOrdersStalled
        expr: max by (job, source) (seatgrid_order_queue_age_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Orders in source {{ $labels.source }} are not being decided."
          runbook: docs/runbook.md#seatgridordersstalled

      - alert: SeatgridWebhooksBehind
        expr: max by (job, source) (seatgrid_webhook_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Webhooks of source {{ $labels.source }} are not being delivered."
          runbook: docs/runbook.md#seatgridwebhooksbehind

      - alert: SeatgridPaidOrderDamaged
        expr: sum by (job) (increase(seatgrid_orders_damaged_total{status="paid"}[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A failover or restore has lost part of a paid order."
          runbook: docs/runbook.md#seatgridpaidorderdamaged

      - alert: SeatgridFollowStalled
        expr: max by (job, database) (seatgrid_follow_lag_seconds) > 15 or max by (job, database) (seatgrid_follow_fault) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The railway's database {{ $labels.database }} is behind, or cannot be followed."
          runbook: docs/runbook.md#seatgridfollowstalled

      - alert: SeatgridFollowRetainedWAL
        expr: max by (job, database) (seatgrid_follow_retained_wal_bytes) > 5 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The slot in the railway's database {{ $labels.database }} keeps {{ $value | humanize1024 }}B of WAL."
          runbook: docs/runbook.md#seatgridfollowretainedwal

      - alert: SeatgridFollowProblems
        expr: max by (job, database) (seatgrid_follow_problems) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} rows of the railway's database {{ $labels.database }} cannot be placed."
          runbook: docs/runbook.md#seatgridfollowproblems

      - alert: SeatgridShedding
        expr: sum by (job, instance, class) (rate(seatgrid_shed_total[1m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is overloaded, and sheds {{ $labels.class }} requests."
          runbook: docs/runbook.md#seatgridshedding

      - alert: SeatgridOverlaps
        expr: max by (job, source) (seatgrid_overlapping_seats) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} seats of source {{ $labels.source }} are sold twice."
          runbook: docs/runbook.md#seatgridoverlaps

      - alert: SeatgridFollowNotLoaded
        expr: max by (job, database) (seatgrid_follow_loaded) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The first load of the railway's database {{ $labels.database }} has not ended."
          runbook: docs/runbook.md#seatgridfollownotloaded

      - alert: SeatgridWriteBackBehind
        expr: max by (job, database) (seatgrid_write_back_oldest_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Gate marks are not reaching the railway's database {{ $labels.database }}."
          runbook: docs/runbook.md#seatgridwritebackbehind

      - alert: SeatgridForgottenSlot
        expr: max by (job) (seatgrid_troubles{kind="forgotten_slot"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A former primary keeps WAL for a slot that nothing reads."
          runbook: docs/runbook.md#seatgridforgottenslot

      - alert: SeatgridNeedsAttention
        expr: max by (job, kind) (seatgrid_troubles{kind=~"lost_node|unlimited_wal|connections"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Status warns of {{ $labels.kind }}."
          runbook: docs/runbook.md#seatgridneedsattention

      - alert: SeatgridUnhealthy
        expr: max by (job, kind) (seatgrid_troubles{severity="fault"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Status has listed a fault of kind {{ $labels.kind }} for 10 minutes."
          runbook: docs/runbook.md#seatgridunhealthy

      - alert: SeatgridDown
        expr: absent(seatgrid_healthy)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No node reports, and the slots are keeping WAL."
          runbook: docs/runbook.md#seatgriddown
