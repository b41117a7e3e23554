import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;

/** The program behind scripts/flink, which documents its input and output. */
public final class FlinkSql {
  private static final ConfigOption<Duration> TIMEOUT =
      ConfigOptions.key("runner.timeout").durationType().defaultValue(Duration.ofSeconds(120));
  private static final ConfigOption<Integer> STOP_AFTER =
      ConfigOptions.key("runner.stop-after").intType().defaultValue(0);
  private static final Pattern SET =
      Pattern.compile("SET\\s+'([^']+)'\\s*=\\s*'((?:[^']|'')*)'\\s*", Pattern.CASE_INSENSITIVE);
  private static final DateTimeFormatter TIMESTAMP =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);
  private static final ObjectMapper JSON = new ObjectMapper();

  private record Statement(int line, String sql) {}

  public static void main(String[] args) {
    String place = args[0];
    int status = 0;
    try {
      List<Statement> statements = split(Files.readAllLines(Path.of(args[0])));
      try (MiniCluster cluster = startCluster()) {
        // The planner keeps thread-local state, so one thread makes it and runs every statement.
        ExecutorService planner = Executors.newSingleThreadExecutor();
        TableEnvironment tables = planner.submit(() -> connect(cluster)).get();
        for (Statement statement : statements) {
          place = args[0] + ":" + statement.line();
          executeInTime(planner, tables, statement.sql());
          TableEnvironment before = tables;
          if (statement.sql().matches("(?is)SET\\s+'execution\\.runtime-mode'.*")) {
            tables = planner.submit(() -> reconnect(before)).get();
          }
        }
      }
    } catch (Throwable error) {
      System.err.println(place + ": failed");
      for (Throwable cause = error; cause != null; cause = cause.getCause()) {
        System.err.println("  " + cause);
      }
      status = 1;
    }
    // Flink's threads would keep the process alive.
    System.exit(status);
  }

  private static List<Statement> split(List<String> lines) {
    List<Statement> statements = new ArrayList<>();
    List<String> pending = new ArrayList<>();
    for (int number = 1; number <= lines.size(); number++) {
      String line = lines.get(number - 1).stripTrailing();
      boolean comment = line.stripLeading().startsWith("--");
      if (pending.isEmpty() && (comment || line.isEmpty())) {
        continue;
      }
      pending.add(line);
      if (!comment && line.endsWith(";")) {
        String sql = String.join("\n", pending).strip();
        statements.add(new Statement(number - pending.size() + 1, sql.substring(0, sql.length() - 1)));
        pending.clear();
      }
    }
    if (!pending.isEmpty()) {
      throw new IllegalArgumentException("the last statement does not end with `;`");
    }
    return statements;
  }

  /** One cluster serves all queries; Flink's local executor would start one for each. */
  private static MiniCluster startCluster() throws Exception {
    Configuration config = new Configuration();
    for (String key :
        List.of(
            "rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host",
            "taskmanager.host", "taskmanager.bind-host")) {
      config.setString(key, "127.0.0.1");
    }
    config.setString("rest.bind-port", "0");
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(4)
                .build());
    cluster.start();
    return cluster;
  }

  private static TableEnvironment connect(MiniCluster cluster) throws Exception {
    return TableEnvironment.create(
        Configuration.fromMap(
            Map.of(
                "execution.target", "remote",
                "rest.address", "127.0.0.1",
                "rest.port", String.valueOf(cluster.getRestAddress().get().getPort()),
                "parallelism.default", "1",
                "restart-strategy.type", "none",
                "table.dml-sync", "true",
                "table.local-time-zone", "UTC")));
  }

  /** An environment keeps the runtime mode that it was made with, so another mode takes a new one. */
  private static TableEnvironment reconnect(TableEnvironment before) {
    TableEnvironment tables = TableEnvironment.create(before.getConfig().getConfiguration());
    tables.registerCatalog("declared", before.getCatalog(before.getCurrentCatalog()).orElseThrow());
    tables.useCatalog("declared");
    tables.useDatabase(before.getCurrentDatabase());
    return tables;
  }

  private static void executeInTime(ExecutorService planner, TableEnvironment tables, String sql)
      throws Throwable {
    Duration timeout = tables.getConfig().get(TIMEOUT);
    Future<?> task =
        planner.submit(
            () -> {
              execute(tables, sql);
              return null;
            });
    try {
      task.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw e.getCause();
    } catch (TimeoutException e) {
      throw new TimeoutException("no end after " + timeout.toSeconds() + " s; is the query bounded?");
    }
  }

  private static void execute(TableEnvironment tables, String sql) throws Exception {
    Matcher set = SET.matcher(sql);
    if (set.matches()) {
      tables.getConfig().set(set.group(1), set.group(2).replace("''", "'"));
      return;
    }
    TableResult result = tables.executeSql(sql);
    boolean insert = sql.regionMatches(true, 0, "INSERT", 0, 6);
    if (insert || result.getResultKind() != ResultKind.SUCCESS_WITH_CONTENT) {
      return;
    }
    ResolvedSchema schema = result.getResolvedSchema();
    Map<String, Object> output = new LinkedHashMap<>();
    output.put("columns", schema.getColumnNames());
    output.put("types", schema.getColumnDataTypes().stream().map(Object::toString).toList());
    output.put("rows", fold(result, tables.getConfig().get(STOP_AFTER)));
    System.out.writeBytes(JSON.writeValueAsBytes(output));
    System.out.println();
  }

  private static List<List<Object>> fold(TableResult result, int stopAfter) throws Exception {
    List<List<Object>> rows = new ArrayList<>();
    try (CloseableIterator<Row> changes = result.collect()) {
      for (int seen = 0; (stopAfter == 0 || seen < stopAfter) && changes.hasNext(); seen++) {
        Row change = changes.next();
        List<Object> row = new ArrayList<>();
        for (int i = 0; i < change.getArity(); i++) {
          row.add(plain(change.getField(i)));
        }
        if (change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER) {
          rows.add(row);
        } else if (!rows.remove(row)) {
          throw new IllegalStateException("Flink retracted a row that it never emitted: " + row);
        }
      }
    }
    return rows;
  }

  /** Turns a value into lists, maps and scalars that compare by content and that JSON holds exactly. */
  private static Object plain(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    } else if (value instanceof LocalDateTime time) {
      return TIMESTAMP.format(time);
    } else if (value instanceof Instant time) {
      return TIMESTAMP.format(time);
    } else if (value instanceof Object[] array) {
      return plain(Arrays.asList(array));
    } else if (value instanceof List<?> list) {
      return list.stream().map(FlinkSql::plain).toList();
    } else if (value instanceof Row row) {
      Map<String, Object> fields = new LinkedHashMap<>();
      row.getFieldNames(true).forEach(name -> fields.put(name, plain(row.getField(name))));
      return fields;
    } else if (value instanceof Map<?, ?> map) {
      Map<String, Object> entries = new LinkedHashMap<>();
      map.forEach((key, entry) -> entries.put(String.valueOf(plain(key)), plain(entry)));
      return entries;
    } else if (value == null || value instanceof Number || value instanceof Boolean) {
      return value;
    }
    return value.toString();
  }
}
