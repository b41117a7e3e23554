//! What one process knows of its part in a pipeline, from session to session.

use std::time::Duration;

use super::pace::Pace;
use super::request::Request;
use crate::format::Tally;
use crate::state::random_id;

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

pub struct Claimant {
    pub request: Request,
    pub lease: Duration,
    pub summary: Summary,
    pub(super) instance: String,
    /// The counter of this process's last commit that is known to stand. A later one by another is a rival's.
    pub(super) counter: Option<u64>,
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
            pace: Pace::default(),
        }
    }
}
