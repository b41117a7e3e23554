//! How large the producer's batches may be.
//!
//! librdkafka has one batch of a partition in flight at a time, and spins while the next one waits, so its own 1 MB costs
//! both CPU time and round trips. But it has one size for all topics, and a batch that a topic refuses stops the stream.

use anyhow::Result;

use super::topics::Settings;
use super::{Client, KafkaConfig, setting_number};

/// The largest batch before compression, where the topics take it.
const MOST_BYTES: u64 = 8_000_000;
/// A broker's own `message.max.bytes`, which is assumed of a topic that may not be described.
const USUAL_LIMIT: u64 = 1_048_588;

/// Chooses the size that fits the topics with these `names`, unless the user or an earlier call has. So a recovery
/// neither waits for an answer nor changes it. The checkpoint's topic is left out, since a commit sends it one record.
pub fn size_batches(config: &mut KafkaConfig, client: &Client, names: &[String]) -> Result<()> {
    if config.has_batch_size() {
        return Ok(());
    }
    // Some services do not describe topics, and an outage is for the next call to report.
    let settings = client.topic_settings(names).or_else(|error| {
        client.shutdown.check()?;
        tracing::warn!("batches stay under 1 MB, unless -X batch.size is given: {error:#}");
        anyhow::Ok(Vec::new())
    })?;
    let least = settings.iter().map(largest_batch).zip(names).min();
    if let Some((bytes, name)) = least.filter(|&(bytes, _)| bytes < MOST_BYTES) {
        tracing::info!("batches stay under {bytes} bytes, since {name} is not known to take more");
    }
    config.set_batch_size(least.map_or_else(|| largest_batch(&Settings::new()), |(bytes, _)| bytes));
    Ok(())
}

fn largest_batch(topic: &Settings) -> u64 {
    let message = setting_number(topic, "max.message.bytes").unwrap_or(USUAL_LIMIT);
    let limit = setting_number(topic, "segment.bytes").map_or(message, |segment| segment.min(message));
    // librdkafka's own margin under the usual limit, for the framing that it does not count.
    (limit - limit / 20).clamp(1, MOST_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_fits_both_a_topics_limits_and_the_usual_one_if_they_are_hidden() {
        let size = |limits: &[&str]| {
            let names = ["max.message.bytes", "segment.bytes"].map(str::to_owned);
            largest_batch(&names.into_iter().zip(limits.iter().map(|&limit| limit.to_owned())).collect())
        };
        assert_eq!(size(&[]), 996_159);
        assert_eq!(size(&["0"]), 1);
        assert_eq!(size(&["100000", "1073741824"]), 95_000);
        assert_eq!(size(&["33554432", "2000000"]), 1_900_000);
        assert_eq!(size(&["33554432", "1073741824"]), 8_000_000);
    }
}
