# The whole cluster on one machine: docker compose up. See docs/deployment.md.
name: newsift

x-kept-running: &kept-running
  restart: unless-stopped
  logging:
    driver: local

x-settings: &settings
  NEWSIFT_KAFKA: kafka:19092
  NEWSIFT_REDIS: redis://redis:6379

x-newsift: &newsift
  <<: *kept-running
  build: .
  environment: *settings
  # Any further NEWSIFT_* settings.
  env_file:
    - path: .env
      required: false
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Time to finish and commit the batch in hand.
  stop_grace_period: 45s
  healthcheck: &ready
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 15s
    timeout: 10s
    start_period: 2m

services:
  crawler:
    <<: *newsift
    command: [serve, crawler, --port, "8000"]
  extractor:
    <<: *newsift
    command: [serve, extractor, --port, "8000"]
  classifier:
    <<: *newsift
    command: [serve, classifier, --port, "8000"]
  enricher:
    <<: *newsift
    command: [serve, enricher, --port, "8000"]

  review:
    <<: *newsift
    # In a container the page is off loopback and needs a token. Unless one is set, make one.
    entrypoint:
      - sh
      - -ec
      - |
        umask 077
        test -s review-token || python -c 'import secrets; print(secrets.token_hex())' > review-token
        export NEWSIFT_REVIEW_TOKEN="$${NEWSIFT_REVIEW_TOKEN:-$$(cat review-token)}"
        exec newsift "$$@"
      - sh
    command: [review, --review-host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["review:/data"]
    healthcheck:
      <<: *ready
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]

  kafka:
    <<: *kept-running
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # One broker has no replica to recover from after a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]
      interval: 10s
      start_period: 2m

  redis:
    <<: *kept-running
    image: redis:8.2
    # Redis holds the only copy of the frontier: sync every write, and evict nothing.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 10s
      start_period: 2m

  prometheus:
    <<: *kept-running
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 15s

  grafana:
    <<: *kept-running
    image: grafana/grafana:12.3.1
    environment:
      # Anyone on this machine may look. There is no account, and so no default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/newsift.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./monitoring/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./monitoring/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 15s
      start_period: 1m

volumes:
  kafka:
  redis:
  review:
  prometheus:
  grafana:
