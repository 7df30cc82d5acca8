# RATINGS_TOKEN=some-secret docker compose up --build, then open http://127.0.0.1:8000
name: rating-stream

x-ratings: &ratings
  build: { context: ., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    kafka: { condition: service_healthy }

x-environment: &environment
  RATINGS_LOG: kafka://kafka:19092
  RATINGS_JSON_LOGS: "1"

x-healthcheck: &healthcheck
  test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/ready', timeout=5)"]
  interval: 10s
  timeout: 10s
  start_period: 2m

x-worker: &worker
  <<: *ratings
  environment:
    <<: *environment
    RATINGS_METRICS_HOST: 0.0.0.0
    RATINGS_METRICS_PORT: "8000"
  healthcheck: *healthcheck

services:
  kafka:
    # 4.3 and 4.4 can leave transactions hanging when the only broker restarts (KAFKA-20734).
    image: apache/kafka:4.2.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "0"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://0.0.0.0:9092,CONTROLLER://kafka:9093,INTERNAL://kafka:19092
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 1m

  rate:
    <<: *worker
    command: [worker, rate]
    deploy: { replicas: 2 }

  value:
    <<: *worker
    command: [worker, value]

  server:
    <<: *ratings
    command: [serve]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *environment
      RATINGS_HOST: 0.0.0.0
      RATINGS_PORT: "8000"
      RATINGS_ALLOW_HOST: server
      RATINGS_TOKEN: ${RATINGS_TOKEN:?set RATINGS_TOKEN to a secret that requests must bear}
    healthcheck: *healthcheck

volumes:
  kafka:
