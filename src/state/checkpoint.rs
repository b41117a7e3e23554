//! Where a pipeline stands, and what about it must not change unasked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use crate::error::fault;
use crate::ledger::{Network, Position, Strkey};
use crate::source::lake::FIRST_LEDGER;
use crate::tables::TableId;

const VERSION: u32 = 1;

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
}

/// The tables that a run asks for.
#[derive(Clone, Debug, Default)]
pub struct TableChoice {
    /// What a new pipeline takes if none are listed.
    pub default: Vec<TableId>,
    pub listed: Option<Vec<TableId>>,
    /// The only ways in which a pipeline's set may change.
    pub add: Vec<TableId>,
    pub drop: Vec<TableId>,
}

impl TableChoice {
    /// The tables of a pipeline that has `current` so far, which for a new one are none.
    pub fn wanted(&self, current: &[TableId]) -> Vec<TableId> {
        let base = self.listed.as_deref().unwrap_or(if current.is_empty() { &self.default } else { current });
        let is_wanted =
            |table: &TableId| (base.contains(table) || self.add.contains(table)) && !self.drop.contains(table);
        TableId::ALL.iter().copied().filter(is_wanted).collect()
    }
}

/// What a run asks of a pipeline.
#[derive(Clone, Debug)]
pub struct Terms {
    pub network: Network,
    pub format: Format,
    pub tables: TableChoice,
    pub contracts: Vec<[u8; 32]>,
    /// For a shard, its ledgers.
    pub shard: Option<(u32, u32)>,
}

/// Where a run was asked to begin.
pub struct Start<'a> {
    /// The ledger, if the user named one.
    pub number: Option<u32>,
    /// Finds the first ledger of a pipeline that has written none, given the one that an earlier run chose. It may ask
    /// the lake.
    pub resolve: &'a dyn Fn(Option<u32>) -> Result<u32>,
    /// Refuses a checkpoint, with its journal, that the source does not continue. It is for a sink to ask before it
    /// disturbs another instance; the run itself looks again afterwards.
    pub vet: &'a dyn Fn(&Checkpoint, Journal) -> Result<()>,
}

impl Start<'_> {
    /// For work that reads no lake, on a pipeline that keeps its first ledger.
    pub const KEPT: Start<'static> =
        Start { number: None, resolve: &|chosen| Ok(chosen.unwrap_or(FIRST_LEDGER)), vet: &|_, _| Ok(()) };
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableMark {
    pub first_ledger: u32,
    /// Its topic's partitions. Keys are placed by their number.
    pub partitions: u32,
    /// The records that were committed to it, which its topic's offsets can never fall below.
    pub records: u64,
}

/// A stored format: JSON, the same in sled and in the `checkpoint` topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    /// Made at random when the pipeline first starts.
    pub id: String,
    /// Rises with every commit, undos too.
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
    /// The hex ids of the contracts that `--contract` keeps.
    contracts: BTreeSet<String>,
    pub shard: Option<(u32, u32)>,
    pub tables: BTreeMap<String, TableMark>,
}

