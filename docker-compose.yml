# Kafka, a schema registry and ledgertap, for trying things on one machine.
#
#   docker compose up                     A made-up lake and its snapshot, offline, into stellar.sample.*
#   LAKE=pubnet docker compose up         The public lake, into stellar.pubnet.*
#   docker compose exec ledgertap ledgertap tail operations
#   docker compose exec ledgertap ledgertap tail accounts --records -n 3    Rows of the snapshot
#
#   docker compose --profile flink up
#   docker compose exec flink bin/sql-client.sh -i /ddl/flink.sql
#
#   docker compose --profile ksqldb up
#   docker compose exec ksqldb ksql http://127.0.0.1:8088
#
#   docker compose --profile postgres up
#   docker compose exec postgres psql --username postgres
#
# LAKE names a file of deploy/compose. Each lake has its own topic prefix, and with it its own
# checkpoint and state, so switching back and forth loses nothing. ksqlDB and Postgres keep what
# they were first given, so run `docker compose down --volumes` before giving them another lake.
name: ledgertap

x-ledgertap: &ledgertap
  build: .
  env_file: deploy/compose/${LAKE:-sample}.env
  environment:
    LEDGERTAP_BROKERS: kafka:9092
    LEDGERTAP_SCHEMA_REGISTRY: http://schema-registry:8081

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 90s

x-flink: &flink
  profiles: [flink]
  build:
    context: deploy/compose
    dockerfile: flink.Dockerfile
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: flink
      rest.address: flink
      taskmanager.numberOfTaskSlots: 4

