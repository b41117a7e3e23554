//! Where rows go. A sink takes encoded records, knows no XDR, and decides nothing: the engine plans, and alone
//! advances the checkpoint.

pub mod files;
pub mod kafka;
pub mod kv;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;

use crate::contracts::code::Pointer;
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::Position;
use crate::shutdown::Shutdown;
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Local, Locked, SpanChange, Spans, State};
use crate::tables::{Decoder, TableId};

/// A destination that keeps a pipeline's rows together with its checkpoint.
///
/// A start calls [`inspect`](Self::inspect) and [`admit`](Self::admit), then [`claim`](Self::claim), then those two
/// again, since only what is read after the claim is final.
pub trait Sink {
    /// What is stored. It changes nothing, and disturbs no writer.
    fn inspect(&mut self, interest: &Interest) -> Result<Stored>;

    /// Refuses a planned checkpoint that the destination no longer fits, and notes in it how new tables are
    /// partitioned. Returns warnings. It changes nothing either.
    fn admit(&mut self, _planned: &mut Checkpoint, _stored: Option<&Checkpoint>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The bundles of the ledgers that can be undone, from `top` down.
    fn journal(&self, _top: Option<Position>) -> Result<Vec<Bundle>> {
        Ok(Vec::new())
    }

    /// The last checkpoint that any writer has sent, committed or not. It is cheap, for a standby to watch.
    fn pulse(&mut self) -> Result<Option<Checkpoint>> {
        Ok(None)
    }

    /// Makes what `planned` needs, fences every earlier writer, and settles what those left open.
    fn claim(&mut self, planned: &Checkpoint) -> Result<Box<dyn Session>>;

    /// Called between commits, to see that what was committed still stands. An error ends the session.
    fn patrol(&mut self, _committed: &Checkpoint) -> Result<()> {
        Ok(())
    }
}

/// The right to write, from a claim to the first error.
///
/// - **Order.** [`adopt`](Self::adopt) comes before any row. [`write`](Self::write) gets consecutive ledgers, each
///   linked to the one before.
/// - **Atomicity.** All that is written between two commits becomes visible with the second's checkpoint or not at
///   all, whenever the process dies. A sink never splits a ledger, and never drops a row.
/// - **Errors.** After any error the session is dropped. What was written since the last commit may or may not stand:
///   the next claim tells which, and the engine writes again from there, so nothing is repeated.
pub trait Session {
    /// Takes the terms that the engine has settled on, and says what it wants for them.
    fn adopt(&mut self, checkpoint: &Checkpoint) -> Result<Demand>;

    /// The contracts that other runs have followed here before `ledger`, each with the Wasm that it was found by.
    fn followed_before(&self, _ledger: u32) -> Vec<([u8; 32], [u8; 32])> {
        Vec::new()
    }

    /// Takes the next ledger. It need not be visible or durable yet.
    fn write(&mut self, ledger: &Encoded) -> Result<()>;

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()>;

    /// Takes one of the [records](crate::state::declarations::records) that hold the declarations of `--decode`.
    fn write_declarations(&mut self, _key: &str, _value: &[u8]) -> Result<()> {
        anyhow::bail!("this sink cannot keep the tables of declared contracts")
    }

    /// Whether what was written should be committed before any more is.
    fn is_full(&self) -> bool {
        false
    }

    /// Makes what was written durable and visible. Files are the exception: they wait for their batch to fill.
    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()>;

    /// Stores a checkpoint that counts no new row: a bid, or a sign of life. Nothing is uncommitted.
    fn note(&mut self, checkpoint: &Checkpoint) -> Result<()>;

    /// Ends a run that has nothing uncommitted.
    fn finish(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.note(checkpoint)
    }

    /// What a sink can do if it keeps the last row of each key.
    fn keyed(&mut self) -> Option<&mut dyn Keyed> {
        None
    }
}

/// Writes that belong to no new ledger: undo, snapshots, sweeps and replays.
pub trait Keyed {
    /// Adds rows and tombstones to the open transaction. `ledger` is the one that `purpose` is about.
    fn put(&mut self, rows: &[KeyedRow], purpose: Purpose, ledger: u32) -> Result<()>;

    /// Tells readers that `ledger` is undone, or that a snapshot or a replay is whole as of it, with the records of each table.
    fn mark(&mut self, purpose: Purpose, ledger: &Position, counts: &[(&str, u32)]) -> Result<()>;

