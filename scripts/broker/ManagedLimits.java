import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/**
 * Refuses topics as managed services do, by what their names start with: "capped." has a ceiling for
 * records and a floor for segments, and "locked." has the ceiling and forbids the segment and compaction
 * settings. "plain." takes no compacted topic. "thrifty." allows two replicas and a year's retention.
 * Other topics are free.
 */
public final class ManagedLimits implements CreateTopicPolicy {
  private static final long LARGEST_RECORD = 8 << 20;
  private static final long SMALLEST_SEGMENT = 50 << 20;
  private static final long LONGEST_RETENTION = 365 * 86_400_000L;
  private static final List<String> LOCKED =
      List.of("segment.bytes", "segment.ms", "min.compaction.lag.ms", "delete.retention.ms");

  @Override
  public void validate(RequestMetadata request) {
    Map<String, String> settings = request.configs();
    String service = request.topic().split("\\.", 2)[0];
    if (service.equals("capped") || service.equals("locked")) {
      long record = Long.parseLong(settings.getOrDefault("max.message.bytes", "0"));
      require(record <= LARGEST_RECORD, "this plan takes records of " + LARGEST_RECORD + " bytes at most");
    }
    if (service.equals("capped") && settings.containsKey("segment.bytes")) {
      long segment = Long.parseLong(settings.get("segment.bytes"));
      require(segment >= SMALLEST_SEGMENT, "this plan takes segments of " + SMALLEST_SEGMENT + " bytes at least");
    }
    if (service.equals("locked")) {
      require(LOCKED.stream().noneMatch(settings::containsKey), "this plan does not let you set that");
    }
    if (service.equals("thrifty")) {
      Short replicas = request.replicationFactor();
      require(replicas == null || replicas <= 2, "this plan has two replicas at most");
      long retention = Long.parseLong(settings.getOrDefault("retention.ms", "0"));
      require(retention >= 0 && retention <= LONGEST_RETENTION, "this plan keeps records for a year at most");
    }
    if (service.equals("plain")) {
      require(!"compact".equals(settings.get("cleanup.policy")), "this plan has no compaction");
    }
  }

  private static void require(boolean holds, String reason) {
    if (!holds) {
      throw new PolicyViolationException(reason);
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
