# Tests of alerts.yml, for `promtool test rules`. In each, all is well for five minutes, and then a metric goes wrong.
# The alert must be quiet before that, and must fire once it has waited its time.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series: [{series: 'seatgrid_lag_seconds{job="seatgrid", source="1"}', values: 0x4 5x4}]
    alert_rule_test: [{eval_time: 6m, alertname: SeatgridLagging, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridLagging", alertstate="firing", severity="warning"})
        eval_time: 8m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_source_fault{job="seatgrid", source="1"}', values: 0x4 1x3}]
    alert_rule_test: [{eval_time: 4m, alertname: SeatgridStreamStalled, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridStreamStalled", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_retained_wal_bytes{job="seatgrid", source="1"}', values: 0x4 6442450944x7}]
    alert_rule_test: [{eval_time: 9m, alertname: SeatgridRetainedWAL, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridRetainedWAL", alertstate="firing", severity="warning"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_missing_partitions{job="seatgrid", source="1"}', values: 0x4 7x3}]
    alert_rule_test: [{eval_time: 5m, alertname: SeatgridPartitionsMissing, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridPartitionsMissing", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_nodes{job="seatgrid"}', values: 3x4 1x7}]
    alert_rule_test: [{eval_time: 9m, alertname: SeatgridCopiesMissing, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridCopiesMissing", alertstate="firing", severity="warning"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_bad_runs{job="seatgrid", source="1"}', values: 0x4 2x3}]
    alert_rule_test: [{eval_time: 5m, alertname: SeatgridBadRows, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridBadRows", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_verify_differences_total{job="seatgrid", source="1"}', values: 0x4 2x2}]
    alert_rule_test: [{eval_time: 4m, alertname: SeatgridVerifyMismatch, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridVerifyMismatch", alertstate="firing", severity="critical"})
        eval_time: 6m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_verify_failures_total{job="seatgrid", source="1"}', values: 0x4 3x2}]
    alert_rule_test: [{eval_time: 4m, alertname: SeatgridVerifyFailing, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridVerifyFailing", alertstate="firing", severity="warning"})
        eval_time: 6m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_clock_fault{job="seatgrid"}', values: 0x4 1x3}]
    alert_rule_test: [{eval_time: 5m, alertname: SeatgridClocksDisagree, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridClocksDisagree", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_setting_disagreements{job="seatgrid"}', values: 0x4 1x62}]
    alert_rule_test: [{eval_time: 64m, alertname: SeatgridSettingsDisagree, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridSettingsDisagree", alertstate="firing", severity="warning"})
        eval_time: 66m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_orders_damaged_total{job="seatgrid", status="paid"}', values: 0x4 1x2}]
    alert_rule_test: [{eval_time: 4m, alertname: SeatgridPaidOrderDamaged, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridPaidOrderDamaged", alertstate="firing", severity="critical"})
        eval_time: 6m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_follow_lag_seconds{job="seatgrid", database="north"}', values: 1x4 20x3}]
    alert_rule_test: [{eval_time: 5m, alertname: SeatgridFollowStalled, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridFollowStalled", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_follow_retained_wal_bytes{job="seatgrid", database="north"}', values: 0x4 6442450944x7}]
    alert_rule_test: [{eval_time: 9m, alertname: SeatgridFollowRetainedWAL, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridFollowRetainedWAL", alertstate="firing", severity="warning"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_follow_problems{job="seatgrid", database="north"}', values: 0x4 4x12}]
    alert_rule_test: [{eval_time: 14m, alertname: SeatgridFollowProblems, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridFollowProblems", alertstate="firing", severity="warning"})
        eval_time: 16m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_overlapping_seats{job="seatgrid", source="1"}', values: 0x4 2x3}]
    alert_rule_test: [{eval_time: 5m, alertname: SeatgridOverlaps, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridOverlaps", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_follow_loaded{job="seatgrid", database="north"}', values: 1x4 0x62}]
    alert_rule_test: [{eval_time: 64m, alertname: SeatgridFollowNotLoaded, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridFollowNotLoaded", alertstate="firing", severity="warning"})
        eval_time: 66m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_write_back_oldest_seconds{job="seatgrid", database="north"}', values: 1x4 400x7}]
    alert_rule_test: [{eval_time: 9m, alertname: SeatgridWriteBackBehind, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridWriteBackBehind", alertstate="firing", severity="warning"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_troubles{job="seatgrid", kind="forgotten_slot"}', values: _x5 1x12}]
    alert_rule_test: [{eval_time: 14m, alertname: SeatgridForgottenSlot, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridForgottenSlot", alertstate="firing", severity="warning"})
        eval_time: 16m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_troubles{job="seatgrid", kind="lost_node"}', values: _x5 1x17}]
    alert_rule_test: [{eval_time: 19m, alertname: SeatgridNeedsAttention, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridNeedsAttention", alertstate="firing", severity="warning"})
        eval_time: 21m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_troubles{job="seatgrid", kind="timetable", severity="fault"}', values: _x5 1x12}]
    alert_rule_test: [{eval_time: 14m, alertname: SeatgridUnhealthy, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridUnhealthy", alertstate="firing", severity="warning"})
        eval_time: 16m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_healthy{job="seatgrid"}', values: 1x4 stale _x4}]
    alert_rule_test: [{eval_time: 6m, alertname: SeatgridDown, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridDown", alertstate="firing", severity="critical"})
        eval_time: 8m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_order_queue_age_seconds{job="seatgrid", source="1"}', values: 1x4 60x3}]
    alert_rule_test: [{eval_time: 5m, alertname: SeatgridOrdersStalled, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridOrdersStalled", alertstate="firing", severity="critical"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_webhook_age_seconds{job="seatgrid", source="1"}', values: 1x4 600x7}]
    alert_rule_test: [{eval_time: 9m, alertname: SeatgridWebhooksBehind, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridWebhooksBehind", alertstate="firing", severity="warning"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - interval: 1m
    input_series: [{series: 'seatgrid_shed_total{job="seatgrid", class="read"}', values: 0x4 100+100x7}]
    alert_rule_test: [{eval_time: 9m, alertname: SeatgridShedding, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="SeatgridShedding", alertstate="firing", severity="warning"})
        eval_time: 11m
        exp_samples: [{value: 1}]
