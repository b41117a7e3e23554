# Flink with the jars that ledgertap's DDL and the Iceberg recipe need, in the versions that scripts/jars tests.
FROM maven:3.9-eclipse-temurin-17 AS jars
RUN for artifact in \
      org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2 org.apache.flink:flink-sql-avro-confluent-registry:2.2.0 \
      com.github.luben:zstd-jni:1.5.6-10 org.apache.iceberg:iceberg-flink-runtime-2.1:1.11.0 \
      org.apache.hadoop:hadoop-client-api:3.4.1 org.apache.hadoop:hadoop-client-runtime:3.4.1 \
      commons-logging:commons-logging:1.2; do \
      mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        -Dartifact="$artifact" -DoutputDirectory=/jars || exit; \
    done \
    && mkdir /warehouse

FROM flink:2.2.1-java17
COPY --from=jars --chown=flink:flink /jars/ /opt/flink/lib/
COPY --from=jars --chown=flink:flink /warehouse /warehouse
