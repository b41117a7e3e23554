//! How far the brokers are, and what follows for questions to them and for the records that wait for them.
//!
//! A connection has five requests in flight, each with one partition's batch. So a far broker needs large batches, and a
//! queue that never runs empty. A near one takes a whole queue so quickly that the stream can wait for that.

use std::panic::resume_unwind;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Client;

/// The quickest of so many counts, since a busy machine only ever adds to one.
const PROBES: usize = 3;
const NEAR: Duration = Duration::from_millis(2);
/// A broker that is further is treated as one at this distance.
const FARTHEST: Duration = Duration::from_millis(20);

/// The time of a round trip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Distance(pub Duration);

impl Distance {
    /// To the broker that answers questions about `topic`.
    pub fn measure(client: &Client, topic: &str) -> Result<Self> {
        let mut quickest = Self(Duration::MAX);
        for _ in 0..PROBES {
            let asked = Instant::now();
            client.partitions(topic)?;
            quickest.0 = quickest.0.min(asked.elapsed());
            if quickest.is_near() {
                break;
            }
        }
        Ok(quickest)
    }

    pub fn is_near(self) -> bool {
        self.0 < NEAR
    }

    /// librdkafka spins while a partition's next batch is due and its last is in flight, so this outlasts a round trip.
    /// A near broker needs no batch on its way early, and fewer batches are cheaper. A commit does not wait for it.
    pub fn linger(self) -> Duration {
        if self.is_near() { Duration::from_millis(150) } else { Duration::from_millis(30) + 2 * self.0.min(FARTHEST) }
    }
}

/// Asks about each of a few `subjects` at the same time, or a far broker's round trips would add up.
pub fn side_by_side<S: Sync, T: Send>(subjects: &[S], ask: impl Fn(&S) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let asking = Vec::from_iter(subjects.iter().map(|subject| scope.spawn(|| ask(subject))));
        asking.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}
