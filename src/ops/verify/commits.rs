//! What the `commits` topic says of the order and the time in which ledgers were written and undone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::actual::Actual;
use super::record::{Commit, Role};
use super::scope::Scope;

/// A ledger's last commit.
#[derive(Clone, Copy)]
struct Written {
    offset: i64,
    timestamp: Option<i64>,
}

#[derive(Default)]
pub struct Undo {
    /// That of the last.
    offset: i64,
    /// Those of the ledgers that were taken back, in hex.
    pub hashes: BTreeSet<String>,
}

/// The end of a snapshot.
pub struct Marker {
    pub ledger: u32,
    pub row_counts: BTreeMap<String, u32>,
}

#[derive(Default)]
pub struct CommitLog {
    written: HashMap<u32, Written>,
    pub undos: BTreeMap<u32, Undo>,
    pub markers: Vec<Marker>,
    /// The ledgers that a retraction in any topic names.
    retracted: HashSet<u32>,
    /// Whether retention has removed the topic's beginning.
    pub is_trimmed: bool,
}

impl CommitLog {
    pub fn note_commit(&mut self, scope: &Scope, actual: &Actual) -> Result<()> {
        let commit: Commit = serde_json::from_slice(actual.record.value.as_deref().unwrap_or_default())?;
        if !scope.parts.iter().any(|part| part.name == commit.pipeline) {
            return Ok(());
        }
        match actual.record.role {
            Role::Snapshot => self.markers.push(Marker { ledger: actual.ledger, row_counts: commit.row_counts }),
            Role::Replay => {}
            Role::Retraction => {
                let undo = self.undos.entry(actual.ledger).or_default();
                undo.offset = actual.offset;
                undo.hashes.insert(commit.ledger_hash);
            }
            _ => {
                self.written.insert(actual.ledger, Written { offset: actual.offset, timestamp: actual.timestamp });
            }
        }
        Ok(())
    }

    pub fn note_retraction(&mut self, ledger: u32) {
        self.retracted.insert(ledger);
    }

    pub fn has(&self, ledger: u32) -> bool {
        self.written.contains_key(&ledger)
    }

    /// Whether `ledger` was undone, or may have been by records that have expired.
    pub fn may_be_undone(&self, ledger: u32) -> bool {
        self.retracted.contains(&ledger) || (self.is_trimmed && !self.has(ledger))
    }

    /// Whether an undo of `undone` can have come after the last writing of `ledger`.
    pub fn may_be_undone_after(&self, undone: u32, ledger: u32) -> bool {
        let is_later = |written: &Written| self.undos.get(&undone).is_some_and(|undo| undo.offset > written.offset);
        undone > ledger && self.written.get(&ledger).is_none_or(is_later)
    }

    /// Whether `ledger` was written so many milliseconds ago, or it is not known when.
    pub fn may_be_older(&self, ledger: u32, age: i64) -> bool {
        let timestamp = self.written.get(&ledger).and_then(|written| written.timestamp);
        timestamp.is_none_or(|timestamp| is_older(timestamp, age))
    }
}

pub fn is_older(timestamp: i64, age: i64) -> bool {
    age == 0 || timestamp.saturating_add(age) <= chrono::Utc::now().timestamp_millis()
}
