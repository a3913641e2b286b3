# For `promtool test rules`: each alert fires when it should, and not before.
rule_files: [../../monitoring/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy cluster raises nothing
    interval: 1m
    input_series:
      - {series: 'newsift_consumer_lag{stage="crawler"}', values: 0+0x240}
      - {series: 'newsift_consumer_lag{stage="extractor"}', values: 200+0x240}
      - {series: 'newsift_consumer_lag{stage="classifier"}', values: 5000+0x10 0+0x230}
      - {series: 'newsift_consumer_lag{stage="enricher"}', values: 0+0x240}
      - {series: 'newsift_halted{stage="enricher"}', values: 0+0x240}
      - {series: 'newsift_lost_messages{stage="enricher"}', values: 0+0x240}
      - {series: 'newsift_last_forwarded_timestamp_seconds{stage="enricher"}', values: 0+60x240}
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="dead_letter"}', values: 0+0x240}
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="forwarded"}', values: 0+4x120 485+5x119}
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="rejected"}', values: 0+6x240}
      - {series: 'newsift_outcomes_total{stage="crawler",outcome="forwarded"}', values: 0+100x240}
      - {series: 'newsift_outcomes_total{stage="crawler",outcome="dead_letter"}', values: 0+5x240}
      - {series: 'newsift_state_lost', values: 0+0x240}
      - {series: 'newsift_waiting_calls{server="Redis"}', values: 0+0x100 3 3 0+0x138}
      - {series: 'newsift_redis_memory_ratio', values: 0.7+0x240}
      - {series: 'newsift_sources{state="healthy"}', values: 90+0x240}
      - {series: 'newsift_sources{state="failing"}', values: 10+0x240}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[4h])', eval_time: 4h, exp_samples: []}

  - name: a halt and lost offsets are still reported after the service has ended
    interval: 1m
    input_series:
      - {series: 'newsift_halted{stage="extractor"}', values: 0 0 1 stale}
      - {series: 'newsift_lost_messages{stage="extractor"}', values: 0 0 40 stale}
      - {series: 'newsift_consumer_lag{stage="extractor"}', values: 0 0 0 stale}
      - {series: 'newsift_consumer_lag{stage="crawler"}', values: 0+0x20}
      - {series: 'newsift_consumer_lag{stage="classifier"}', values: 0+0x20}
      - {series: 'newsift_consumer_lag{stage="enricher"}', values: 2000+0x20}
    promql_expr_test:
      - expr: sum by (alertname, stage) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="NewsiftStageHalted",stage="extractor"}', value: 1}
          - {labels: '{alertname="NewsiftOffsetsLost",stage="extractor"}', value: 1}
          - {labels: '{alertname="NewsiftStageDown",stage="extractor"}', value: 1}
          - {labels: '{alertname="NewsiftLag",stage="enricher"}', value: 1}

  - name: Redis fills up, refuses writes, and is flushed
    interval: 1m
    input_series:
      - {series: 'newsift_redis_memory_ratio', values: 0.75+0.02x12}
      - {series: 'newsift_waiting_calls{server="Redis"}', values: 0+0x4 1+0x8}
      - {series: 'newsift_state_lost', values: 0+0x8 1 stale}
    promql_expr_test:
      - expr: sum by (alertname) (ALERTS{alertstate="firing",alertname!="NewsiftStageDown"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="NewsiftRedisFilling"}', value: 1}
          - {labels: '{alertname="NewsiftServerUnusable"}', value: 1}
          - {labels: '{alertname="NewsiftStateLost"}', value: 1}

  - name: many dead letters fire for a while, and a few do not, though they are all that a stage did
    interval: 1m
    input_series:
      - {series: 'newsift_outcomes_total{stage="crawler",outcome="forwarded"}', values: 0+100x100}
      - {series: 'newsift_outcomes_total{stage="crawler",outcome="dead_letter"}', values: 0+0x40 500+0x60}
      - {series: 'newsift_outcomes_total{stage="extractor",outcome="dead_letter"}', values: 0+0x40 3+0x60}
      - {series: 'newsift_outcomes_total{stage="enricher",outcome="forwarded"}', values: 0+20x100}
      - {series: 'newsift_outcomes_total{stage="enricher",outcome="dead_letter"}', values: 0+0x40 12+0x60}
    promql_expr_test:
      - expr: &dead sum by (stage) (ALERTS{alertname="NewsiftDeadLetters"})
        eval_time: 45m
        exp_samples:
          - {labels: '{stage="crawler"}', value: 1}
          - {labels: '{stage="enricher"}', value: 1}
      - {expr: *dead, eval_time: 80m, exp_samples: []}

  - name: the feed falls silent
    interval: 1m
    input_series:
      - {series: 'newsift_last_forwarded_timestamp_seconds{stage="enricher"}', values: 0+60x10 600+0x90}
    promql_expr_test:
      - {expr: &silent 'sum(ALERTS{alertname="NewsiftFeedSilent",alertstate="firing"})', eval_time: 65m, exp_samples: []}
      - {expr: *silent, eval_time: 75m, exp_samples: [{labels: '{}', value: 1}]}

  - name: the accept rate rises, and many sources fail
    interval: 1m
    input_series:
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="forwarded"}', values: 0+4x300 1210+10x100}
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="rejected"}', values: 0+6x300 1800+0x100}
      - {series: 'newsift_sources{state="healthy"}', values: 70+0x400}
      - {series: 'newsift_sources{state="blocked"}', values: 30+0x400}
    promql_expr_test:
      - expr: sum by (alertname) (ALERTS{alertname=~"NewsiftAcceptRateShift|NewsiftSourcesUnhealthy",alertstate="firing"})
        eval_time: 390m
        exp_samples:
          - {labels: '{alertname="NewsiftAcceptRateShift"}', value: 1}
          - {labels: '{alertname="NewsiftSourcesUnhealthy"}', value: 1}

  - name: the classifier stops accepting anything
    interval: 1m
    input_series:
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="forwarded"}', values: 0+4x300 1200+0x100}
      - {series: 'newsift_outcomes_total{stage="classifier",outcome="rejected"}', values: 0+6x300 1810+10x100}
    promql_expr_test:
      - expr: sum(ALERTS{alertname="NewsiftAcceptRateShift",alertstate="firing"})
        eval_time: 390m
        exp_samples: [{labels: '{}', value: 1}]
