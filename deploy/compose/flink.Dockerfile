# Flink with the jars that ledgertap's DDL needs, in the versions that scripts/jars/flink.xml tests.
FROM maven:3.9-eclipse-temurin-17 AS jars
RUN for artifact in flink-sql-connector-kafka:5.0.0-2.2 flink-sql-avro-confluent-registry:2.2.0; do \
      mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        -Dartifact="org.apache.flink:$artifact" -DoutputDirectory=/jars || exit; \
    done

FROM flink:2.2.1-java17
COPY --from=jars --chown=flink:flink /jars/ /opt/flink/lib/
