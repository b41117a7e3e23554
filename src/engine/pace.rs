//! How much a transaction may hold: as much as the sink has shown that it acknowledges in good time.

use std::time::Duration;

/// While catching up, a commit is due after this long, unless commits are slow.
const INTERVAL: Duration = Duration::from_secs(1);
/// The most that any transaction holds, beyond its last ledger.
const MOST_BYTES: usize = 1 << 30;
/// A quota lets a first burst through, so a transaction is at most this many times the largest that went well.
const GROWTH: usize = 4;
/// The interval is this many times the quickest commit, so that round trips to a far broker are a small part of it.
const COMMIT_SHARE: u32 = 24;

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// With none, each ledger is committed alone.
    bytes: usize,
    /// After a failure, what `bytes` may grow to. It rises slowly.
    ceiling: usize,
    quickest_commit: Option<Duration>,
}

impl Default for Pace {
    fn default() -> Self {
        Self { bytes: 0, ceiling: MOST_BYTES, quickest_commit: None }
    }
}

impl Pace {
    /// `target` is the longest that a transaction should take from its first write to its acknowledgement.
    pub fn is_due(&self, bytes: usize, open_for: Duration, target: Duration) -> bool {
        let stretched = self.quickest_commit.unwrap_or_default() * COMMIT_SHARE;
        bytes >= self.bytes || open_for >= stretched.max(INTERVAL).min(target / 2)
    }

    /// A transaction of `bytes` was acknowledged `open_for` after its first write, the last `commit` of that in committing.
    pub fn committed(&mut self, bytes: usize, open_for: Duration, commit: Duration, target: Duration) {
        let in_good_time = bytes as f64 * target.as_secs_f64() / open_for.as_secs_f64().max(1e-6);
        let proven = self.bytes.max(bytes.saturating_mul(GROWTH));
        self.ceiling = (self.ceiling + self.ceiling / 16 + 1).min(MOST_BYTES);
        self.bytes = proven.min(in_good_time as usize).min(self.ceiling);
        self.quickest_commit = Some(self.quickest_commit.map_or(commit, |quickest| quickest.min(commit)));
    }

    /// A transaction of `bytes` failed. `was_late` says that it had run out of time.
    pub fn failed(&mut self, bytes: usize, was_late: bool) {
        self.bytes = 0;
        if was_late {
            self.ceiling = bytes / GROWTH;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET: Duration = Duration::from_secs(5);

    /// The ledgers in each transaction, when they are ready at once and the link takes so many bytes a second.
    fn sizes(pace: &mut Pace, ledger_bytes: usize, rate: f64) -> Vec<usize> {
        let transaction = |_| {
            let ledgers = (1..).find(|ledgers| pace.is_due(ledgers * ledger_bytes, Duration::ZERO, TARGET)).unwrap();
            let took = Duration::from_secs_f64((ledgers * ledger_bytes) as f64 / rate);
            pace.committed(ledgers * ledger_bytes, took, took, TARGET);
            ledgers
        };
        (0..6).map(transaction).collect()
    }

    #[test]
    fn transactions_grow_from_one_ledger_to_what_the_link_delivers_in_time() {
        assert_eq!(sizes(&mut Pace::default(), 4 << 20, 1e9), [1, 4, 16, 64, 256, 256]);
        assert_eq!(sizes(&mut Pace::default(), 30_000, 40_000.0), [1, 4, 7, 7, 7, 7]);
        assert_eq!(sizes(&mut Pace::default(), 1 << 20, 40_000.0), [1; 6]);
    }

    #[test]
    fn a_transaction_that_ran_out_of_time_is_not_tried_again_at_that_size() {
        let mut pace = Pace::default();
        pace.failed(40 << 20, true);

        assert!(sizes(&mut pace, 1 << 20, 1e9).iter().all(|&ledgers| ledgers < 15));
    }
}
