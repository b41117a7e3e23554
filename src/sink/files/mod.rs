//! stellar-etl's files: one for each table and batch, in JSON lines and, if asked, Parquet.
//!
//! Rows are streamed into hidden files. When a batch is full they are synced, and then one write to sled moves the
//! cursor and lists the names that they are to get. Giving the names can be repeated, so a run that dies halfway
//! through it finishes it at its next start, and no range is ever written under two names.

mod output;
mod publish;

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Demand, Encoded, Interest, Session, Sink, Stored};
use crate::error::stdout_error;
use crate::failpoint::failpoint;
use crate::format::parquet::ParquetWriter;
use crate::format::{Encoder, Encoding, ExtraFields, TableRecords};
use crate::schema::Kind;
use crate::state::{Changes, Checkpoint, Local, SpanChange, State, row_key};
use crate::tables::TableId;
use output::Output;
pub use publish::{Destination, Upload};
use publish::{Hidden, Pending, cannot_write};

const PENDING: &[u8] = b"xp";

pub struct FileOptions {
    /// `None` for standard output.
    pub json: Option<Destination>,
    pub parquet: Option<Destination>,
    pub batch_size: u32,
    pub extra_fields: ExtraFields,
    pub lenient: bool,
}

/// It can be claimed once: no error of a file is worth another try.
pub struct FileSink {
    options: Option<FileOptions>,
    local: Option<Local>,
}

impl FileSink {
    /// Without a state folder, every run begins anew.
    pub fn new(options: FileOptions, local: Option<Local>) -> Self {
        Self { options: Some(options), local }
    }
}

impl Sink for FileSink {
    fn inspect(&mut self, _: &Interest) -> Result<Stored> {
        self.local.as_ref().map_or_else(|| Ok(Stored::default()), Stored::in_folder)
    }

    fn claim(&mut self, _: &Checkpoint) -> Result<Box<dyn Session>> {
        Ok(Box::new(FileSession {
            options: self.options.take().context("the export has failed")?,
            state: self.local.as_ref().map(Local::held).transpose()?,
            batch: None,
            seen: HashSet::new(),
            changes: Changes::default(),
        }))
    }
}

struct FileSession {
    options: FileOptions,
    state: Option<Arc<State>>,
    batch: Option<OpenBatch>,
    /// The keys of the sightings that were written: files have each only once.
    seen: HashSet<Vec<u8>>,
    /// What goes into the state with the next cursor.
    changes: Changes,
}

struct OpenBatch {
    first: u32,
    last: u32,
    files: Vec<TableFiles>,
}

struct TableFiles {
    table: TableId,
    json: Option<(Hidden, Output)>,
    parquet: Option<(Hidden, ParquetWriter<Output>)>,
}

impl FileSession {
    fn destinations(&self) -> impl Iterator<Item = &Destination> {
        self.options.json.iter().chain(&self.options.parquet)
    }

    fn open_batch(&self, ledger: &Encoded) -> Result<OpenBatch> {
        let first = ledger.position.sequence;
        let open = |TableRecords { table, .. }| {
            let parquet = self.options.parquet.as_ref().map(|to| {
                let (path, file) = to.create(first, table)?;
                anyhow::Ok((path, ParquetWriter::new(table.schema(), file)?))
            });
            let json = self.options.json.as_ref().map(|to| to.create(first, table));
            Ok(TableFiles { table, json: json.transpose()?, parquet: parquet.transpose()? })
        };
        Ok(OpenBatch { first, last: first, files: ledger.records.tables().map(open).collect::<Result<_>>()? })
    }

    /// For a table of sightings, which of its rows are the first with their key.
    fn first_sightings(&mut self, rows: &TableRecords) -> Option<Vec<bool>> {
        let is_new = |key: Vec<u8>| {
            let is_new = !self.seen.contains(&key);
            if is_new {
                self.changes.insert(key.as_slice(), b"");
                self.seen.insert(key);
            }
            is_new
        };
        let keys = rows.iter().map(|record| row_key(rows.table.name(), record.key));
        (rows.table.schema().kind == Kind::Sighting).then(|| keys.map(is_new).collect())
    }

