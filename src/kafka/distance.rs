//! How far the brokers are, and what follows for questions to them and for the records that wait for them.
//!
//! A connection has five requests in flight, each with one partition's batch. So a far broker needs large batches, and a
//! queue that never runs empty. A near one takes a whole queue so quickly that the stream can wait for that.

use std::panic::resume_unwind;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Client;

/// How many round trips are timed. The quickest counts, since a busy machine only ever adds time.
const PROBES: usize = 3;
const NEAR: Duration = Duration::from_millis(2);
/// A broker that is further is treated as one at this distance.
const FARTHEST: Duration = Duration::from_millis(20);
/// Declared contracts can have thousands of topics, and a container may allow fewer threads than that.
const MOST_THREADS: usize = 64;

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

/// Asks about many `subjects` at the same time, or a far broker's round trips would add up. Answers are in their order.
pub fn side_by_side<S: Sync, T: Send>(subjects: &[S], ask: impl Fn(&S) -> Result<T> + Sync) -> Result<Vec<T>> {
    let ask_each = |share: &[S]| share.iter().map(&ask).collect::<Result<Vec<_>>>();
    let shares = subjects.chunks(subjects.len().div_ceil(MOST_THREADS).max(1));
    thread::scope(|scope| {
        let threads = shares.map(|share| thread::Builder::new().spawn_scoped(scope, move || ask_each(share)));
        let mut answers = Vec::new();
        for thread in threads.collect::<Result<Vec<_>, _>>().context("cannot start a thread")? {
            answers.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(answers)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_of_topics_share_a_few_threads_and_are_answered_in_order() {
        let topics = Vec::from_iter(0..2_000);

        let answers = side_by_side(&topics, |&topic| Ok((topic, thread::current().id()))).unwrap();

        let (answered, threads): (Vec<_>, std::collections::HashSet<_>) = answers.into_iter().unzip();
        assert_eq!(answered, topics);
        assert!((2..=MOST_THREADS).contains(&threads.len()), "{}", threads.len());
    }
}
