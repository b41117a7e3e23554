//! Files: one for each table and batch of ledgers, as stellar-etl's JSON lines and Parquet, or as exact Parquet.
//!
//! One rule holds for every output: after any run, no ledger that it had is gone, and none stands twice.
//!
//! - A run whose range cuts through an old file, or whose rows are not like those that the output's label describes,
//!   is refused before it writes (`admission`).
//! - A run follows every contract that the output's files follow by its code, so it has all their rows (`followed`).
//! - Rows are streamed into hidden files. A full batch is synced, and waits for the next ones for as long as an old
//!   file has both its last ledger and the next. A run that stops meanwhile deletes what waits, and the old file stays.
//! - Then one write to sled moves the cursor, and lists the names that the files are to get. Giving the names can be
//!   repeated, so a run that dies halfway finishes it at its next start, and no range is written under two names.
//! - Old files of other names are deleted only after that, under a record that any later run can finish (`swap`).

mod admission;
mod batch;
mod destination;
mod followed;
mod holdings;
mod label;
mod names;
mod output;
mod outputs;
mod reservation;
mod store;
mod swap;

use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Demand, Encoded, Interest, Session, Sink, Stored};
use crate::failpoint::failpoint;
use crate::format::{Encoding, TableRecords};
use crate::schema::{Form, Kind};
use crate::shutdown::Shutdown;
use crate::state::{Changes, Checkpoint, Local, SpanChange, State, row_key};
use crate::tables::TableId;
pub use admission::Intent;
pub use batch::Batch;
use batch::Finished;
pub use destination::Destination;
use destination::Pending;
use followed::Followed;
pub use holdings::Content;
use label::Label;
pub use label::Provenance;
pub use names::{Ledgers, Naming};
pub use outputs::Outputs;

const PENDING: &[u8] = b"xp";
const PLACES: &[u8] = b"xo";

/// Old files can be out of step with new ones for ever. Once so many batches wait, the next ends where an old file does.
const MOST_WAITING: usize = 64;

/// Where one batch ends and the next begins.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// After this many ledgers, and when the run stops.
    Every(u32),
    /// The range is one batch, which is written whole or not at all. It ends early only with `limit` rows.
    Never { limit: Option<u64> },
}

/// The [places](Outputs::places) of the files that a cursor counts. One of a release up to 0.2 does not say.
pub fn places_of(state: &State) -> Result<Option<Vec<String>>> {
    state.get(PLACES)?.map(|list| serde_json::from_slice(&list)).transpose().context("the list of outputs is damaged")
}

/// Whether a cursor counts files that may not have their names yet.
pub fn has_unnamed_files(state: &State) -> Result<bool> {
    Ok(state.get(PENDING)?.is_some())
}

/// It can be claimed once: no error of a file is worth another try.
pub struct FileSink {
    session: Option<FileSession>,
    local: Option<Local>,
    unwritten: Rc<Cell<Option<u32>>>,
}

impl FileSink {
    /// For a run up to the ledger `end`. Without a state folder, every run begins anew. `stop` is requested when a
    /// limit is reached.
    pub fn new(
        outputs: Outputs,
        provenance: Provenance,
        cut: Cut,
        end: Option<u32>,
        local: Option<Local>,
        stop: Shutdown,
    ) -> Result<Self> {
        let unwritten = Rc::default();
        let session = FileSession {
            outputs,
            provenance,
            cut,
            end: end.unwrap_or(u32::MAX),
            stop,
            state: local.as_ref().map(Local::held).transpose()?,
            tables: Vec::new(),
            batch: None,
            waiting: Vec::new(),
            last: 0,
            unwritten: Rc::clone(&unwritten),
            seen: HashSet::new(),
            found: Followed::default(),
            changes: Changes::default(),
        };
        Ok(Self { session: Some(session), local, unwritten })
    }

    /// The first ledger that is in no named file of this run or its cursor, if the run came as far as to know.
    pub fn first_unwritten(&self) -> Option<u32> {
        self.unwritten.get()
    }
}

