//! stellar-etl's files: one for each table and batch, in JSON lines and, if asked, Parquet.
//!
//! Rows are streamed into hidden files. When a batch is full they are synced, and then one write to sled moves the
//! cursor and lists the names that they are to get. Giving the names can be repeated, so a run that dies halfway
//! through it finishes it at its next start, and no range is ever written under two names.

mod output;
mod publish;

use std::collections::HashSet;
use std::io::{self, Write};

use anyhow::{Context, Result};

use super::{Encoded, Resume, Sink};
use crate::error::stdout_error;
use crate::failpoint::failpoint;
use crate::format::parquet::ParquetWriter;
use crate::format::{Encoding, ExtraFields, TableRecords};
use crate::schema::Kind;
use crate::state::{Changes, Checkpoint, Start, State, Terms, row_key};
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

pub struct FileSink {
    options: FileOptions,
    terms: Terms,
    store: Option<State>,
    checkpoint: Option<Checkpoint>,
    batch: Option<OpenBatch>,
    /// The keys of the sightings that were written: files have each only once.
    seen: HashSet<Vec<u8>>,
    newly_seen: Changes,
}

struct OpenBatch {
    first: u32,
    files: Vec<TableFiles>,
}

struct TableFiles {
    table: TableId,
    json: Option<(Hidden, Output)>,
    parquet: Option<(Hidden, ParquetWriter<Output>)>,
}

impl FileSink {
    /// Without a `store`, every run begins anew.
    pub fn new(options: FileOptions, terms: Terms, store: Option<State>) -> Self {
        Self {
            options,
            terms,
            store,
            checkpoint: None,
            batch: None,
            seen: HashSet::new(),
            newly_seen: Changes::default(),
        }
    }

    /// The first ledger that has not been written, once the sink is recovered.
    pub fn next_ledger(&self) -> Option<u32> {
        self.checkpoint.as_ref().map(Checkpoint::next_ledger)
    }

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
        Ok(OpenBatch { first, files: ledger.records.tables().map(open).collect::<Result<_>>()? })
    }

    /// For a table of sightings, which of its rows are the first with their key.
    fn first_sightings(&mut self, rows: &TableRecords) -> Option<Vec<bool>> {
        let is_new = |key: Vec<u8>| {
            let is_new = !self.seen.contains(&key);
            if is_new {
                self.newly_seen.insert(key.as_slice(), b"");
                self.seen.insert(key);
            }
            is_new
        };
        let keys = rows.iter().map(|record| row_key(rows.table.name(), record.key));
        (rows.table.schema().kind == Kind::Sighting).then(|| keys.map(is_new).collect())
    }

    fn write_rows(&mut self, batch: &mut OpenBatch, ledger: &Encoded) -> Result<()> {
        let mut cells = ledger.cells.tables();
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
            if let (Some((path, parquet)), Some(cells)) = (&mut files.parquet, cells.next()) {
                kept(&cells, fresh.as_deref())
                    .try_for_each(|row| parquet.write(row))
                    .with_context(|| cannot_write(path))?;
            }
        }
        Ok(())
    }

    fn close_batch(&mut self) -> Result<()> {
        let (Some(batch), Some(checkpoint)) = (self.batch.take(), &mut self.checkpoint) else { return Ok(()) };
        let range = (batch.first, checkpoint.ledger.map_or(batch.first, |last| last.sequence));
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
        let mut changes = std::mem::take(&mut self.newly_seen);
        if let Some(store) = &self.store {
            // The cursor must not count a file whose entry in its folder a power cut could lose.
            self.options.json.iter().chain(&self.options.parquet).try_for_each(Destination::sync)?;
            failpoint("before-commit")?;
            changes.insert(PENDING, serde_json::to_vec(&pending)?);
            checkpoint.counter += 1;
            store.commit(changes, checkpoint)?;
            failpoint("after-commit")?;
        }
        self.publish(&pending)
    }

    fn publish(&self, pending: &[Pending]) -> Result<()> {
        publish::publish(pending, &self.destinations().collect::<Vec<_>>())?;
        let Some(store) = &self.store else { return Ok(()) };
        failpoint("after-rename")?;
        let mut done = Changes::default();
        done.remove(PENDING);
        store.apply(done)
    }
}

fn kept<'a>(rows: &TableRecords<'a>, fresh: Option<&'a [bool]>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    rows.iter()
        .enumerate()
        .filter(move |(index, _)| fresh.is_none_or(|fresh| fresh[*index]))
        .filter_map(|(_, row)| row.value)
}

impl Sink for FileSink {
    fn recover(&mut self, start: &Start) -> Result<Resume> {
        let stored = self.store.as_ref().map(State::checkpoint).transpose()?.flatten();
        let checkpoint = Checkpoint::settle(stored, &self.terms, start)?;
        self.destinations().try_for_each(Destination::prepare)?;
        if let Some(store) = &self.store {
            if let Some(pending) = store.get(PENDING)? {
                self.publish(
                    &serde_json::from_slice::<Vec<_>>(&pending).context("the list of unnamed files is damaged")?,
                )?;
            }
            self.seen = store.scan(b"k", None).map(|entry| Ok(entry?.0.to_vec())).collect::<Result<_>>()?;
            store.commit(Changes::default(), &checkpoint)?;
            let next = checkpoint.next_ledger();
            self.options
                .json
                .iter_mut()
                .chain(&mut self.options.parquet)
                .try_for_each(|to| to.note_files_from(next))?;
        }
        self.checkpoint = Some(checkpoint.clone());
        let encoding = Encoding::JsonLines(self.options.extra_fields.clone());
        let mut resume = Resume { wants_cells: self.options.parquet.is_some(), ..Resume::new(checkpoint, encoding)? };
        resume.encoder.lenient = self.options.lenient;
        Ok(resume)
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        let mut batch = self.batch.take().map_or_else(|| self.open_batch(ledger), Ok)?;
        self.write_rows(&mut batch, ledger)?;
        self.checkpoint.as_mut().context("the export was not recovered")?.advance(ledger.position);
        let is_full = ledger.position.sequence - batch.first >= self.options.batch_size - 1;
        self.batch = Some(batch);
        if is_full { self.close_batch() } else { Ok(()) }
    }

    fn commit(&mut self) -> Result<()> {
        // With no files to fill, a batch is only the distance between two writes of the cursor.
        if self.destinations().next().is_none() { self.close_batch() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.close_batch()
    }
}
