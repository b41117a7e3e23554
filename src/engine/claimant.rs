//! What one process knows of its part in a pipeline, from session to session.

use std::collections::BTreeMap;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

use super::pace::Pace;
use super::request::Request;
use crate::format::Tally;
use crate::observe::metrics::{METRICS, metric};
use crate::state::{Checkpoint, random_id};
use crate::tables::TableId;

metric!(UNDOS: Counter = "undos", "Times that ledgers were undone");
metric!(UNDONE: Counter = "undone_ledgers", "Ledgers that were undone");

/// What a run has committed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub ledgers: u64,
    pub rows: u64,
    pub tally: Tally,
    /// The first ledger that the run has left unwritten, if it came as far as a claim.
    pub next_ledger: Option<u32>,
    /// Whether a snapshot was still owed at the last commit.
    pub lacks_entries: bool,
    /// Whether any job was.
    pub has_jobs: bool,
}

impl std::ops::AddAssign for Summary {
    fn add_assign(&mut self, later: Self) {
        self.ledgers += later.ledgers;
        self.rows += later.rows;
        self.tally += later.tally;
    }
}

/// What one transaction adds to the summary and the metrics, once it is committed.
#[derive(Clone, Default)]
pub(super) struct Counts {
    pub summary: Summary,
    pub undone_ledgers: u64,
    /// Rows and their bytes.
    tables: BTreeMap<TableId, (u64, u64)>,
}

impl Counts {
    pub fn add_rows(&mut self, table: TableId, rows: u64, bytes: usize) {
        let counts = self.tables.entry(table).or_default();
        counts.0 += rows;
        counts.1 += bytes as u64;
        self.summary.rows += rows;
    }
}

pub struct Claimant {
    pub request: Request,
    pub lease: Duration,
    pub summary: Summary,
    pub(super) instance: String,
    /// The counter of this process's last commit that is known to stand. A later one by another is a rival's.
    pub(super) counter: Option<u64>,
    /// A commit that was reported failed, and may have been made all the same: its checkpoint's counter, and its counts.
    pub(super) in_doubt: Option<(u64, Counts)>,
    pub(super) pace: Pace,
}

impl Claimant {
    pub fn new(request: Request, lease: Duration) -> Self {
        Self {
            request,
            lease,
            summary: Summary::default(),
            instance: random_id(),
            counter: None,
            in_doubt: None,
            pace: Pace::default(),
        }
    }

    pub(super) fn count(&mut self, committed: Counts) {
        self.summary += committed.summary;
        committed.tables.into_iter().for_each(|(table, (rows, bytes))| METRICS.count_rows(table.name(), rows, bytes));
        UNDOS.inc_by((committed.undone_ledgers > 0).into());
        UNDONE.inc_by(committed.undone_ledgers);
    }

    /// Counts the commit in doubt if it stored `last`. That must be read after a claim, and before anything is written.
    pub(super) fn resolve_doubt(&mut self, last: Option<&Checkpoint>) {
        if let Some((counter, counts)) = self.in_doubt.take()
            && last.is_some_and(|last| last.instance == self.instance && last.counter == counter)
        {
            self.count(counts);
        }
    }
}
