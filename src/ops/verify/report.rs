//! What a comparison found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::exporters::Variation;
use crate::state::Runs;
use crate::tables::TableId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Problem {
    Missing,
    Repeated,
    Differing,
    /// A record whose key the ledger does not give.
    Unexpected,
    /// A record that names no ledger, and so is not ledgertap's.
    Unreadable,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "missing",
            Self::Repeated => "repeated",
            Self::Differing => "differing",
            Self::Unexpected => "unexpected",
            Self::Unreadable => "unreadable",
        })
    }
}

/// What a topic's records were compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Nothing, since they name no ledger.
    Nowhere,
    Ledger(u32),
    /// What replays have added to a ledger.
    Replayed(u32),
    /// The archive's checkpoint that a snapshot was loaded from.
    Snapshot(u32),
    /// The archive's checkpoint that the topic was folded to.
    Checkpoint(u32),
}

/// The records of one topic and place that have one problem.
#[derive(Debug, Default)]
pub struct Finding {
    pub records: u64,
    /// The key of one of them, escaped.
    pub key: String,
    pub columns: BTreeSet<String>,
}

/// How this release's records differ from an earlier one's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// In this column.
    Value(String),
    Added,
    Retired,
    Count,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(column) => write!(f, "this release gives another {column}"),
            Self::Added => f.write_str("only this release gives them"),
            Self::Retired => f.write_str("this release no longer gives them"),
            Self::Count => f.write_str("this release gives another number of rows"),
        }
    }
}

/// Why a record may differ from what the source gives, or be absent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allowance {
    Earlier {
        release: String,
        change: Change,
    },
    Exporter(Variation),
    /// The table was dropped, and its topic has none of the records from before.
    Dropped,
}

impl Allowance {
    pub(super) fn earlier(release: &str, change: Change) -> Self {
        Self::Earlier { release: release.to_owned(), change }
    }
}

/// The records of one topic that have one allowance.
#[derive(Debug)]
pub struct Allowed {
    pub records: u64,
    pub ledgers: RangeInclusive<u32>,
    pub columns: BTreeSet<String>,
}

/// Ledgers that two of a pipeline and its shards have both written to history tables.
#[derive(Debug, PartialEq, Eq)]
pub struct Overlap {
    pub pipelines: [String; 2],
    pub ledgers: RangeInclusive<u32>,
    pub tables: Vec<TableId>,
}

/// What was compared with an archive.
#[derive(Debug, Default)]
pub struct Folded {
    pub checkpoint: u32,
    /// The keys whose last row up to the checkpoint is the archive's.
    pub equal: u64,
    /// The keys that were written again since, and whose row at the checkpoint compaction has removed.
    pub superseded: u64,
    /// The tables that no snapshot has filled, and of which only the keys in their topics were compared.
    pub partial: Vec<TableId>,
    /// The last snapshot's checkpoint, and how many of its rows are the archive's.
    pub snapshot: Option<(u32, u64)>,
}

#[derive(Debug, Default)]
pub struct Report {
    /// The records that the source gives.
    pub expected: u64,
    /// Those of them that retention or compaction has removed.
    pub removed: u64,
    /// Those of them that have an allowance.
    pub allowed: u64,
    pub problems: BTreeMap<(&'static str, Place, Problem), Finding>,
    pub overlaps: Vec<Overlap>,
    /// The ledgers that no pipeline under the prefix has written to these tables, and that the history needs.
    pub gaps: Vec<(Runs, Vec<String>)>,
    /// The ledgers of these tables that a pipeline wrote only for its watchlist, which the verified one does not share.
    pub other_lists: Vec<(String, Runs, Vec<String>)>,
    /// The pipelines whose entry tables still wait for a snapshot, or for the rest of one.
    pub unloaded: Vec<String>,
    /// Whether the history topics should have rows, and retention has left none.
    pub is_history_gone: bool,
    pub allowances: BTreeMap<(Allowance, &'static str), Allowed>,
    /// The ledgers whose terms the checkpoint no longer has, and which were not compared.
    pub forgotten: Vec<RangeInclusive<u32>>,
    /// The snapshots' rows that the topics hold.
    pub snapshot_rows: u64,
    pub(super) has_replayed_rows: bool,
    pub folded: Option<Folded>,
}

impl Report {
    /// The records that have a problem.
    pub fn wrong(&self) -> u64 {
        self.problems.values().map(|finding| finding.records).sum()
    }

    /// The records that are exactly what the source gives, if there is no problem.
    pub fn equal(&self) -> u64 {
        self.expected - self.removed - self.allowed
    }

    /// Counts one record.
    pub(super) fn add(&mut self, topic: &'static str, place: Place, problem: Problem, key: &[u8]) -> &mut Finding {
        let first = || Finding { key: key.escape_ascii().to_string(), ..Finding::default() };
        let finding = self.problems.entry((topic, place, problem)).or_insert_with(first);
        finding.records += 1;
        finding
    }

    pub(super) fn allow(
        &mut self,
        allowance: Allowance,
        topic: &'static str,
        ledger: u32,
        records: u64,
    ) -> &mut Allowed {
        let first = || Allowed { records: 0, ledgers: ledger..=ledger, columns: BTreeSet::new() };
        let allowed = self.allowances.entry((allowance, topic)).or_insert_with(first);
        allowed.records += records;
        allowed.ledgers = ledger.min(*allowed.ledgers.start())..=ledger.max(*allowed.ledgers.end());
        allowed
    }
}
