//! Where rows go. A sink takes encoded records, and knows no XDR.

pub mod files;
pub mod kafka;
pub mod kv;
mod visit;

use anyhow::Result;
use bytes::Bytes;

use crate::format::{Encoder, Encoding, RecordKind, Records};
use crate::ledger::Position;
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Start};
use crate::tables::TableId;
pub use visit::VisitSink;

/// One ledger, ready to be written.
#[derive(Debug, Default)]
pub struct Encoded {
    pub position: Position,
    /// The ledger before it. For a pipeline's first, the close time is a stand-in: its own.
    pub parent: Position,
    pub records: Records,
    /// The rows again for Parquet, if the sink asked for them.
    pub cells: Records,
    /// Ledgers up to this one are final, and need no undo bundle.
    pub final_through: u32,
    /// If the ledger is live and the sink asked for it: a lake's file with only this ledger in it.
    pub archive: Option<Bytes>,
}

impl Encoded {
    pub fn is_live(&self) -> bool {
        self.position.sequence > self.final_through
    }
}

/// Where a sink stands, and what it wants of each ledger.
#[derive(Clone, Debug)]
pub struct Resume {
    pub checkpoint: Checkpoint,
    pub encoder: Encoder,
    pub wants_cells: bool,
    pub wants_archive: bool,
}

impl Resume {
    /// For the checkpoint's tables and filter, with nothing else wanted.
    pub fn new(checkpoint: Checkpoint, encoding: Encoding) -> Result<Self> {
        let encoder =
            Encoder { contracts: checkpoint.contract_ids()?, ..Encoder::new(encoding, checkpoint.table_ids()?) };
        Ok(Self { checkpoint, encoder, wants_cells: false, wants_archive: false })
    }
}

/// The records that take one ledger back.
#[derive(Debug, Default)]
pub struct Retraction {
    /// The ledger's rows in history tables, of which only the keys count.
    pub history: Records,
    /// Its entry changes reversed: rows to restore, and removals for entries that must go.
    pub entries: Records,
}

/// A key with its earlier value, or with none for a tombstone.
pub type Reversal<'a> = (&'a [u8], Option<&'a [u8]>);

impl Retraction {
    /// What to write to each table.
    pub fn records(&self) -> impl Iterator<Item = (TableId, Vec<Reversal<'_>>)> {
        let history = self.history.tables().map(|rows| (rows.table, rows.iter().map(|row| (row.key, None)).collect()));
        let entries = self.entries.tables().map(|rows| {
            let mut records = Vec::new();
            for record in rows.iter() {
                // An entry that never was gets no `deleted` row before its tombstone.
                if record.kind == RecordKind::Removal {
                    records.pop();
                }
                records.push((record.key, record.value));
            }
            (rows.table, records)
        });
        history.chain(entries)
    }
}

/// Works out the [`Retraction`] of a bundle that holds an [`Encoded::archive`], given the ledger that will survive.
pub type Retract<'a> = &'a dyn Fn(&Bundle, &Resume, Position) -> Result<Retraction>;

/// A destination that keeps its own checkpoint.
///
/// - **Order.** [`recover`](Self::recover) comes first. Then [`write`](Self::write) gets consecutive ledgers from
///   the checkpoint's next one on, each linked to the one before.
/// - **Atomicity.** A ledger's rows and the checkpoint that counts it become visible together or not at all, whenever
///   the process dies. A sink never splits a ledger, and never drops a row.
/// - **Errors.** After any error, what was written since the last commit may or may not stand, and only `recover` may
///   be called. It tells which, and the caller writes again from there, so nothing is repeated. It is worth calling
///   only after a `Down`.
pub trait Sink {
    /// Settles whatever an earlier run or a failure left open.
    fn recover(&mut self, start: &Start) -> Result<Resume>;

    /// Takes the next ledger. It need not be visible or durable yet.
    fn write(&mut self, ledger: &Encoded) -> Result<()>;

    /// Makes what was written durable and visible. Files are the exception: they wait for their batch to fill.
    fn commit(&mut self) -> Result<()>;

    /// Follows the last commit of a run, for what a commit leaves waiting.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called now and then while there is nothing to write and nothing uncommitted.
    fn idle(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called between commits, however busy the run is, to see that what was committed still stands.
    fn patrol(&mut self) -> Result<()> {
        Ok(())
    }

    /// The ledgers that can be undone, newest first. Only called with nothing uncommitted.
    fn journal(&self) -> Result<Vec<Bundle>> {
        Ok(Vec::new())
    }

    /// Takes back `bundles`, which are the first of [`journal`](Self::journal), and moves the checkpoint to the
    /// parent of the last: all atomically. Returns where the sink then stands.
    fn undo(&mut self, _bundles: &[Bundle], _retract: Retract) -> Result<Resume> {
        anyhow::bail!("this sink cannot undo")
    }
}
