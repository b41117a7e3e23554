//! Rows taken apart into columns of plain values, each with the levels that tell its place among nulls and lists.

use anyhow::{Result, bail};
use bytes::Bytes;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};

use super::types::{UNSIGNED_DIGITS, WIDE_DIGITS, decimal_width, is_optional};
use crate::format::avro::Datum;
use crate::schema::{AmountText, Base64, Column, Form, Text, Type};

/// Where in its row the next value stands.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    /// How many of the optional columns and lists around it are there.
    definition: i16,
    /// The depth of the list that it continues; 0 if it is its row's first.
    repetition: i16,
    /// How many lists are around it.
    depth: i16,
}

/// One column of the row group in the making.
pub struct Field {
    pub column: Column,
    is_optional: bool,
    shape: Shape,
}

enum Shape {
    Leaf(Cells),
    List(Box<Shape>),
    Record(Vec<Field>),
}

impl Field {
    pub fn stored_as(column: Column, stored: &Column, form: Form) -> Self {
        Self { column, is_optional: is_optional(stored, form), shape: Shape::new(column.ty, form) }
    }

    pub fn push(&mut self, datum: &mut Datum, at: Levels) -> Result<()> {
        self.push_if(datum.present(&self.column)?, datum, at)
    }

    pub fn push_if(&mut self, is_present: bool, datum: &mut Datum, at: Levels) -> Result<()> {
        match (is_present, &mut self.shape) {
            (true, shape) => {
                return shape.push(datum, Levels { definition: at.definition + i16::from(self.is_optional), ..at });
            }
            (false, Shape::Leaf(cells)) if !self.is_optional => cells.push_filler(at),
            (false, shape) => shape.each_leaf(&mut |cells| cells.push_levels(at)),
        }
        Ok(())
    }

    /// Hands over all that was pushed, in the schema's order.
    pub fn take_leaves(&mut self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.shape.each_leaf(&mut |cells| leaves.push(cells.take()));
        leaves
    }
}

impl Shape {
    fn new(ty: Type, form: Form) -> Self {
        match ty {
            Type::List(item) => Self::List(Box::new(Self::new(*item, form))),
            Type::Record(_, columns) => Self::Record(
                columns.to_vec().into_iter().map(|column| Field::stored_as(column, &column, form)).collect(),
            ),
            _ => Self::Leaf(Cells { ty, form, leaf: Leaf::default(), text: Vec::new() }),
        }
    }

    fn push(&mut self, datum: &mut Datum, at: Levels) -> Result<()> {
        match self {
            Self::Leaf(cells) => cells.push(datum, at),
            Self::Record(fields) => fields.iter_mut().try_for_each(|field| field.push(datum, at)),
            Self::List(item) => {
                let mut next = Levels { definition: at.definition + 1, depth: at.depth + 1, ..at };
                datum.each(|datum| {
                    item.push(datum, next)?;
                    next.repetition = next.depth;
                    Ok(())
                })?;
                if next.repetition != next.depth {
                    item.each_leaf(&mut |cells| cells.push_levels(at));
                }
                Ok(())
            }
        }
    }

    fn each_leaf(&mut self, visit: &mut dyn FnMut(&mut Cells)) {
        match self {
            Self::Leaf(cells) => visit(cells),
            Self::List(item) => item.each_leaf(visit),
            Self::Record(fields) => fields.iter_mut().for_each(|field| field.shape.each_leaf(visit)),
        }
    }
}

/// A [`Leaf`] that is being filled.
struct Cells {
    ty: Type,
    form: Form,
    leaf: Leaf,
    text: Vec<u8>,
}

impl Cells {
    fn push_levels(&mut self, at: Levels) {
        self.leaf.definitions.push(at.definition);
        self.leaf.repetitions.push(at.repetition);
    }

    /// `""`, `[]` or 0.
    fn push_filler(&mut self, at: Levels) {
        self.push_levels(at);
        let end = self.append(if matches!(self.ty, Type::Json) { b"[]" } else { b"" });
        self.leaf.numbers.push(end);
    }

    fn push(&mut self, datum: &mut Datum, at: Levels) -> Result<()> {
        self.push_levels(at);
        let number = match (self.ty, self.form) {
            (Type::Bool, _) => datum.bool()?.into(),
            (Type::Int | Type::Long, _) | (Type::Time, Form::Stream) => datum.long()?,
            (Type::Time, Form::Files) => datum.long()? / 1000 * 1000,
            (Type::Double, _) => datum.double()?.to_bits().cast_signed(),
            (Type::Unsigned, Form::Files) => datum.decimal()? as i64,
            (Type::Unsigned, Form::Stream) => self.append_decimal(datum.decimal()?, UNSIGNED_DIGITS),
            (Type::Wide, _) => self.append_decimal(datum.decimal()?, WIDE_DIGITS),
            (Type::Amount(_), Form::Files) => units(datum.decimal()?)?.to_bits().cast_signed(),
            (Type::Amount(digits), Form::Stream) => self.append_decimal(datum.decimal()?, digits),
            (Type::Bytes, Form::Files) => {
                Base64(datum.bytes()?).write_text(&mut self.text);
                self.text.len() as i64
            }
            (Type::Text | Type::Json | Type::Bytes, _) => self.append(datum.bytes()?),
            (Type::List(_) | Type::Counts | Type::Record(..), _) => bail!("{:?} has no Parquet form", self.ty),
        };
        self.leaf.numbers.push(number);
        Ok(())
    }

    /// Returns where the bytes end.
    fn append(&mut self, bytes: &[u8]) -> i64 {
        self.text.extend_from_slice(bytes);
        self.text.len() as i64
    }

    fn append_decimal(&mut self, unscaled: i128, digits: u8) -> i64 {
        self.append(&unscaled.to_be_bytes()[16 - decimal_width(digits)..])
    }

    fn take(&mut self) -> Leaf {
        Leaf { text: std::mem::take(&mut self.text).into(), ..std::mem::take(&mut self.leaf) }
    }
}

/// The values of one column chunk.
#[derive(Default)]
pub struct Leaf {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// Integers, booleans, the bits of floats, or where in `text` each value ends.
    numbers: Vec<i64>,
    text: Bytes,
}

impl Leaf {
    pub fn write(&self, writer: &mut ColumnWriter) -> Result<()> {
        let definitions = Some(self.definitions.as_slice());
        let repetitions = Some(self.repetitions.as_slice());
        macro_rules! write_as {
            ($writer:ident, $convert:expr) => {
                $writer.write_batch(
                    &Vec::from_iter(self.numbers.iter().copied().map($convert)),
                    definitions,
                    repetitions,
                )?
            };
        }
        let mut start = 0;
        let mut slice = |end: i64| ByteArray::from(self.text.slice(std::mem::replace(&mut start, end as usize)..start));
        match writer {
            ColumnWriter::BoolColumnWriter(writer) => write_as!(writer, |number| number != 0),
            ColumnWriter::Int32ColumnWriter(writer) => write_as!(writer, |number| number as i32),
            ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&self.numbers, definitions, repetitions)?,
            ColumnWriter::DoubleColumnWriter(writer) => write_as!(writer, |bits| f64::from_bits(bits.cast_unsigned())),
            ColumnWriter::ByteArrayColumnWriter(writer) => write_as!(writer, slice),
            ColumnWriter::FixedLenByteArrayColumnWriter(writer) => {
                write_as!(writer, |end| FixedLenByteArray::from(slice(end)))
            }
            ColumnWriter::Int96ColumnWriter(_) | ColumnWriter::FloatColumnWriter(_) => bail!("no column has this type"),
        };
        Ok(())
    }
}

/// The float nearest to `stroops` / 10^7. Past 2^53 a division would round twice, so the digits are parsed.
fn units(stroops: i128) -> Result<f64> {
    Ok(if stroops.unsigned_abs() <= 1 << 53 { stroops as f64 / 1e7 } else { AmountText(stroops).to_text().parse()? })
}
