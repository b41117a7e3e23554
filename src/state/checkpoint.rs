//! Where a pipeline stands, and the terms under which it got there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::epochs::Epochs;
use super::jobs::Jobs;
use crate::error::fault;
use crate::ledger::Position;
use crate::schema::Revision;
use crate::tables::{Catalog, Decoder, TableId};

pub(super) const VERSION: u32 = 3;

/// What a pipeline writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Bare datums, with the schema's fingerprint in a header.
    Avro,
    AvroConfluent,
    Json,
    Kv,
    Files,
}

impl Format {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Avro => "Avro without --schema-registry",
            Self::AvroConfluent => "Avro with --schema-registry",
            Self::Json => "--format json",
            Self::Kv => "--sink kv",
            Self::Files => "files",
        }
    }

    /// The advice for a pipeline that cannot go on.
    pub fn start_anew(self) -> &'static str {
        match self {
            Self::Files => "export again into another folder, with another --state-dir",
            Self::Kv => "start a new pipeline with another --state-dir",
            Self::Avro | Self::AvroConfluent | Self::Json => "start a new pipeline with another --topic-prefix",
        }
    }

    /// Whether it is one of Kafka's, where several pipelines can share a prefix.
    pub fn is_kafka(self) -> bool {
        matches!(self, Self::Avro | Self::AvroConfluent | Self::Json)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableMark {
    /// From where on it has been written without a gap.
    pub first_ledger: u32,
    /// Its topic's partitions. Keys are placed by their number.
    pub partitions: u32,
    /// The records that were committed to it, which its topic's offsets can never fall below.
    pub records: u64,
    /// Set once a snapshot has filled it. Watched subjects whose spans have a higher serial still lack their entries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub complete_for: Option<u32>,
}

/// The ledgers that a pipeline has reserved for its tables, from its next one on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimedRange {
    /// `None` for a run without an end.
    pub last_ledger: Option<u32>,
}

/// What a pipeline is about to claim, if no other has asked for it first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bid {
    pub tables: BTreeSet<String>,
    pub first_ledger: u32,
    pub last_ledger: Option<u32>,
}

/// A writer's sign of life. Only `status` reads its clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Life {
    /// When it was given, in Unix milliseconds.
    pub at: i64,
    /// Another is due within this time.
    pub lease_ms: u64,
    /// The newest ledger that the writer has seen in its source.
    pub tip: u32,
    /// The ledgers that it has lately committed in a minute.
    pub ledgers_per_minute: u32,
}

/// What the checkpoint has of a watchlist. The subjects are kept beside it, so that it does not grow with them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WatchMark {
    /// How many are watched now.
    pub subjects: usize,
    /// The first ledger of the list as it is now.
    pub first_ledger: u32,
    /// That of the list's last change. No span has a higher one.
    pub serial: u32,
    /// Of all spans, so that a reader knows when it has them whole.
    pub digest: String,
    /// Of the subjects that are watched now, so that a standby can compare its own list.
    pub list_digest: String,
    /// The first and the last of each run of ledgers that a replay wanted, and that the source lacked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<(u32, u32)>,
}

/// Present if the compacted tables are to hold every live entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SnapshotMark {
    /// The last load that was finished.
    pub loaded: Option<Loaded>,
    /// The newest checkpoint that rows were loaded from. No undo may go below it.
    pub floor: Option<u32>,
    /// The newest ledger that a loaded row is stamped with, be it undone since.
    pub newest_stamp: u32,
    /// When the last load for subjects that had joined began, in Unix milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reloaded_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loaded {
    pub checkpoint: u32,
    /// The ledger of its end marker.
    pub ledger: u32,
}

/// A stored format: JSON, the same in sled and in the `checkpoint` topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The version that it was read in. It is always written in this release's.
    #[serde(serialize_with = "current_version")]
    version: u32,
    /// Made at random when the pipeline first starts.
    pub id: String,
    /// Rises with every commit, undos and signs of life too.
    pub counter: u64,
    /// The process that last claimed the pipeline.
    pub instance: String,
    /// The network's passphrase.
    pub network: String,
    pub start_ledger: u32,
    /// The hash of the start ledger, by which a network that was reset is known however short its chain is.
    pub start_hash: Option<String>,
    /// The last committed ledger.
    pub ledger: Option<Position>,
    pub format: Format,
    /// The hex ids of the contracts to which `--contract` narrowed the ledgers of releases 0.1 and 0.2.
    pub contracts: BTreeSet<String>,
    pub shard: Option<(u32, u32)>,
    /// For a shard, the range that it and the other shards divide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_shards: Option<(u32, u32)>,
    /// The id of each of its topics, by the name without the prefix, where the brokers give one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub topic_ids: BTreeMap<String, String>,
    /// The tables in force.
    pub tables: BTreeMap<String, TableMark>,
    #[serde(default)]
    pub epochs: Epochs,
    /// After a snapshot from before the ledger that was asked for: that ledger, where the tables without one begin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history_from: Option<u32>,
    /// For each entry table that was dropped, the first ledger whose changes its topic lacks; 0 if that is not known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<ClaimedRange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bid: Option<Bid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watchlist: Option<WatchMark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<SnapshotMark>,
    /// The digest of the [declarations](super::declarations) in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declarations: Option<String>,
    /// Once a Wasm has been followed: the digest of the [links](super::Links), which are kept with the spans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub links: Option<String>,
    #[serde(default)]
    pub jobs: Jobs,
    /// `None` once the writer has given its lease up.
    #[serde(default)]
    pub writer: Option<Life>,
    /// What the names of tables stand for.
    #[serde(skip)]
    pub catalog: Catalog,
    /// The declarations of its epochs, by their digests.
    #[serde(skip)]
    pub decoders: BTreeMap<String, Arc<Decoder>>,
}

