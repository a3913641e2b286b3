# The rules use newsift's own labels only, so they work however the services are discovered.
groups:
  - name: newsift
    rules:
      # A service that halts ends after its next scrape, so these three look back in time.
      - alert: NewsiftStageHalted
        expr: max by (stage) (max_over_time(newsift_halted[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.stage }} has halted. Its log names the cause; its messages stay queued.

      - alert: NewsiftOffsetsLost
        expr: max by (stage) (max_over_time(newsift_lost_messages[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: >-
            The {{ $labels.stage }} found that Kafka has lost unread messages, or a whole topic.
            Start it once with --skip-lost to go on.

      - alert: NewsiftStateLost
        expr: max(max_over_time(newsift_state_lost[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Redis has lost its data. Restore it, or start one service once with --skip-lost.

      - alert: NewsiftServerUnusable
        expr: max by (server) (newsift_waiting_calls) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Services are waiting for {{ $labels.server }}. Their logs name the cause.

      - alert: NewsiftRedisFilling
        expr: max(newsift_redis_memory_ratio) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Redis uses {{ $value | humanizePercentage }} of its memory. Once it is full,
            every stage waits.

      - alert: NewsiftStageDown
        expr: >-
          absent(newsift_consumer_lag{stage="crawler"})
          or absent(newsift_consumer_lag{stage="extractor"})
          or absent(newsift_consumer_lag{stage="classifier"})
          or absent(newsift_consumer_lag{stage="enricher"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the {{ $labels.stage }} is running.

      - alert: NewsiftLag
        expr: max by (stage) (newsift_consumer_lag) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages wait for the {{ $labels.stage }}. Add replicas."

      - record: newsift:dead_letters:increase30m
        expr: sum by (stage) (increase(newsift_outcomes_total{outcome="dead_letter"}[30m]))
      - record: newsift:dead_letter_share:30m
        expr: >-
          newsift:dead_letters:increase30m
          / sum by (stage) (increase(newsift_outcomes_total{outcome!="absorbed"}[30m]))

      # Some domains are always dead, while a later stage fails only through a fault of its own.
      - alert: NewsiftDeadLetters
        expr: >-
          (
            newsift:dead_letter_share:30m{stage="crawler"} > 0.1
            or newsift:dead_letter_share:30m{stage!="crawler"} > 0.01
          )
          and newsift:dead_letters:increase30m >= 10
        labels: {severity: warning}
        annotations:
          summary: >-
            The {{ $labels.stage }} dead-letters {{ $value | humanizePercentage }} of its work.
            See `newsift dead-letters list`.

      - alert: NewsiftFeedSilent
        expr: >-
          absent(
            max_over_time(newsift_last_forwarded_timestamp_seconds{stage="enricher"}[30m])
            > time() - 1800
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: No article has reached the feed for a long time. See `newsift status`.

      - record: newsift:judged:increase1h
        expr: sum(increase(newsift_outcomes_total{stage="classifier", outcome=~"forwarded|rejected"}[1h]))
      - record: newsift:accepted:increase1h
        expr: sum(increase(newsift_outcomes_total{stage="classifier", outcome="forwarded"}[1h]))
      - record: newsift:accept_rate:1h
        expr: newsift:accepted:increase1h / (newsift:judged:increase1h > 0)
      - record: newsift:accept_rate:day_before
        expr: >-
          sum_over_time(newsift:accepted:increase1h[1d] offset 1h)
          / (sum_over_time(newsift:judged:increase1h[1d] offset 1h) > 0)

      # Compared as odds, so that 80% going to 100% counts as much as 20% going to 0%.
      - alert: NewsiftAcceptRateShift
        expr: >-
          newsift:accept_rate:1h
          and abs(
            ln(newsift:accept_rate:1h / (1 - newsift:accept_rate:1h))
            - ln(newsift:accept_rate:day_before / (1 - newsift:accept_rate:day_before))
          ) > scalar(ln(vector(3)))
          and newsift:judged:increase1h >= 200
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            The classifier accepts {{ $value | humanizePercentage }} of articles, far from the day
            before. Check for a new model, threshold or source.

      - alert: NewsiftSourcesUnhealthy
        expr: >-
          sum(max by (state) (newsift_sources{state=~"silent|failing|blocked|empty"}))
          / sum(max by (state) (newsift_sources)) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of sources are silent, failing, blocked or empty.
            See `newsift sources list`.