impl Sink for FileSink {
    fn inspect(&mut self, _: &Interest) -> Result<Stored> {
        self.local.as_ref().map_or_else(|| Ok(Stored::default()), Stored::in_folder)
    }

    fn claim(&mut self, _: &Checkpoint) -> Result<Box<dyn Session>> {
        Ok(Box::new(self.session.take().context("the export has failed")?))
    }
}

struct FileSession {
    outputs: Outputs,
    provenance: Provenance,
    /// Its limit counts down.
    cut: Cut,
    end: u32,
    stop: Shutdown,
    state: Option<Arc<State>>,
    tables: Vec<TableId>,
    batch: Option<Batch>,
    /// The batches before it that end within an old file.
    waiting: Vec<Finished>,
    /// The last ledger in the batch.
    last: u32,
    unwritten: Rc<Cell<Option<u32>>>,
    /// The keys of the sightings that were written: stellar-etl's files have each only once.
    seen: HashSet<Vec<u8>>,
    /// What goes into the labels before the next files are named.
    found: Followed,
    /// What goes into the state with the next cursor.
    changes: Changes,
}

impl FileSession {
    /// Which of a table's rows to write, unless that is all.
    fn choose(&mut self, rows: &TableRecords) -> Option<Vec<bool>> {
        let has_repeats = rows.table.kind() == Kind::Sighting && self.outputs.form() == Form::Files;
        let fresh = has_repeats.then(|| self.first_sightings(rows));
        let Cut::Never { limit: Some(left) } = &mut self.cut else { return fresh };
        let mut chosen = fresh.unwrap_or_else(|| vec![true; rows.iter().len()]);
        for is_chosen in &mut chosen {
            *is_chosen &= *left > 0;
            *left -= u64::from(*is_chosen);
        }
        Some(chosen)
    }

    /// Which rows are the first with their key.
    fn first_sightings(&mut self, rows: &TableRecords) -> Vec<bool> {
        let is_new = |key: Vec<u8>| {
            let is_new = !self.seen.contains(&key);
            if is_new {
                self.changes.insert(key.as_slice(), b"");
                self.seen.insert(key);
            }
            is_new
        };
        rows.iter().map(|record| row_key(rows.table.name(), record.key)).map(is_new).collect()
    }

    fn is_at_limit(&self) -> bool {
        matches!(self.cut, Cut::Never { limit: Some(0) })
    }

    fn close_batch(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        if let Some(batch) = self.batch.take() {
            self.waiting.push(batch.finish(self.last)?);
        }
        if self.waiting.is_empty() || !self.outputs.may_part_after(self.last) {
            return Ok(());
        }
        if !self.found.is_empty() {
            let found = Label::new(&self.provenance.network, std::mem::take(&mut self.found));
            self.outputs.destinations().try_for_each(|to| to.add_to_label(&found))?;
        }
        let mut pending = Vec::new();
        for batch in self.waiting.drain(..) {
            pending.extend(batch.keep()?);
        }
        if let Some(state) = &self.state {
            // The cursor must not count a file whose entry in its folder a power cut could lose.
            self.outputs.destinations().try_for_each(Destination::sync)?;
            failpoint("before-commit")?;
            self.changes.insert(PENDING, serde_json::to_vec(&pending)?);
            state.commit(std::mem::take(&mut self.changes), checkpoint)?;
            failpoint("after-commit")?;
        }
        self.outputs.publish(&Vec::from_iter(&pending))?;
        self.unwritten.set(Some(checkpoint.next_ledger()));
        failpoint("after-rename")?;
        self.state.as_deref().map_or(Ok(()), forget_pending)
    }

