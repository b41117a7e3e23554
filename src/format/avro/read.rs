use anyhow::{Context, Result, bail, ensure};

use crate::schema::{Column, JsonWriter, Revision, Type, Writer};

/// A cursor over a datum that was written from a declaration.
///
/// Columns are only ever added at a record's end, so a record of an older revision is a prefix of today's, and the
/// latest revision's columns read them all.
#[derive(Debug)]
pub struct Datum<'a>(pub &'a [u8]);

impl<'a> Datum<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).context("the Avro record is cut short")
    }

    pub fn bool(&mut self) -> Result<bool> {
        Ok(self.take(1)? != [0])
    }

    pub fn long(&mut self) -> Result<i64> {
        let mut bits = 0u64;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            bits |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed());
            }
        }
        bail!("the Avro record has a number that does not end")
    }

    pub fn double(&mut self) -> Result<f64> {
        Ok(f64::from_le_bytes(self.take(8)?.try_into()?))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.long()?.try_into().context("the Avro record has a negative length")?;
        self.take(length)
    }

    pub fn decimal(&mut self) -> Result<i128> {
        let bytes = self.bytes()?;
        ensure!((1..=16).contains(&bytes.len()), "the Avro record has a decimal of {} bytes", bytes.len());
        Ok(bytes[1..].iter().fold(bytes[0].cast_signed().into(), |value: i128, &byte| value << 8 | i128::from(byte)))
    }

    /// Whether the record is of a revision before `column`'s, and so has ended.
    fn predates(&self, column: &Column) -> bool {
        self.0.is_empty() && column.revision() > Revision::FIRST
    }

    /// Whether a value of `column` follows.
    pub fn present(&mut self, column: &Column) -> Result<bool> {
        Ok(!column.nullable || (!self.predates(column) && self.bool()?))
    }

    /// Calls `item` for each item of an array or a map.
    pub fn each(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            match self.long()? {
                0 => return Ok(()),
                count @ 1.. => (0..count).try_for_each(|_| item(self))?,
                _ => bail!("the Avro record has a negative count"),
            }
        }
    }

    /// The record as the JSON that `--format json` would have given it: without the columns of later revisions.
    pub fn into_json(mut self, columns: &[Column]) -> Result<Vec<u8>> {
        let mut json = JsonWriter::verbatim();
        self.copy_record(columns, &mut json)?;
        ensure!(self.0.is_empty(), "the Avro record has more columns than this release knows: upgrade ledgertap");
        Ok(json.out)
    }

    /// The value of the record's `long` column `name`.
    pub fn find_long(mut self, columns: &[Column], name: &str) -> Result<i64> {
        for column in columns {
            match (self.present(column)?, column.name == name) {
                (true, true) => return self.long(),
                (true, false) => self.skip(column.ty)?,
                (false, _) => {}
            }
        }
        bail!("the Avro record has no {name}")
    }

    fn skip(&mut self, ty: Type) -> Result<()> {
        match ty {
            Type::Int | Type::Long | Type::Time => self.long().map(drop),
            Type::Unsigned | Type::Wide | Type::Amount(_) | Type::Text | Type::Bytes | Type::Json => {
                self.bytes().map(drop)
            }
            _ => self.copy(ty, &mut JsonWriter::default()),
        }
    }

    fn copy_record(&mut self, columns: &[Column], json: &mut JsonWriter) -> Result<()> {
        json.object(|object| {
            for column in columns {
                if self.predates(column) {
                    break;
                }
                match self.present(column)? {
                    true => object.field_with(column.name, |json| self.copy(column.ty, json))?,
                    false => object.field_with(column.name, JsonWriter::null),
                }
            }
            Ok(())
        })
    }

    fn copy(&mut self, ty: Type, json: &mut JsonWriter) -> Result<()> {
        match ty {
            Type::Bool => json.bool(self.bool()?),
            Type::Int | Type::Long => json.long(self.long()?),
            Type::Unsigned => json.unsigned(self.decimal()?.try_into()?),
            Type::Wide => json.wide(self.decimal()?),
            Type::Double => json.double(self.double()?),
            Type::Amount(_) => json.amount(self.decimal()?),
            Type::Time => json.time(self.long()?),
            Type::Text => json.text(str::from_utf8(self.bytes()?)?),
            Type::Bytes => json.bytes(self.bytes()?),
            Type::Json => json.json(self.bytes()?),
            Type::List(item) => json.array(|list| self.each(|datum| list.item_with(|json| datum.copy(*item, json))))?,
            Type::Counts => json.object(|object| {
                self.each(|datum| {
                    object.field(str::from_utf8(datum.bytes()?)?, datum.long()?);
                    Ok(())
                })
            })?,
            Type::Record(_, columns) => self.copy_record(&columns.to_vec(), json)?,
        }
        Ok(())
    }
}
