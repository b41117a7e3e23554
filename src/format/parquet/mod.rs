//! Parquet files, made from rows that come as Avro datums.
//!
//! In the files' [`Form`] they hold the same values as their JSON twins, floats and fillers included. In the stream's
//! they have a topic's columns and types.

mod cells;
mod footer;
mod types;

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::avro::Datum;
use crate::schema::{Column, Form, Revision, Schema};
use cells::{Field, Levels};
pub use footer::{Footer, SNAPSHOT_KEY};

/// About what a cell takes in memory besides its text.
const CELL_BYTES: usize = 12;

/// One table's file. Rows wait in memory until they become a row group.
pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    fields: Vec<Field>,
    form: Form,
    buffered: usize,
    row_group_bytes: usize,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(schema: &Schema, form: Form, revision: Revision, out: W) -> Result<Self> {
        let columns = schema.columns(form, revision);
        Self::storing(schema, &columns, &columns, form, out)
    }

    /// In the stream's form, for a table that also has [sparse rows](Self::write_sparse).
    pub fn sparse(schema: &Schema, revision: Revision, out: W) -> Result<Self> {
        Self::storing(
            schema,
            &schema.columns(Form::Stream, revision),
            &schema.sparse_columns(revision),
            Form::Stream,
            out,
        )
    }

    /// `stored` are the `columns` as the file declares them.
    fn storing(schema: &Schema, columns: &[Column], stored: &[Column], form: Form, out: W) -> Result<Self> {
        let (compression, row_group_bytes) = match form {
            Form::Files => (Compression::SNAPPY, 16 << 20),
            Form::Stream => (Compression::ZSTD(ZstdLevel::try_new(3)?), 64 << 20),
        };
        let properties = WriterProperties::builder().set_compression(compression).build();
        let file = SerializedFileWriter::new(out, types::root(schema.name, stored, form)?, Arc::new(properties))?;
        let fields =
            columns.iter().zip(stored).map(|(column, stored)| Field::stored_as(*column, stored, form)).collect();
        Ok(Self { file, fields, form, buffered: 0, row_group_bytes })
    }

    pub fn mark_as_snapshot(&mut self) {
        self.file.append_key_value_metadata(KeyValue::new(SNAPSHOT_KEY.to_owned(), "true".to_owned()));
    }

    /// Takes a datum with this file's columns, and no framing.
    pub fn write(&mut self, row: &[u8]) -> Result<()> {
        self.write_by(row, |field, datum| field.push(datum, Levels::default()))
    }

    /// Takes a datum in which every column is nullable.
    pub fn write_sparse(&mut self, row: &[u8]) -> Result<()> {
        self.write_by(row, |field, datum| field.push_if(datum.bool()?, datum, Levels::default()))
    }

    fn write_by(&mut self, row: &[u8], push: impl Fn(&mut Field, &mut Datum) -> Result<()>) -> Result<()> {
        let mut datum = Datum(row);
        self.fields.iter_mut().try_for_each(|field| push(field, &mut datum))?;
        self.buffered += row.len() + self.fields.len() * CELL_BYTES;
        if self.buffered >= self.row_group_bytes { self.end_row_group() } else { Ok(()) }
    }

    /// About how much memory the waiting rows take.
    pub fn buffered(&self) -> usize {
        self.buffered
    }

    /// Writes the rows that wait, if there are any.
    pub fn end_row_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.buffered) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for field in &mut self.fields {
            let leaves = field.take_leaves();
            for leaf in types::names(&field.column, self.form).flat_map(|_| &leaves) {
                let mut writer = group.next_column()?.context("the Parquet schema lacks a column")?;
                leaf.write(writer.untyped())?;
                writer.close()?;
            }
        }
        group.close()?;
        Ok(())
    }

    /// Writes the last rows and the footer.
    pub fn finish(mut self) -> Result<W> {
        self.end_row_group()?;
        Ok(self.file.into_inner()?)
    }
}