    /// Finishes what the last run left, and takes up what it remembered.
    fn resume(&mut self, state: &State, checkpoint: &Checkpoint) -> Result<()> {
        self.outputs.destinations_mut().for_each(|to| to.set_cursor(&checkpoint.id));
        if let Some(list) = state.get(PENDING)? {
            let pending: Vec<Pending> =
                serde_json::from_slice(&list).context("the list of unnamed files is damaged")?;
            self.outputs.publish_left_over(&pending, &self.tables)?;
            forget_pending(state)?;
        }
        self.seen = state.scan(b"k", None).map(|entry| Ok(entry?.0.to_vec())).collect::<Result<_>>()?;
        let links = state.spans()?.links;
        for ((contract, wasm), ledger) in links.found_by(u32::MAX).zip(links.first_ledgers()) {
            self.found.add(contract, wasm, ledger);
        }
        self.changes.insert(PLACES, serde_json::to_vec(&self.outputs.places())?);
        Ok(())
    }
}

fn forget_pending(state: &State) -> Result<()> {
    let mut done = Changes::default();
    done.remove(PENDING);
    state.apply(done)
}

impl Session for FileSession {
    fn adopt(&mut self, checkpoint: &Checkpoint) -> Result<Demand> {
        self.tables = checkpoint.table_ids()?;
        self.outputs.set_revision(checkpoint.revision());
        if let Some(state) = self.state.clone() {
            self.resume(&state, checkpoint)?;
        }
        self.outputs.prepare(Intent {
            content: Content::Ledgers,
            ledgers: Ledgers { first: checkpoint.next_ledger(), last: self.end },
            batch_size: if let Cut::Every(ledgers) = self.cut { ledgers } else { u32::MAX },
            tables: &self.tables,
            provenance: &self.provenance,
            is_resumed: checkpoint.ledger.is_some(),
            decoder: checkpoint.decoder().map(Arc::as_ref),
            brings_state: false,
        })?;
        self.unwritten.set(Some(checkpoint.next_ledger()));
        Ok(Demand { encoder: self.outputs.encoder(Vec::new()), ..Demand::of(Encoding::Json) })
    }

    fn followed_before(&self, ledger: u32) -> Vec<([u8; 32], [u8; 32])> {
        self.outputs.followed_before(ledger).collect()
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        self.last = ledger.position.sequence;
        let mut batch = self
            .batch
            .take()
            .map_or_else(|| Batch::open(&self.outputs, Content::Ledgers, self.last, &self.tables), Ok)?;
        for rows in ledger.records.tables() {
            batch.write_table(rows, self.choose(rows).as_deref())?;
        }
        self.batch = Some(batch);
        if self.is_at_limit() {
            self.stop.request();
        }
        failpoint("mid-batch")
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        for change in changes {
            if let SpanChange::Link(link) = change
                && let Some((contract, wasm)) = link.found()
            {
                self.found.add(*contract, *wasm, link.first_ledger);
            }
            if self.state.is_some() {
                change.add_to(&mut self.changes);
            }
        }
        Ok(())
    }

    fn write_declarations(&mut self, key: &str, value: &[u8]) -> Result<()> {
        self.changes.insert(key, value);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.batch.as_ref().is_some_and(|batch| match self.cut {
            Cut::Every(_) if self.waiting.len() >= MOST_WAITING && self.outputs.may_part_after(self.last) => true,
            Cut::Every(ledgers) => self.last - batch.first >= ledgers - 1,
            Cut::Never { .. } => self.last == self.end || self.is_at_limit(),
        })
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        match (&self.batch, &self.state) {
            (None, Some(state)) if self.waiting.is_empty() => {
                state.commit(std::mem::take(&mut self.changes), checkpoint)
            }
            // With no files to fill, a batch is only the distance between two writes of the cursor.
            _ if self.is_full() || self.outputs.destinations().next().is_none() => self.close_batch(checkpoint),
            _ => Ok(()),
        }
    }

    fn note(&mut self, _: &Checkpoint) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        if matches!(self.cut, Cut::Every(_)) || self.is_full() { self.close_batch(checkpoint) } else { Ok(()) }
    }
}
