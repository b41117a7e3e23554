//! One range's files, from their first row until they are whole.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use anyhow::{Context, Result};

use super::output::Output;
use super::publish::{self, Content, Destination, Hidden, Pending, cannot_write};
use crate::error::stdout_error;
use crate::format::parquet::ParquetWriter;
use crate::format::{Encoder, Encoding, ExtraFields, Records, TableRecords};
use crate::schema::{Form, Revision};
use crate::tables::TableId;

/// The most that all tables' unwritten row groups may hold. Past it, the largest is written early.
const BUFFERED_BYTES: usize = 128 << 20;

/// Which files an export writes, and where.
#[derive(Debug)]
pub enum Outputs {
    /// stellar-etl's JSON lines and, if asked, their Parquet twins.
    Etl {
        /// `None` for standard output.
        json: Option<Destination>,
        parquet: Option<Destination>,
        extra_fields: ExtraFields,
        lenient: bool,
    },
    /// Parquet with the topics' rows and columns.
    Exact { parquet: Destination, revision: Revision },
}

impl Outputs {
    pub fn form(&self) -> Form {
        match self {
            Self::Etl { .. } => Form::Files,
            Self::Exact { .. } => Form::Stream,
        }
    }

    pub fn revision(&self) -> Revision {
        match self {
            Self::Etl { .. } => Revision::FIRST,
            Self::Exact { revision, .. } => *revision,
        }
    }

    /// The encoder whose records a [`Batch`] takes.
    pub fn encoder(&self, tables: Vec<TableId>) -> Encoder {
        match self {
            Self::Etl { parquet, extra_fields, lenient, .. } => Encoder {
                lenient: *lenient,
                with_cells: parquet.is_some(),
                ..Encoder::new(Encoding::JsonLines(extra_fields.clone()), tables)
            },
            Self::Exact { revision, .. } => {
                Encoder { revision: *revision, ..Encoder::new(Encoding::Avro(Default::default()), tables) }
            }
        }
    }

    /// Makes the folders for a run that will write the ledgers of `range`.
    pub fn prepare(&mut self, content: Content, range: RangeInclusive<u32>, tables: &[TableId]) -> Result<()> {
        self.destinations_mut().try_for_each(|to| to.prepare(content, &range, tables))
    }

    fn json(&self) -> Option<&Destination> {
        match self {
            Self::Etl { json, .. } => json.as_ref(),
            Self::Exact { .. } => None,
        }
    }

    fn parquet(&self) -> Option<&Destination> {
        match self {
            Self::Etl { parquet, .. } => parquet.as_ref(),
            Self::Exact { parquet, .. } => Some(parquet),
        }
    }

    pub(super) fn destinations(&self) -> impl Iterator<Item = &Destination> {
        self.json().into_iter().chain(self.parquet())
    }

    pub(super) fn destinations_mut(&mut self) -> impl Iterator<Item = &mut Destination> {
        let both = match self {
            Self::Etl { json, parquet, .. } => [json.as_mut(), parquet.as_mut()],
            Self::Exact { parquet, .. } => [None, Some(parquet)],
        };
        both.into_iter().flatten()
    }

    /// Names each of the files that has no name yet.
    pub(super) fn publish(&self, pending: &[Pending]) -> Result<()> {
        publish::publish(pending, &Vec::from_iter(self.destinations()))
    }
}

/// Hidden files, one for each table and destination. Dropping it deletes them.
pub struct Batch {
    pub first: u32,
    form: Form,
    files: Vec<TableFiles>,
}

struct TableFiles {
    table: TableId,
    json: Option<(Hidden, Output)>,
    parquet: Option<(Hidden, ParquetWriter<Output>)>,
}

impl Batch {
    pub fn open(outputs: &Outputs, content: Content, first: u32, tables: &[TableId]) -> Result<Self> {
        let form = outputs.form();
        let open = |&table: &TableId| {
            let parquet = outputs.parquet().map(|to| {
                let (path, file) = to.create(first, table)?;
                let mut writer = ParquetWriter::new(table.schema(), form, outputs.revision(), file)?;
                if content == Content::Snapshot {
                    writer.mark_as_snapshot();
                }
                anyhow::Ok((path, writer))
            });
            let json = outputs.json().map(|to| to.create(first, table));
            Ok(TableFiles { table, json: json.transpose()?, parquet: parquet.transpose()? })
        };
        Ok(Self { first, form, files: tables.iter().map(open).collect::<Result<_>>()? })
    }

    /// Appends every row. Tombstones are not rows.
    pub fn write(&mut self, records: &Records) -> Result<()> {
        records.tables().try_for_each(|rows| self.write_table(&rows, None))
    }

    /// Appends the rows of one table: all, or those that are `chosen`.
    pub(super) fn write_table(&mut self, rows: &TableRecords, chosen: Option<&[bool]>) -> Result<()> {
        let files = self.files.iter_mut().find(|files| files.table == rows.table);
        let files = files.with_context(|| format!("the batch has no file for {}", rows.table))?;
        let kept = || {
            let all = rows.iter().zip(rows.cells()).enumerate();
            let kept = all.filter(|(index, _)| chosen.is_none_or(|chosen| chosen[*index]));
            kept.filter_map(|(_, (record, cells))| Some((record.value?, cells)))
        };
        let write_json = |out: &mut dyn Write| match chosen {
            None => out.write_all(rows.values()),
            Some(_) => kept().try_for_each(|(line, _)| out.write_all(line)),
        };
        match (&mut files.json, self.form) {
            (Some((path, file)), _) => write_json(file).with_context(|| cannot_write(path))?,
            (None, Form::Files) => write_json(&mut io::stdout().lock()).map_err(stdout_error)?,
            (None, Form::Stream) => {}
        }
        if let Some((path, parquet)) = &mut files.parquet {
            let mut datums = kept().map(|(value, cells)| if self.form == Form::Files { cells } else { value });
            datums.try_for_each(|datum| parquet.write(datum)).with_context(|| cannot_write(path))?;
        }
        self.bound_memory()
    }

    fn bound_memory(&mut self) -> Result<()> {
        let buffered: usize =
            self.files.iter().flat_map(|files| &files.parquet).map(|(_, writer)| writer.buffered()).sum();
        let writers = self.files.iter_mut().flat_map(|files| &mut files.parquet);
        match writers.max_by_key(|(_, writer)| writer.buffered()) {
            Some((path, largest)) if buffered > BUFFERED_BYTES => {
                largest.end_row_group().with_context(|| cannot_write(path))
            }
            _ => Ok(()),
        }
    }

    /// Makes the files whole and durable, still hidden.
    pub(super) fn finish(self, last: u32) -> Result<Vec<Pending>> {
        let mut whole = Vec::new();
        for TableFiles { table, json, parquet } in self.files {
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
        whole.into_iter().map(|(path, table)| path.keep((self.first, last), table)).collect()
    }

    /// Finishes the files and names them, for a run that keeps no cursor.
    pub fn publish(self, outputs: &Outputs, last: u32) -> Result<()> {
        outputs.publish(&self.finish(last)?)
    }
}