    fn write_rows(&mut self, batch: &mut OpenBatch, ledger: &Encoded) -> Result<()> {
        for (rows, files) in ledger.records.tables().zip(&mut batch.files) {
            let fresh = self.first_sightings(&rows);
            let write_json = |out: &mut dyn Write| match &fresh {
                None => out.write_all(rows.values()),
                Some(fresh) => kept(&rows, Some(fresh)).try_for_each(|row| out.write_all(row)),
            };
            match &mut files.json {
                Some((path, file)) => write_json(file).with_context(|| cannot_write(path))?,
                None => write_json(&mut io::stdout().lock()).map_err(stdout_error)?,
            }
            if let Some((path, parquet)) = &mut files.parquet {
                let mut cells =
                    rows.cells().enumerate().filter(|(index, _)| fresh.as_ref().is_none_or(|fresh| fresh[*index]));
                cells.try_for_each(|(_, row)| parquet.write(row)).with_context(|| cannot_write(path))?;
            }
        }
        Ok(())
    }

    fn close_batch(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let Some(batch) = self.batch.take() else { return Ok(()) };
        let range = (batch.first, batch.last);
        let mut whole = Vec::new();
        for TableFiles { table, json, parquet } in batch.files {
            if let Some((path, file)) = json {
                file.finish().with_context(|| cannot_write(&path))?;
                whole.push((path, table));
            }
            if let Some((path, writer)) = parquet {
                writer.finish().and_then(|file| Ok(file.finish()?)).with_context(|| cannot_write(&path))?;
                whole.push((path, table));
            }
        }
        io::stdout().flush().map_err(stdout_error)?;
        let pending: Vec<_> = whole.into_iter().map(|(path, table)| path.keep(range, table)).collect::<Result<_>>()?;
        let mut changes = std::mem::take(&mut self.changes);
        if let Some(state) = &self.state {
            // The cursor must not count a file whose entry in its folder a power cut could lose.
            self.options.json.iter().chain(&self.options.parquet).try_for_each(Destination::sync)?;
            failpoint("before-commit")?;
            changes.insert(PENDING, serde_json::to_vec(&pending)?);
            state.commit(changes, checkpoint)?;
            failpoint("after-commit")?;
        }
        self.publish(&pending)
    }

    fn publish(&self, pending: &[Pending]) -> Result<()> {
        publish::publish(pending, &self.destinations().collect::<Vec<_>>())?;
        let Some(state) = &self.state else { return Ok(()) };
        failpoint("after-rename")?;
        let mut done = Changes::default();
        done.remove(PENDING);
        state.apply(done)
    }
}

fn kept<'a>(rows: &TableRecords<'a>, fresh: Option<&'a [bool]>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    rows.iter()
        .enumerate()
        .filter(move |(index, _)| fresh.is_none_or(|fresh| fresh[*index]))
        .filter_map(|(_, row)| row.value)
}

impl Session for FileSession {
    fn adopt(&mut self, checkpoint: &Checkpoint) -> Result<Demand> {
        self.destinations().try_for_each(Destination::prepare)?;
        if let Some(state) = &self.state {
            if let Some(pending) = state.get(PENDING)? {
                self.publish(
                    &serde_json::from_slice::<Vec<_>>(&pending).context("the list of unnamed files is damaged")?,
                )?;
            }
            self.seen = state.scan(b"k", None).map(|entry| Ok(entry?.0.to_vec())).collect::<Result<_>>()?;
            let mut destinations = self.options.json.iter_mut().chain(&mut self.options.parquet);
            destinations.try_for_each(|to| to.note_files_from(checkpoint.next_ledger()))?;
        }
        let demand = Demand::of(Encoding::JsonLines(self.options.extra_fields.clone()));
        let encoder =
            Encoder { lenient: self.options.lenient, with_cells: self.options.parquet.is_some(), ..demand.encoder };
        Ok(Demand { encoder, ..demand })
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        let mut batch = self.batch.take().map_or_else(|| self.open_batch(ledger), Ok)?;
        self.write_rows(&mut batch, ledger)?;
        self.batch = Some(OpenBatch { last: ledger.position.sequence, ..batch });
        Ok(())
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        changes.iter().filter(|_| self.state.is_some()).for_each(|change| change.add_to(&mut self.changes));
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.batch.as_ref().is_some_and(|batch| batch.last - batch.first >= self.options.batch_size - 1)
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        match (&self.batch, &self.state) {
            (None, Some(state)) => state.commit(std::mem::take(&mut self.changes), checkpoint),
            // With no files to fill, a batch is only the distance between two writes of the cursor.
            _ if self.is_full() || self.destinations().next().is_none() => self.close_batch(checkpoint),
            _ => Ok(()),
        }
    }

    fn note(&mut self, _: &Checkpoint) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.close_batch(checkpoint)
    }
}