services:
  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:29092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093,HOST://:29092
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # With the defaults, one broker cannot start a transaction.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --list
      interval: 10s

  schema-registry:
    image: confluentinc/cp-schema-registry:8.2.0
    depends_on:
      kafka: { condition: service_healthy }
    ports: ["127.0.0.1:8081:8081"]
    environment:
      SCHEMA_REGISTRY_HOST_NAME: schema-registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:9092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    healthcheck:
      <<: *health
      # In bash alone, so as not to depend on curl being in Confluent's images.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/8081 && printf 'GET /subjects HTTP/1.0\r\n\r\n' >&3
          && read -r _ status _ <&3 && test "$$status" = 200

  sample:
    build: .
    command: sample /var/lib/ledgertap --archive /srv/archive --checkpoint-every 8 --entries 10000 --every 1s
    volumes: ["lake:/var/lib/ledgertap", "archive:/srv/archive"]
    healthcheck:
      <<: *health
      # With two checkpoints in the archive, the lake's newest ledger is after one of them.
      test: find /srv/archive/history -name '*.json' | tail -n +2 | grep -q .

  ledgertap:
    <<: *ledgertap
    depends_on:
      kafka: { condition: service_healthy }
      schema-registry: { condition: service_healthy }
      sample: { condition: service_healthy }
    command: stream --start-ledger ${START_LEDGER:-latest} --listen 0.0.0.0:9464
    # No restart policy: it rides out outages itself, and a fenced instance must stay down.
    stop_grace_period: 30s
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["state:/var/lib/ledgertap", "lake:/lake:ro", "archive:/archive:ro"]
    healthcheck:
      <<: *health
      test: curl --fail --silent --show-error http://127.0.0.1:9464/readyz

  # Writes the DDL and the connector for the chosen lake's topics.
  ddl:
    <<: *ledgertap
    profiles: [flink, ksqldb, postgres]
    entrypoint: [sh, -ec]
    command:
      - |
        for engine in flink ksqldb postgres; do ledgertap schema $$engine >$$engine.sql; done
        ledgertap schema connect --database postgresql://postgres@postgres/postgres >connect.json
    volumes: ["ddl:/var/lib/ledgertap"]

  flink:
    <<: *flink
    depends_on:
      ddl: { condition: service_completed_successfully }
      ledgertap: { condition: service_healthy }
    command: jobmanager
    ports: ["127.0.0.1:8082:8081"]
    volumes: ["ddl:/ddl:ro", "./examples/flink:/examples:ro", "warehouse:/warehouse"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, ": </dev/tcp/flink/8081"]

  flink-worker:
    <<: *flink
    depends_on:
      flink: { condition: service_healthy }
    command: taskmanager
    volumes: ["warehouse:/warehouse"]

  ksqldb:
    profiles: [ksqldb]
    image: &ksqldb confluentinc/cp-ksqldb-server:8.2.0
    depends_on:
      kafka: { condition: service_healthy }
      schema-registry: { condition: service_healthy }
    ports: ["127.0.0.1:8088:8088"]
    volumes: ["./examples/ksqldb:/examples:ro"]
    environment:
      KSQL_LISTENERS: http://0.0.0.0:8088
      KSQL_BOOTSTRAP_SERVERS: kafka:9092
      KSQL_KSQL_SCHEMA_REGISTRY_URL: http://schema-registry:8081
      # Without it ksqlDB reads aborted transactions, and sees rows twice.
      KSQL_KSQL_STREAMS_PROCESSING_GUARANTEE: exactly_once_v2
      # The guarantee does not reach a query without EMIT CHANGES.
      KSQL_KSQL_STREAMS_CONSUMER_ISOLATION_LEVEL: read_committed
      KSQL_KSQL_STREAMS_AUTO_OFFSET_RESET: earliest
      KSQL_KSQL_STREAMS_REPLICATION_FACTOR: 1
      KSQL_KSQL_INTERNAL_TOPIC_REPLICAS: 1
      KSQL_CONFLUENT_SUPPORT_METRICS_ENABLE: "false"
    healthcheck:
      <<: *health
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/8088 && printf 'GET /info HTTP/1.1\r\nHost: ksqldb\r\n\r\n' >&3
          && read -r _ status _ <&3 && test "$$status" = 200

  # Declares the streams and tables, once ledgertap has made their topics.
  ksqldb-init:
    profiles: [ksqldb]
    image: *ksqldb
    depends_on:
      ddl: { condition: service_completed_successfully }
      ksqldb: { condition: service_healthy }
      ledgertap: { condition: service_healthy }
    entrypoint: [bash, /ksqldb-init.sh, /ddl/ksqldb.sql, "http://ksqldb:8088"]
    volumes: ["ddl:/ddl:ro", "./deploy/compose/ksqldb-init.sh:/ksqldb-init.sh:ro"]

  postgres:
    profiles: [postgres]
    image: &postgres postgres:17
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-postgres}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: pg_isready --host 127.0.0.1 --username postgres

  postgres-init:
    profiles: [postgres]
    image: *postgres
    depends_on:
      ddl: { condition: service_completed_successfully }
      postgres: { condition: service_healthy }
    environment:
      PGPASSWORD: *password
    entrypoint: [psql, --host=postgres, --username=postgres, --set=ON_ERROR_STOP=1, --file=/ddl/postgres.sql]
    volumes: ["ddl:/ddl:ro"]

  connect:
    profiles: [postgres]
    build:
      context: deploy/compose
      dockerfile: connect.Dockerfile
    depends_on:
      kafka: { condition: service_healthy }
    environment:
      CONNECT_BOOTSTRAP_SERVERS: kafka:9092
      CONNECT_REST_ADVERTISED_HOST_NAME: connect
      CONNECT_GROUP_ID: connect
      CONNECT_CONFIG_STORAGE_TOPIC: connect-configs
      CONNECT_OFFSET_STORAGE_TOPIC: connect-offsets
      CONNECT_STATUS_STORAGE_TOPIC: connect-status
      CONNECT_CONFIG_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_OFFSET_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_STATUS_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_KEY_CONVERTER: org.apache.kafka.connect.storage.StringConverter
      CONNECT_VALUE_CONVERTER: org.apache.kafka.connect.storage.StringConverter
      CONNECT_PLUGIN_PATH: /usr/share/java
      # The connector takes the database's password from this variable.
      CONNECT_CONFIG_PROVIDERS: env
      CONNECT_CONFIG_PROVIDERS_ENV_CLASS: org.apache.kafka.common.config.provider.EnvVarConfigProvider
      POSTGRES_PASSWORD: *password

  # Makes the connector anew, once the worker answers. It goes on from its offsets.
  connect-init:
    profiles: [postgres]
    build: .
    depends_on:
      connect: { condition: service_started }
      ledgertap: { condition: service_healthy }
      postgres-init: { condition: service_completed_successfully }
    entrypoint: [sh, -ec]
    command:
      - |
        curl --silent --fail --retry 60 --retry-delay 3 --retry-all-errors http://connect:8083/connectors
        curl --silent --request DELETE http://connect:8083/connectors/stellar.${LAKE:-sample}-postgres
        curl --silent --fail-with-body --retry 5 --retry-all-errors --json @/ddl/connect.json http://connect:8083/connectors
    volumes: ["ddl:/ddl:ro"]

volumes:
  archive:
  ddl:
  kafka:
  lake:
  postgres:
  state:
  warehouse:
