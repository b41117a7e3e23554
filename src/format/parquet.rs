//! Parquet files that hold the same values as their JSON twins, with real nulls and real lists.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type as Node, TypePtr};

use super::avro::Datum;
use crate::schema::{AmountText, Base64, Column, Form, Missing, Schema, Text, Type};

/// Rows wait in memory until they have this many bytes, and then become a row group.
const ROW_GROUP_BYTES: usize = 16 << 20;

/// One table's file. It takes rows in [`Encoding::Cells`](super::Encoding::Cells).
pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    columns: Vec<Cells>,
    buffered: usize,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(schema: &Schema, out: W) -> Result<Self> {
        let columns = schema.columns(Form::Files);
        let nodes = columns.iter().flat_map(|column| names(column).map(move |name| node(name, column)));
        let root = Node::group_type_builder(schema.name).with_fields(nodes.collect::<Result<_>>()?).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(out, Arc::new(root), Arc::new(properties))?;
        Ok(Self { file, columns: columns.into_iter().map(Cells::new).collect(), buffered: 0 })
    }

    pub fn write(&mut self, row: &[u8]) -> Result<()> {
        let mut datum = Datum(row);
        self.columns.iter_mut().try_for_each(|cells| cells.push(&mut datum))?;
        self.buffered += row.len() + self.columns.len() * 8;
        if self.buffered >= ROW_GROUP_BYTES { self.write_row_group() } else { Ok(()) }
    }

    /// Writes the last rows and the footer.
    pub fn finish(mut self) -> Result<W> {
        if self.buffered > 0 {
            self.write_row_group()?;
        }
        Ok(self.file.into_inner()?)
    }

    fn write_row_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for cells in &mut self.columns {
            let mut full = std::mem::replace(cells, Cells::new(cells.column));
            let texts = full.take_texts();
            for _ in names(&full.column) {
                let Some(mut writer) = group.next_column()? else { bail!("the Parquet schema lacks a column") };
                full.write(&texts, writer.untyped())?;
                writer.close()?;
            }
        }
        group.close()?;
        self.buffered = 0;
        Ok(())
    }
}

fn names(column: &Column) -> impl Iterator<Item = &'static str> + use<> {
    [Some(column.name), column.twin].into_iter().flatten()
}

/// A filler stays the value that it is in JSON.
fn is_optional(column: &Column) -> bool {
    column.nullable && column.missing != Missing::Filler
}

fn node(name: &str, column: &Column) -> Result<TypePtr> {
    let repetition = if is_optional(column) { Repetition::OPTIONAL } else { Repetition::REQUIRED };
    let Type::List(item) = column.ty else { return leaf(name, column.ty, repetition) };
    let element = leaf("element", *item, Repetition::REQUIRED)?;
    let list = Node::group_type_builder("list").with_repetition(Repetition::REPEATED).with_fields(vec![element]);
    let outer = Node::group_type_builder(name).with_repetition(repetition).with_logical_type(Some(LogicalType::List));
    Ok(Arc::new(outer.with_fields(vec![Arc::new(list.build()?)]).build()?))
}

fn leaf(name: &str, ty: Type, repetition: Repetition) -> Result<TypePtr> {
    let (physical, logical) = match ty {
        Type::Bool => (Physical::BOOLEAN, None),
        Type::Int => (Physical::INT32, None),
        Type::Long => (Physical::INT64, None),
        Type::Unsigned => (Physical::INT64, Some(LogicalType::integer(64, false))),
        Type::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MILLIS))),
        Type::Double | Type::Amount(_) => (Physical::DOUBLE, None),
        Type::Text | Type::Bytes | Type::Json => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Type::List(_) | Type::Counts | Type::Record(..) => bail!("column {name} has no Parquet form"),
    };
    let builder = Node::primitive_type_builder(name, physical).with_repetition(repetition).with_logical_type(logical);
    Ok(Arc::new(builder.build()?))
}

/// One column of the row group in the making. Its type decides which of the value buffers is in use.
struct Cells {
    column: Column,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// Integers, booleans, the bits of floats, or where each text ends.
    numbers: Vec<i64>,
    text: Vec<u8>,
}

