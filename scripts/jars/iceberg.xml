<?xml version="1.0" encoding="UTF-8"?>
<!-- What `scripts/flink` adds to its class path for Iceberg. Iceberg's runtime for Flink 2.1 also works on 2.2. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>ledgertap</groupId>
  <artifactId>iceberg</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-flink-runtime-2.1</artifactId>
      <version>1.11.0</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-runtime</artifactId>
      <version>3.4.1</version>
    </dependency>
  </dependencies>
</project>
