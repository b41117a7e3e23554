//! Files: one for each table and batch of ledgers, as stellar-etl's JSON lines and Parquet, or as exact Parquet.
//!
//! Rows are streamed into hidden files. When a batch is full they are synced, and then one write to sled moves the
//! cursor and lists the names that they are to get. Giving the names can be repeated, so a run that dies halfway
//! through it finishes it at its next start, and no range is ever written under two names.

mod batch;
mod output;
mod publish;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Demand, Encoded, Interest, Session, Sink, Stored};
use crate::failpoint::failpoint;
use crate::format::{Encoding, TableRecords};
use crate::schema::{Form, Kind};
use crate::shutdown::Shutdown;
use crate::state::{Changes, Checkpoint, Local, SpanChange, State, row_key};
use crate::tables::TableId;
pub use batch::{Batch, Outputs};
use publish::Pending;
pub use publish::{Content, Destination, Naming, Upload};

const PENDING: &[u8] = b"xp";

/// Where one batch ends and the next begins.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// After this many ledgers, and when the run stops.
    Every(u32),
    /// The range is one batch, which is written whole or not at all. It ends early only with `limit` rows.
    Never { limit: Option<u64> },
}

/// It can be claimed once: no error of a file is worth another try.
pub struct FileSink {
    outputs: Option<Outputs>,
    cut: Cut,
    end: u32,
    local: Option<Local>,
    stop: Shutdown,
}

impl FileSink {
    /// For a run up to the ledger `end`. Without a state folder, every run begins anew. `stop` is requested when a
    /// limit is reached.
    pub fn new(outputs: Outputs, cut: Cut, end: Option<u32>, local: Option<Local>, stop: Shutdown) -> Self {
        Self { outputs: Some(outputs), cut, end: end.unwrap_or(u32::MAX), local, stop }
    }
}

impl Sink for FileSink {
    fn inspect(&mut self, _: &Interest) -> Result<Stored> {
        self.local.as_ref().map_or_else(|| Ok(Stored::default()), Stored::in_folder)
    }

    fn claim(&mut self, _: &Checkpoint) -> Result<Box<dyn Session>> {
        Ok(Box::new(FileSession {
            outputs: self.outputs.take().context("the export has failed")?,
            cut: self.cut,
            end: self.end,
            stop: self.stop.clone(),
            state: self.local.as_ref().map(Local::held).transpose()?,
            tables: Vec::new(),
            batch: None,
            last: 0,
            seen: HashSet::new(),
            changes: Changes::default(),
        }))
    }
}

struct FileSession {
    outputs: Outputs,
    /// Its limit counts down.
    cut: Cut,
    end: u32,
    stop: Shutdown,
    state: Option<Arc<State>>,
    tables: Vec<TableId>,
    batch: Option<Batch>,
    /// The last ledger in the batch.
    last: u32,
    /// The keys of the sightings that were written: stellar-etl's files have each only once.
    seen: HashSet<Vec<u8>>,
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
        let Some(batch) = self.batch.take() else { return Ok(()) };
        let Some(state) = &self.state else { return batch.publish(&self.outputs, self.last) };
        let pending = batch.finish(self.last)?;
        // The cursor must not count a file whose entry in its folder a power cut could lose.
        self.outputs.destinations().try_for_each(Destination::sync)?;
        failpoint("before-commit")?;
        self.changes.insert(PENDING, serde_json::to_vec(&pending)?);
        state.commit(std::mem::take(&mut self.changes), checkpoint)?;
        failpoint("after-commit")?;
        self.publish(state, &pending)
    }

    fn publish(&self, state: &State, pending: &[Pending]) -> Result<()> {
        self.outputs.publish(pending)?;
        failpoint("after-rename")?;
        let mut done = Changes::default();
        done.remove(PENDING);
        state.apply(done)
    }

    /// Finishes what the last run left, and takes up what it remembered.
    fn resume(&mut self, state: &State, next: u32) -> Result<()> {
        let stored = state.get(PENDING)?.map(|list| serde_json::from_slice::<Vec<Pending>>(&list));
        let pending = stored.transpose().context("the list of unnamed files is damaged")?;
        let first = pending.iter().flatten().find_map(Pending::first_ledger).unwrap_or(next);
        self.outputs.prepare(Content::Ledgers, first..=self.end.max(next - 1), &self.tables)?;
        if let Some(pending) = pending {
            self.publish(state, &pending)?;
        }
        self.seen = state.scan(b"k", None).map(|entry| Ok(entry?.0.to_vec())).collect::<Result<_>>()?;
        self.outputs.destinations_mut().try_for_each(|to| to.outdate_from(next))
    }
}

impl Session for FileSession {
    fn adopt(&mut self, checkpoint: &Checkpoint) -> Result<Demand> {
        let next = checkpoint.next_ledger();
        self.tables = checkpoint.table_ids()?;
        if let Outputs::Exact { revision, .. } = &mut self.outputs {
            *revision = checkpoint.revision();
        }
        match self.state.clone() {
            Some(state) => self.resume(&state, next)?,
            None => self.outputs.prepare(Content::Ledgers, next..=self.end, &self.tables)?,
        }
        Ok(Demand { encoder: self.outputs.encoder(Vec::new()), ..Demand::of(Encoding::Json) })
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        self.last = ledger.position.sequence;
        let mut batch = self
            .batch
            .take()
            .map_or_else(|| Batch::open(&self.outputs, Content::Ledgers, self.last, &self.tables), Ok)?;
        for rows in ledger.records.tables() {
            batch.write_table(&rows, self.choose(&rows).as_deref())?;
        }
        self.batch = Some(batch);
        if self.is_at_limit() {
            self.stop.request();
        }
        failpoint("mid-batch")
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        changes.iter().filter(|_| self.state.is_some()).for_each(|change| change.add_to(&mut self.changes));
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.batch.as_ref().is_some_and(|batch| match self.cut {
            Cut::Every(ledgers) => self.last - batch.first >= ledgers - 1,
            Cut::Never { .. } => self.last == self.end || self.is_at_limit(),
        })
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        match (&self.batch, &self.state) {
            (None, Some(state)) => state.commit(std::mem::take(&mut self.changes), checkpoint),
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
