//! Rows whose columns are only known at run time.

use std::borrow::Cow;

use super::{Column, Revision, Row, RowShape, Type, Value, Writer};

/// A value of a contract's table. It must be of its column's [`Type`], and `Null` only if that is nullable.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Datum<'a> {
    Null,
    Bool(bool),
    /// For [`Type::Int`] too.
    Long(i64),
    Unsigned(u64),
    Wide(i128),
    /// In Unix milliseconds.
    Time(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    /// The text that a [`JsonWriter`](super::JsonWriter) made.
    Json(Cow<'a, [u8]>),
    List(Vec<Datum<'a>>),
    /// One for each field.
    Record(Vec<Datum<'a>>),
}

/// The shape of every table that is made at run time.
pub(crate) struct Dynamic;

/// One row of such a table.
pub(crate) struct DynamicRow<'a> {
    pub key: &'a str,
    /// Those that the table was made with.
    pub columns: &'a [Column],
    /// One for each of them.
    pub values: &'a [Datum<'a>],
}

impl RowShape for Dynamic {
    type Row<'a> = DynamicRow<'a>;

    fn write_key(row: &DynamicRow, out: &mut Vec<u8>) {
        out.extend_from_slice(row.key.as_bytes());
    }
}

impl Row for DynamicRow<'_> {
    fn fields(_: Revision) -> Vec<Column> {
        Vec::new()
    }

    fn write_fields(&self, out: &mut impl Writer) {
        assert_eq!(self.columns.len(), self.values.len(), "a row has a value for each column");
        for (column, datum) in self.columns.iter().zip(self.values) {
            out.column(column, &Typed { ty: column.ty, nullable: column.nullable, datum });
        }
    }
}

/// A datum with what its column says of it.
struct Typed<'a> {
    ty: Type,
    nullable: bool,
    datum: &'a Datum<'a>,
}

impl Value for Typed<'_> {
    /// Only stellar-etl's files ask, and they have no such table.
    const TYPE: Type = Type::Json;

    fn is_null(&self) -> bool {
        *self.datum == Datum::Null
    }

    fn write(&self, out: &mut impl Writer) {
        if self.nullable && !self.is_null() {
            out.present();
        }
        match (self.datum, self.ty) {
            (Datum::Null, _) if self.nullable => out.null(),
            (Datum::Bool(value), Type::Bool) => out.bool(*value),
            (Datum::Long(value), Type::Int | Type::Long) => out.long(*value),
            (Datum::Unsigned(value), Type::Unsigned) => out.unsigned(*value),
            (Datum::Wide(value), Type::Wide) => out.wide(*value),
            (Datum::Time(millis), Type::Time) => out.time(*millis),
            (Datum::Text(text), Type::Text) => out.text(&&**text),
            (Datum::Bytes(bytes), Type::Bytes) => out.bytes(bytes),
            (Datum::Json(text), Type::Json) => out.json(text),
            (Datum::List(items), Type::List(&ty)) => {
                out.list(items.iter().map(|datum| Typed { ty, nullable: false, datum }));
            }
            (Datum::Record(values), Type::Record(_, fields)) => {
                out.record(&DynamicRow { key: "", columns: &fields.added_by(Revision::FIRST), values });
            }
            (datum, ty) => unreachable!("a table gave {datum:?} for a column of {ty:?}"),
        }
    }
}
