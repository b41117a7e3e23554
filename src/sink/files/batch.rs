//! One range's files, from their first row until they are whole.

use std::io::{self, Write};

use anyhow::{Context, Result};

use super::destination::{Hidden, Pending};
use super::holdings::Content;
use super::names::Ledgers;
use super::output::Output;
use super::outputs::Outputs;
use super::store::cannot_write;
use crate::error::stdout_error;
use crate::format::parquet::ParquetWriter;
use crate::format::{RecordKind, Records, TableRecords};
use crate::schema::Form;
use crate::tables::TableId;

/// The most that all tables' unwritten row groups may hold. Past it, the largest is written early.
const BUFFERED_BYTES: usize = 128 << 20;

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
            let parquet = outputs.parquet.as_ref().map(|to| {
                let (path, file) = to.create(first, table)?;
                let mut writer = match form == Form::Stream && table.has_sparse_rows() {
                    true => ParquetWriter::sparse(table.schema(), outputs.revision(), file)?,
                    false => ParquetWriter::new(table.schema(), form, outputs.revision(), file)?,
                };
                if content == Content::Snapshot {
                    writer.mark_as_snapshot();
                }
                anyhow::Ok((path, writer))
            });
            let json = outputs.json.as_ref().map(|to| to.create(first, table));
            Ok(TableFiles { table, json: json.transpose()?, parquet: parquet.transpose()? })
        };
        Ok(Self { first, form, files: tables.iter().map(open).collect::<Result<_>>()? })
    }

    /// Appends every row. A tombstone without a value is none.
    pub fn write(&mut self, records: &Records) -> Result<()> {
        records.tables().try_for_each(|rows| self.write_table(rows, None))
    }

    /// Appends the rows of one table: all, or those that are `chosen`.
    pub(super) fn write_table(&mut self, rows: &TableRecords, chosen: Option<&[bool]>) -> Result<()> {
        let files = self.files.iter_mut().find(|files| files.table == rows.table);
        let files = files.with_context(|| format!("the batch has no file for {}", rows.table))?;
        let kept = || {
            let all = rows.iter().zip(rows.cells()).enumerate();
            let kept = all.filter(|(index, _)| chosen.is_none_or(|chosen| chosen[*index]));
            kept.filter_map(|(_, (record, cells))| Some((record.kind, record.value?, cells)))
        };
        let write_json = |out: &mut dyn Write| match chosen {
            None => out.write_all(rows.values()),
            Some(_) => kept().try_for_each(|(_, line, _)| out.write_all(line)),
        };
        match (&mut files.json, self.form) {
            (Some((path, file)), _) => write_json(file).with_context(|| cannot_write(path))?,
            (None, Form::Files) => write_json(&mut io::stdout().lock()).map_err(stdout_error)?,
            (None, Form::Stream) => {}
        }
        if let Some((path, parquet)) = &mut files.parquet {
            let write = |(kind, value, cells)| match (self.form, kind) {
                (Form::Files, _) => parquet.write(cells),
                (Form::Stream, RecordKind::Row) => parquet.write(value),
                (Form::Stream, _) => parquet.write_sparse(value),
            };
            kept().try_for_each(write).with_context(|| cannot_write(path))?;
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
    pub(super) fn finish(self, last: u32) -> Result<Finished> {
        let mut files = Vec::new();
        for TableFiles { json, parquet, .. } in self.files {
            if let Some((path, file)) = json {
                file.finish().with_context(|| cannot_write(&path))?;
                files.push(path);
            }
            if let Some((path, writer)) = parquet {
                writer.finish().and_then(|file| Ok(file.finish()?)).with_context(|| cannot_write(&path))?;
                files.push(path);
            }
        }
        io::stdout().flush().map_err(stdout_error)?;
        Ok(Finished { ledgers: Ledgers { first: self.first, last }, files })
    }

    /// Finishes the files and names them, for a run of one batch that keeps no cursor.
    pub fn publish(self, outputs: &mut Outputs, last: u32) -> Result<()> {
        outputs.publish(&Vec::from_iter(&self.finish(last)?.keep()?))
    }
}

/// A batch's whole files. Dropping it still deletes them.
pub(super) struct Finished {
    ledgers: Ledgers,
    files: Vec<Hidden>,
}

impl Finished {
    pub fn keep(self) -> Result<Vec<Pending>> {
        self.files.into_iter().map(|file| file.keep(self.ledgers)).collect()
    }
}