fn current_version<S: serde::Serializer>(_: &u32, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_u32(VERSION)
}

impl Checkpoint {
    /// Of a pipeline that has no tables yet.
    pub fn new(network: &str, format: Format, start_ledger: u32) -> Self {
        Self {
            version: VERSION,
            id: random_id(),
            counter: 0,
            instance: String::new(),
            network: network.to_owned(),
            start_ledger,
            start_hash: None,
            ledger: None,
            format,
            contracts: BTreeSet::new(),
            shard: None,
            all_shards: None,
            topic_ids: BTreeMap::new(),
            tables: BTreeMap::new(),
            epochs: Epochs::default(),
            history_from: None,
            dropped: BTreeMap::new(),
            claim: None,
            bid: None,
            watchlist: None,
            snapshot: None,
            jobs: Jobs::default(),
            writer: None,
            declarations: None,
            links: None,
            catalog: Catalog::default(),
            decoders: BTreeMap::new(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a checkpoint's keys are strings")
    }

    /// Whether its last writer is known to have stopped. One of format 1 never said so.
    pub fn is_given_up(&self) -> bool {
        self.version > 1 && self.writer.is_none()
    }

    /// The ledger to write next.
    pub fn next_ledger(&self) -> u32 {
        self.ledger.map_or(self.start_ledger, |last| last.sequence.saturating_add(1))
    }

    /// The ledger before the next, also if none is committed.
    pub fn last_ledger(&self) -> u32 {
        self.next_ledger().saturating_sub(1)
    }

    /// The schema revision in force.
    pub fn revision(&self) -> Revision {
        self.epochs.last().map_or(Revision::FIRST, |epoch| epoch.revision)
    }

    /// The tables in force.
    pub fn table_ids(&self) -> Result<Vec<TableId>> {
        table_ids(&self.catalog, self.tables.keys())
    }

    /// Whether spans or links are stored beside it.
    pub fn has_spans(&self) -> bool {
        self.watchlist.is_some() || self.links.is_some()
    }

    /// Whether `--contract` is still in force, since no later release has taken the pipeline over.
    pub fn has_contract_filter(&self) -> bool {
        !self.contracts.is_empty() && self.epochs.last().is_none_or(|last| last.release() <= (0, 2))
    }

    /// Whether `table` is in force, in a pipeline that has begun to write.
    pub fn is_writing(&self, table: TableId) -> bool {
        self.ledger.is_some() && self.tables.contains_key(table.name())
    }

    /// The tables that got the rows of `ledger`, or will.
    pub fn tables_at(&self, ledger: u32) -> Result<Vec<TableId>> {
        let mut tables = self.epochs.at(ledger).map_or(Ok(Vec::new()), |epoch| epoch.table_ids(&self.catalog))?;
        tables.retain(|table| table.has_snapshot() || self.history_from.is_none_or(|first| first <= ledger));
        Ok(tables)
    }

    pub fn contract_ids(&self) -> Result<Vec<[u8; 32]>> {
        self.contracts.iter().map(|id| const_hex::decode_to_array(id).context("the checkpoint is not whole")).collect()
    }

    /// The first ledger of a table that is taken up when the pipeline's next is `next`.
    pub(super) fn first_ledger_of(&self, table: TableId, next: u32) -> u32 {
        self.history_from.filter(|_| !table.has_snapshot()).unwrap_or(0).max(next)
    }

    /// Whether entries may remain that the watchlist excludes.
    pub fn owes_sweep(&self) -> bool {
        self.jobs.sweep_from().is_some()
    }

    /// Whether a table lacks the entries that have not changed since its first ledger.
    pub fn holds_changes_only(&self) -> bool {
        let has_snapshot = |name: &str| self.catalog.named(name).is_some_and(TableId::has_snapshot);
        self.tables.iter().any(|(name, mark)| has_snapshot(name) && mark.complete_for.is_none())
    }

    pub fn loaded(&self) -> Option<Loaded> {
        self.snapshot.as_ref()?.loaded
    }

    /// Whether the snapshot that the pipeline begins with is unfinished, so that no ledger may be written yet.
    pub fn awaits_snapshot(&self) -> bool {
        self.jobs.load().is_some_and(|load| load.comes_first)
    }

    /// See [`SnapshotMark::floor`]. A load that has yet to write rows does not count: the chain may have turned.
    pub fn snapshot_floor(&self) -> Option<u32> {
        self.snapshot.as_ref()?.floor
    }

    pub fn advance(&mut self, ledger: Position) {
        if ledger.sequence == self.start_ledger {
            self.start_hash = Some(const_hex::encode(ledger.hash));
        }
        self.ledger = Some(ledger);
    }

    /// Notes that `table` has got more records, if it is in force.
    pub fn count(&mut self, table: TableId, records: usize) {
        if let Some(mark) = self.tables.get_mut(table.name()) {
            mark.records += records as u64;
        }
    }
}

/// The tables with these names, in their usual order.
pub(super) fn table_ids<'a>(catalog: &Catalog, names: impl IntoIterator<Item = &'a String>) -> Result<Vec<TableId>> {
    let mut ids = Vec::new();
    for name in names {
        let Some(id) = catalog.named(name) else {
            fault!(Mismatch, "the checkpoint has a table {name}, which this release lacks"; "upgrade ledgertap");
        };
        ids.push(id);
    }
    ids.sort();
    Ok(ids)
}

/// 128 random bits, in hex.
pub fn random_id() -> String {
    let mut bits = [0; 16];
    getrandom::fill(&mut bits).expect("the system has a source of randomness");
    const_hex::encode(bits)
}