impl Cells {
    fn new(column: Column) -> Self {
        Self { column, definitions: Vec::new(), repetitions: Vec::new(), numbers: Vec::new(), text: Vec::new() }
    }

    fn level(&mut self, definition: i16, repetition: i16) {
        self.definitions.push(definition);
        self.repetitions.push(repetition);
    }

    fn push(&mut self, datum: &mut Datum) -> Result<()> {
        let defined = i16::from(is_optional(&self.column));
        match (datum.present(&self.column)?, self.column.ty) {
            (true, Type::List(item)) => {
                let first = self.definitions.len();
                datum.each(|datum| {
                    self.level(defined + 1, i16::from(self.definitions.len() > first));
                    self.push_value(*item, datum)
                })?;
                if self.definitions.len() == first {
                    self.level(defined, 0);
                }
            }
            (true, ty) => {
                self.level(defined, 0);
                self.push_value(ty, datum)?;
            }
            (false, ty) => {
                self.level(0, 0);
                if !is_optional(&self.column) && !matches!(ty, Type::List(_)) {
                    self.text.extend_from_slice(if matches!(ty, Type::Json) { b"[]" } else { b"" });
                    self.numbers.push(self.text.len() as i64);
                }
            }
        }
        Ok(())
    }

    fn push_value(&mut self, ty: Type, datum: &mut Datum) -> Result<()> {
        let number = match ty {
            Type::Bool => datum.bool()?.into(),
            Type::Int | Type::Long => datum.long()?,
            Type::Time => datum.long()? / 1000 * 1000,
            Type::Unsigned => datum.decimal()? as i64,
            Type::Double => datum.double()?.to_bits().cast_signed(),
            Type::Amount(_) => units(datum.decimal()?)?.to_bits().cast_signed(),
            Type::Bytes => {
                Base64(datum.bytes()?).write_text(&mut self.text);
                self.text.len() as i64
            }
            Type::Text | Type::Json => {
                self.text.extend_from_slice(datum.bytes()?);
                self.text.len() as i64
            }
            Type::List(_) | Type::Counts | Type::Record(..) => bail!("column {} has no Parquet form", self.column.name),
        };
        self.numbers.push(number);
        Ok(())
    }

    fn take_texts(&mut self) -> Bytes {
        std::mem::take(&mut self.text).into()
    }

    fn write(&self, texts: &Bytes, writer: &mut ColumnWriter) -> Result<()> {
        let is_list = matches!(self.column.ty, Type::List(_));
        let definitions = (is_list || is_optional(&self.column)).then_some(self.definitions.as_slice());
        let repetitions = is_list.then_some(self.repetitions.as_slice());
        macro_rules! write_as {
            ($writer:ident, $convert:expr) => {
                $writer.write_batch(
                    &self.numbers.iter().copied().map($convert).collect::<Vec<_>>(),
                    definitions,
                    repetitions,
                )?
            };
        }
        let mut start = 0;
        match writer {
            ColumnWriter::BoolColumnWriter(writer) => write_as!(writer, |number| number != 0),
            ColumnWriter::Int32ColumnWriter(writer) => write_as!(writer, |number| number as i32),
            ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&self.numbers, definitions, repetitions)?,
            ColumnWriter::DoubleColumnWriter(writer) => write_as!(writer, |bits| f64::from_bits(bits.cast_unsigned())),
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                write_as!(writer, |end| ByteArray::from(
                    texts.slice(std::mem::replace(&mut start, end as usize)..start)
                ))
            }
            _ => bail!("column {} has no Parquet form", self.column.name),
        };
        Ok(())
    }
}

/// The float nearest to `stroops` / 10^7. Past 2^53 a division would round twice, so the digits are parsed.
fn units(stroops: i128) -> Result<f64> {
    Ok(if stroops.unsigned_abs() <= 1 << 53 { stroops as f64 / 1e7 } else { AmountText(stroops).to_text().parse()? })
}