    /// Takes a snapshot's row that is passed over because `ledger` has written its key, in case that is undone.
    fn pass_over(&mut self, _row: KeyedRow<'_>, _ledger: u32) {}

    /// What opens a reader of what is committed, on another thread.
    fn scanner(&self) -> OpenScanner;
}

pub type OpenScanner = Box<dyn FnOnce(&Shutdown) -> Result<Box<dyn Scanner>> + Send>;

pub trait Scanner: Send {
    /// Calls `visit` with the committed records of a table, each key's in order, and their values as JSON.
    fn scan(&mut self, table: TableId, visit: &mut dyn FnMut(KeyedRow<'_>) -> Result<()>) -> Result<()>;
}

/// A key of a table with its value, or with none for a tombstone.
#[derive(Clone, Copy, Debug)]
pub struct KeyedRow<'a> {
    pub table: TableId,
    pub key: &'a [u8],
    pub value: Option<&'a [u8]>,
}

impl<'a> KeyedRow<'a> {
    /// Every record, table by table.
    pub fn all(records: &'a Records) -> impl Iterator<Item = Self> {
        records.tables().flat_map(|rows| {
            rows.iter().map(move |record| Self { table: rows.table, key: record.key, value: record.value })
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Undo,
    Snapshot,
    Sweep,
    Replay,
}

/// What a start needs to know beside the checkpoints.
#[derive(Clone, Debug, Default)]
pub struct Interest {
    /// The entry tables that it may add.
    pub tables: Vec<TableId>,
    /// Whether it brings a watchlist.
    pub watchlist: bool,
    /// Whether to wait for open transactions, behind which a commit could hide.
    pub settled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub checkpoint: Option<Checkpoint>,
    pub spans: Spans,
    /// The other pipelines that write to the same place.
    pub neighbours: Vec<Neighbour>,
    /// Those of the [`Interest`]'s tables that have rows already.
    pub occupied: BTreeSet<TableId>,
}

impl Stored {
    /// Of a pipeline that has nothing but its state folder.
    fn in_folder(local: &Local) -> Result<Self> {
        let checkpoint = local.checkpoint()?;
        let spans = match checkpoint.as_ref().filter(|checkpoint| checkpoint.has_spans()) {
            // A look beside a running stream cannot have the spans. It only reports, so it does without.
            Some(_) => local
                .read(State::spans)
                .or_else(|error| if error.is::<Locked>() { Ok(Spans::default()) } else { Err(error) })?,
            None => Spans::default(),
        };
        Ok(Self { checkpoint, spans, ..Self::default() })
    }
}

#[derive(Clone, Debug)]
pub struct Neighbour {
    pub name: String,
    /// Its checkpoint, which may be a newer release's, or nobody's.
    pub record: Bytes,
    /// Whether that was stored before our own.
    pub is_earlier: bool,
    /// Its declarations in force.
    pub decoder: Option<Arc<Decoder>>,
}

/// What a sink wants of the engine and its workers.
#[derive(Clone, Debug)]
pub struct Demand {
    /// How rows are to be encoded. The engine puts each epoch's terms into it.
    pub encoder: Encoder,
    /// Whether the journal keeps live ledgers themselves, in [`Encoded::packed`].
    pub packed: bool,
    /// How long a transaction may stay open.
    pub deadline: Option<Duration>,
}

impl Demand {
    pub fn of(encoding: Encoding) -> Self {
        Self { encoder: Encoder::new(encoding, Vec::new()), packed: false, deadline: None }
    }
}

/// One ledger, ready to be written.
#[derive(Debug, Default)]
pub struct Encoded {
    pub position: Position,
    /// What it says of the code of contracts, if any code is followed.
    pub pointers: Vec<Pointer>,
    /// The ledger before it. For a pipeline's first, the close time is a stand-in: its own.
    pub parent: Position,
    pub records: Records,
    /// Ledgers up to this one are final, and need no undo bundle.
    pub final_through: u32,
    /// If the ledger is live and the sink asked for it: the ledger as its undo bundle keeps it.
    pub packed: Option<Bytes>,
}

impl Encoded {
    pub fn is_live(&self) -> bool {
        self.position.sequence > self.final_through
    }
}