impl Checkpoint {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } =
            serde_json::from_slice(bytes).context("the checkpoint is not one of ledgertap's")?;
        if version > VERSION {
            fault!(
                Mismatch,
                "the checkpoint has format version {version}, and this release reads up to {VERSION}: upgrade ledgertap"
            );
        }
        serde_json::from_slice(bytes).context("the checkpoint is not whole")
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a checkpoint's keys are strings")
    }

    /// The ledger to write next.
    pub fn next_ledger(&self) -> u32 {
        self.ledger.map_or(self.start_ledger, |last| last.sequence.saturating_add(1))
    }

    pub fn table_ids(&self) -> Result<Vec<TableId>> {
        let mut ids = Vec::new();
        for name in self.tables.keys() {
            let Some(id) = TableId::named(name) else {
                fault!(Mismatch, "the checkpoint has a table {name}, which this release lacks: upgrade ledgertap");
            };
            ids.push(id);
        }
        ids.sort();
        Ok(ids)
    }

    pub fn contract_ids(&self) -> Result<Vec<[u8; 32]>> {
        self.contracts.iter().map(|id| const_hex::decode_to_array(id).context("the checkpoint is not whole")).collect()
    }

    /// The terms under which the pipeline goes on as it is.
    pub fn terms(&self) -> Result<Terms> {
        let (network, tables) = (Network::new(&self.network), TableChoice::default());
        Ok(Terms { network, format: self.format, tables, contracts: self.contract_ids()?, shard: self.shard })
    }

    /// Whether the table had rows written for `ledger`.
    pub fn covers(&self, table: TableId, ledger: u32) -> bool {
        self.tables.get(table.name()).is_some_and(|mark| mark.first_ledger <= ledger)
    }

    pub fn advance(&mut self, ledger: Position) {
        if ledger.sequence == self.start_ledger {
            self.start_hash = Some(const_hex::encode(ledger.hash));
        }
        self.ledger = Some(ledger);
    }

    pub fn rewind(&mut self, survivor: Position) {
        self.ledger = Some(survivor);
        let next = self.next_ledger();
        self.start_hash.take_if(|_| next <= self.start_ledger);
        self.tables.values_mut().for_each(|mark| mark.first_ledger = mark.first_ledger.min(next));
    }

    /// The checkpoint from which a run with these terms goes on, or the reason why it must not.
    pub fn settle(stored: Option<Self>, terms: &Terms, start: &Start) -> Result<Self> {
        let mut checkpoint = match stored {
            Some(stored) if stored.ledger.is_some() => stored.check(terms, start).map(|()| stored)?,
            // Nothing was written under the old terms, so a mistake in them can still be mended.
            unused => {
                let earlier = unused.as_ref().filter(|old| old.network == terms.network.passphrase());
                let start_ledger = (start.resolve)(earlier.map(|old| old.start_ledger))?;
                let (id, counter, instance, tables) = match unused {
                    Some(old) => (old.id, old.counter, old.instance, old.tables),
                    None => (random_id(), 0, String::new(), BTreeMap::new()),
                };
                let mark = TableMark { first_ledger: start_ledger, ..TableMark::default() };
                Self {
                    version: VERSION,
                    id,
                    counter,
                    instance,
                    network: terms.network.passphrase().to_owned(),
                    start_ledger,
                    start_hash: None,
                    ledger: None,
                    format: terms.format,
                    contracts: hex_set(&terms.contracts),
                    shard: terms.shard,
                    tables: tables.into_keys().map(|name| (name, mark.clone())).collect(),
                }
            }
        };
        checkpoint.choose_tables(&terms.tables)?;
        Ok(checkpoint)
    }

    fn check(&self, terms: &Terms, start: &Start) -> Result<()> {
        let anew = self.format.start_anew();
        if self.network != terms.network.passphrase() {
            let (ours, theirs) = (&self.network, terms.network.passphrase());
            fault!(
                Mismatch,
                "the pipeline is of the network {ours:?}, but the source is of {theirs:?}: mend --source, or {anew}"
            );
        }
        if self.format != terms.format {
            let (was, is) = (self.format.describe(), terms.format.describe());
            fault!(
                Mismatch,
                "the pipeline writes {was}, and this run would write {is}: use the same format, or {anew}"
            );
        }
        if self.contracts != hex_set(&terms.contracts) {
            let flags: Vec<_> =
                self.contract_ids()?.iter().map(|id| format!("--contract {}", Strkey::Contract(id))).collect();
            let was = if flags.is_empty() { "no --contract".to_owned() } else { flags.join(" ") };
            fault!(Mismatch, "the pipeline runs with {was}, and this run has another filter: use the same, or {anew}");
        }
        if let Some((first, last)) = self.shard.filter(|_| self.shard != terms.shard) {
            fault!(
                Mismatch,
                "this shard has ledgers {first} to {last}, and this run gives it others: use the same range, or {anew}"
            );
        }
        let (first, next) = (self.start_ledger, self.next_ledger());
        match start.number {
            Some(asked) if asked < first => fault!(
                Mismatch,
                "--start-ledger {asked} is before ledger {first}, where the pipeline began: leave it out to go on \
                 from {next}, or {anew}"
            ),
            Some(asked) if asked > next => fault!(
                Mismatch,
                "--start-ledger {asked} would skip ledgers, since the pipeline's next is {next}: leave it out to go \
                 on from there, or {anew}"
            ),
            _ => Ok(()),
        }
    }

    fn choose_tables(&mut self, choice: &TableChoice) -> Result<()> {
        let current = self.table_ids()?;
        let wanted = choice.wanted(&current);
        if wanted.is_empty() {
            fault!(Usage, "no table is left to write");
        }
        let added =
            TableId::list(wanted.iter().filter(|table| !current.contains(table) && !choice.add.contains(table)));
        let dropped =
            TableId::list(current.iter().filter(|table| !wanted.contains(table) && !choice.drop.contains(table)));
        let changes =
            [("--add-tables", added), ("--drop-tables", dropped)].into_iter().filter(|(_, names)| !names.is_empty());
        let flags: Vec<_> = changes.map(|(flag, names)| format!("{flag} {names}")).collect();
        let (first_ledger, mut marks) = (self.next_ledger(), std::mem::take(&mut self.tables));
        if self.ledger.is_some() && !flags.is_empty() {
            let way = match self.format {
                Format::Files => format!("export those, or {}", self.format.start_anew()),
                _ => format!(
                    "leave out --tables to keep those, or change them from ledger {first_ledger} on with {}",
                    flags.join(" ")
                ),
            };
            fault!(
                Mismatch,
                "the pipeline's tables are {}, and this run asks for others: {way}",
                TableId::list(&current)
            );
        }
        let mark = |table: &TableId| {
            (
                table.name().to_owned(),
                marks.remove(table.name()).unwrap_or(TableMark { first_ledger, ..Default::default() }),
            )
        };
        self.tables = wanted.iter().map(mark).collect();
        Ok(())
    }
}

/// 128 random bits, in hex.
pub fn random_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    // The standard library seeds these from the operating system.
    let half = || RandomState::new().hash_one(std::time::SystemTime::now());
    format!("{:016x}{:016x}", half(), half())
}

fn hex_set(ids: &[[u8; 32]]) -> BTreeSet<String> {
    ids.iter().map(const_hex::encode).collect()
}
