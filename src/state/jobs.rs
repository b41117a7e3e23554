//! What a pipeline still owes, as its checkpoint stores it.
//!
//! A job waits, and then begins, which fixes its scope. A change of terms adds a job, or joins the one of its kind that
//! is waiting, and never touches one that has begun. So there are at most two of a kind.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
pub enum Job {
    /// Fill the tables that lack entries from a history archive.
    Snapshot { load: Option<Load> },
    /// Remove the entries of subjects that have left the watchlist.
    Sweep {
        /// The first ledger whose list excluded some.
        first_ledger: u32,
        /// Once it has begun, the tables that are done.
        swept: Option<BTreeSet<String>>,
    },
    /// Write the history of subjects that have joined the watchlist. Their spans say which those are.
    Replay {
        /// A subject that is new gets the ledgers that closed at this time or later, in Unix milliseconds.
        since: Option<i64>,
        pass: Option<Pass>,
    },
    /// Find the contracts that already run a Wasm which has come to be followed, in a history archive.
    Census,
}

/// A snapshot that has begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load {
    /// The archive's checkpoint. A later one can take its place, for the entries after `last_key`.
    pub checkpoint: u32,
    /// It is for the watched subjects whose spans have this serial or a lower one.
    pub complete_for: u32,
    /// Whether the pipeline's first ledger waits for it.
    #[serde(default)]
    pub comes_first: bool,
    /// Its tables, with the rows that each has got.
    pub rows: BTreeMap<String, u64>,
    /// The last entry that was written or passed over: its `LedgerKey`'s XDR, in base64.
    pub last_key: Option<String>,
    /// Thousandths of the archive that are done.
    pub done: u16,
    pub seconds_left: Option<u64>,
}

/// A replay that has begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    /// Where the history of a subject that is new begins. One that returns goes on from its last span.
    pub newcomers_from: u32,
    /// No subject's history begins before this: the first ledger after the last ones that the source lacked.
    pub floor: u32,
    pub next_ledger: u32,
    pub last_ledger: u32,
    /// The rows that each table has got.
    pub rows: BTreeMap<String, u64>,
}

/// Oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jobs(pub(super) Vec<Job>);

impl Jobs {
    pub fn iter(&self) -> impl Iterator<Item = &Job> {
        self.0.iter()
    }

    pub fn has_snapshot(&self) -> bool {
        self.iter().any(|job| matches!(job, Job::Snapshot { .. }))
    }

    pub fn has_census(&self) -> bool {
        self.0.contains(&Job::Census)
    }

    pub fn end_census(&mut self) {
        self.0.retain(|job| *job != Job::Census);
    }

    pub fn load(&self) -> Option<&Load> {
        self.iter().find_map(|job| if let Job::Snapshot { load } = job { load.as_ref() } else { None })
    }

    pub fn load_mut(&mut self) -> Option<&mut Load> {
        self.0.iter_mut().find_map(|job| if let Job::Snapshot { load } = job { load.as_mut() } else { None })
    }

    pub(super) fn take_load(&mut self) -> Option<Load> {
        let load = self.load().cloned();
        self.0.retain(|job| !matches!(job, Job::Snapshot { load: Some(_) }));
        load
    }

    /// Adds a waiting snapshot, or removes it.
    pub(super) fn owe_snapshot(&mut self, is_owed: bool) {
        const WAITING: Job = Job::Snapshot { load: None };
        self.0.retain(|job| is_owed || *job != WAITING);
        if is_owed && !self.0.contains(&WAITING) {
            self.0.push(WAITING);
        }
    }

    /// The first ledger of the oldest sweep, if any is owed.
    pub fn sweep_from(&self) -> Option<u32> {
        self.iter().find_map(|job| if let Job::Sweep { first_ledger, .. } = *job { Some(first_ledger) } else { None })
    }

    /// The tables that the oldest sweep has done. It has begun once this is called.
    pub fn swept_mut(&mut self) -> Option<&mut BTreeSet<String>> {
        self.0.iter_mut().find_map(|job| match job {
            Job::Sweep { swept, .. } => Some(swept.get_or_insert_default()),
            _ => None,
        })
    }

    pub fn end_sweep(&mut self) {
        self.0.retain(|job| !matches!(job, Job::Sweep { swept: Some(_), .. }));
    }

    pub(super) fn owe_sweep(&mut self, first_ledger: u32) {
        if !self.iter().any(|job| matches!(job, Job::Sweep { swept: None, .. })) {
            self.0.push(Job::Sweep { first_ledger, swept: None });
        }
    }

    pub fn has_replay(&self) -> bool {
        self.iter().any(|job| matches!(job, Job::Replay { .. }))
    }

    /// The time from which the waiting replay gives new subjects their history.
    pub fn replay_since(&self) -> Option<i64> {
        self.iter().find_map(|job| if let Job::Replay { since, pass: None } = *job { since } else { None })
    }

    pub fn pass(&self) -> Option<&Pass> {
        self.iter().find_map(|job| if let Job::Replay { pass, .. } = job { pass.as_ref() } else { None })
    }

    pub fn pass_mut(&mut self) -> Option<&mut Pass> {
        self.0.iter_mut().find_map(|job| if let Job::Replay { pass, .. } = job { pass.as_mut() } else { None })
    }

    /// The waiting replay keeps the earliest time that was asked for.
    pub(super) fn owe_replay(&mut self, asked: Option<i64>) {
        match self.0.iter_mut().find(|job| matches!(job, Job::Replay { pass: None, .. })) {
            Some(Job::Replay { since, .. }) => *since = since.iter().copied().chain(asked).min(),
            _ => self.0.push(Job::Replay { since: asked, pass: None }),
        }
    }

    pub(super) fn begin_replay(&mut self, begun: Pass) {
        if let Some(Job::Replay { pass, .. }) = self.0.iter_mut().find(|job| matches!(job, Job::Replay { .. })) {
            *pass = Some(begun);
        }
    }

    pub(super) fn end_replay(&mut self) {
        self.0.retain(|job| !matches!(job, Job::Replay { pass: Some(_), .. }));
    }

    /// Takes note that the ledgers from `next` on are undone.
    pub(super) fn rewind(&mut self, next: u32) {
        for job in &mut self.0 {
            match job {
                Job::Sweep { first_ledger, .. } => *first_ledger = next.min(*first_ledger),
                Job::Replay { pass: Some(pass), .. } => {
                    pass.next_ledger = next.min(pass.next_ledger);
                    pass.last_ledger = (next - 1).min(pass.last_ledger);
                }
                Job::Replay { pass: None, .. } | Job::Snapshot { .. } | Job::Census => {}
            }
        }
    }
}
