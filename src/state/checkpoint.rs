//! Where a pipeline stands, and the terms under which it got there.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::epochs::Epochs;
use crate::error::fault;
use crate::ledger::Position;
use crate::schema::Revision;
use crate::tables::{Catalog, TableId};

const VERSION: u32 = 2;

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
    /// Set once a snapshot has filled it. Watched subjects that joined after this ledger still lack their entries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub complete_for: Option<u32>,
}

/// The ledgers that a pipeline has reserved for its tables, from its next one on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchMark {
    /// How many are watched now.
    pub subjects: usize,
    /// The first ledger of the list as it is now.
    pub first_ledger: u32,
    /// The latest ledger at which one of them joined.
    pub last_joined: u32,
    /// Of all spans, so that a reader knows when it has them whole.
    pub digest: String,
    /// Entries may remain that the list has excluded from this ledger on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep_from: Option<u32>,
}

/// Present if the compacted tables are to hold every live entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotMark {
    pub loading: Option<Load>,
    /// The last load that was finished.
    pub loaded: Option<Loaded>,
    /// The newest ledger that loaded rows may be stamped with though it was taken back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undone_stamp: Option<u32>,
}

/// A snapshot that has begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load {
    /// The archive's checkpoint.
    pub checkpoint: u32,
    /// It is for the watched subjects that had joined by this ledger.
    pub complete_for: u32,
    /// Its tables, with the rows that each has got.
    pub rows: BTreeMap<String, u64>,
    /// The last entry that was written or passed over: its `LedgerKey`'s XDR, in base64.
    pub last_key: Option<String>,
    /// Thousandths of the archive that are done.
    pub done: u16,
    pub seconds_left: Option<u64>,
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
    pub claim: Option<Claim>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bid: Option<Bid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watchlist: Option<WatchMark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<SnapshotMark>,
    /// `None` once the writer has given its lease up.
    #[serde(default)]
    pub writer: Option<Life>,
    /// What the names of tables stand for.
    #[serde(skip)]
    pub catalog: Catalog,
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
            tables: BTreeMap::new(),
            epochs: Epochs::default(),
            history_from: None,
            dropped: BTreeMap::new(),
            claim: None,
            bid: None,
            watchlist: None,
            snapshot: None,
            writer: None,
            catalog: Catalog::default(),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } =
            serde_json::from_slice(bytes).context("the checkpoint is not one of ledgertap's")?;
        super::refuse_newer("the checkpoint", version, VERSION)?;
        let mut checkpoint: Self = serde_json::from_slice(bytes).context("the checkpoint is not whole")?;
        if version == 1 {
            checkpoint.epochs = Epochs::of_format_1(checkpoint.start_ledger, &checkpoint.tables);
        }
        if checkpoint.revision() > Revision::LATEST {
            let revision = checkpoint.revision();
            fault!(Mismatch, "the checkpoint has schema revision {revision}, which this release lacks"; "upgrade ledgertap");
        }
        Ok(checkpoint)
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
        self.tables_in(&self.catalog)
    }

    pub fn tables_in(&self, catalog: &Catalog) -> Result<Vec<TableId>> {
        table_ids(catalog, self.tables.keys())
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

    /// Whether entries may remain that the watchlist excludes.
    pub fn owes_sweep(&self) -> bool {
        self.watchlist.as_ref().is_some_and(|list| list.sweep_from.is_some())
    }

    pub fn loading(&self) -> Option<&Load> {
        self.snapshot.as_ref()?.loading.as_ref()
    }

    pub fn loading_mut(&mut self) -> Option<&mut Load> {
        self.snapshot.as_mut()?.loading.as_mut()
    }

    pub fn loading_tables(&self) -> Result<Vec<TableId>> {
        let mut tables = self.table_ids()?;
        tables.retain(|table| self.loading().is_some_and(|load| load.rows.contains_key(table.name())));
        Ok(tables)
    }

    pub fn loaded(&self) -> Option<Loaded> {
        self.snapshot.as_ref()?.loaded
    }

    /// Whether the snapshot that the pipeline begins with is unfinished, so that no ledger may be written yet.
    pub fn awaits_snapshot(&self) -> bool {
        self.loading().is_some() && self.next_ledger() == self.start_ledger
    }

    /// Whether the sweep that is owed must end before another load begins. A sweep knows a row with an undone stamp to
    /// be no newer than the [floor](Self::snapshot_floor), which that load would raise.
    pub fn sweeps_before_loading(&self) -> bool {
        let sweep_from = self.watchlist.as_ref().and_then(|list| list.sweep_from);
        let undone_stamp = self.snapshot.as_ref().and_then(|snapshot| snapshot.undone_stamp);
        sweep_from.zip(undone_stamp).is_some_and(|(from, stamp)| from <= stamp)
    }

    /// Whether a snapshot was asked for, and has yet to bring some table's entries.
    pub fn lacks_entries(&self) -> Result<bool> {
        let lacks = |table: &TableId| {
            let joined = self.watchlist.as_ref().filter(|_| table.has_owners()).map_or(0, |list| list.last_joined);
            table.has_snapshot() && self.tables[table.name()].complete_for.is_none_or(|ledger| ledger < joined)
        };
        Ok(self.snapshot.is_some() && self.table_ids()?.iter().any(lacks))
    }

    /// The newest checkpoint that rows were loaded from. No undo may go below it. A load that has yet to write any
    /// does not count, since it may still find that the chain has turned.
    pub fn snapshot_floor(&self) -> Option<u32> {
        let loaded = self.loaded().map(|loaded| loaded.checkpoint);
        loaded.max(self.loading().filter(|load| load.last_key.is_some()).map(|load| load.checkpoint))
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
