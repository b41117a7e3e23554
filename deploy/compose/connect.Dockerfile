# Kafka Connect with Confluent's Avro converter, and Debezium's JDBC sink in the version that scripts/jars tests.
FROM maven:3.9-eclipse-temurin-17 AS plugin
RUN mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack \
      -Dartifact=io.debezium:debezium-connector-jdbc:3.3.1.Final:tar.gz:plugin -DoutputDirectory=/plugins \
      -Dproject.basedir=/tmp

FROM confluentinc/cp-kafka-connect-base:8.2.0
COPY --from=plugin /plugins/ /usr/share/java/
