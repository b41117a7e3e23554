//! How much may be on its way to the brokers, and how long records wait for a batch.
//!
//! A connection has five requests in flight, each with one partition's batch. So a far broker needs large batches and many
//! bytes on their way. For a near one that would only cost memory: a stream takes about four times its window.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Client;

/// The quickest of so many counts, since a busy machine only ever adds to one.
const PROBES: usize = 3;
const NEAR: Duration = Duration::from_millis(2);
/// A broker that is further gets no more.
const FARTHEST: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub bytes: usize,
    /// librdkafka spins while a partition's next batch is due and its last is in flight, so this outlasts a round trip.
    /// A commit does not wait for it.
    pub linger: Duration,
    /// Whether the window moves on as records are acknowledged, and not only once all are. That takes a report for
    /// each record, which pays only if the wait for the last is long.
    pub slides: bool,
}

impl Window {
    pub fn for_round_trip(round_trip: Duration) -> Self {
        let round_trip = round_trip.min(FARTHEST);
        Self {
            bytes: (16 + 2 * round_trip.as_millis() as usize) << 20,
            linger: Duration::from_millis(10) + 3 * round_trip,
            slides: round_trip >= NEAR,
        }
    }

    /// For the broker that answers questions about `topic`.
    pub fn measure(client: &Client, topic: &str) -> Result<Self> {
        let mut quickest = Duration::MAX;
        for _ in 0..PROBES {
            let asked = Instant::now();
            client.partitions(topic)?;
            quickest = quickest.min(asked.elapsed());
        }
        Ok(Self::for_round_trip(quickest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kafka::KafkaConfig;

    #[test]
    fn the_window_grows_with_the_distance_up_to_a_limit_unless_the_user_has_chosen() {
        let settings = |millis, given: &[(&str, &str)]| {
            let given = given.iter().map(|&(key, value)| (key.to_owned(), value.to_owned()));
            let mut config = KafkaConfig::new(None, given).unwrap();
            config.window = Some(Window::for_round_trip(Duration::from_millis(millis)));
            (config.window_bytes().unwrap() >> 20, config.producer("id").get("linger.ms").unwrap().to_owned())
        };

        assert_eq!(settings(0, &[]), (16, "10".to_owned()));
        assert_eq!(settings(5, &[]), (26, "25".to_owned()));
        assert_eq!(settings(900, &[]), (56, "70".to_owned()));
        assert_eq!(settings(900, &[("queue.buffering.max.kbytes", "8192"), ("linger.ms", "1")]), (8, "1".to_owned()));
    }
}
