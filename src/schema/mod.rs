//! Column types, and the way a table is declared.
//!
//! A table is declared once, with `table!`. Its Avro schema, its encoders, its DDL and its page in the column
//! reference all come from that declaration. There is one set of rows, which has two [`Form`]s. The
//! stream's form gains columns from one [`Revision`] to the next.

mod declare;
mod dynamic;
mod json;
mod nul;
mod revision;
mod text;
mod value;

use std::borrow::Cow;

pub use declare::{Declared, Row, RowShape};
pub(crate) use declare::{columns, table};
pub(crate) use dynamic::{Datum, Dynamic, DynamicRow};
pub use json::JsonWriter;
pub(crate) use json::{JsonList, JsonObject};
pub(crate) use nul::{replace_escaped_nuls, replace_nuls};
pub use revision::{Revision, UnknownRevision};
pub(crate) use text::{AmountText, Base64, Civil};
pub use text::{Digits, Hex, Lossy, Text};
pub(crate) use value::Counts;
pub use value::{Amount, Bytes, Json, List, Pieces, Time, Value, WideAmount, Writer};

/// How rows are presented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As stellar-etl writes them, in JSON and Parquet files.
    Files,
    /// In Kafka and the embedded store: real nulls, milliseconds, and columns that save a join.
    Stream,
}

/// What a table's rows stand for, which decides how its topic is kept and how a ledger is undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Things that happened. Each key is written once.
    History,
    /// Changes of ledger entries. The last row of a key is the entry's state.
    Entry,
    /// Sightings of things that never change. A key repeats, and is never taken back.
    Sighting,
    /// Marks of a pipeline's progress.
    Progress,
}

impl Kind {
    /// Whether only the last row of each key has to be kept.
    pub fn is_compacted(self) -> bool {
        matches!(self, Kind::Entry | Kind::Sighting)
    }
}

/// The type of a column's values.
#[derive(Clone, Copy, Debug)]
pub enum Type {
    /// True or false.
    Bool,
    /// A signed 32-bit integer.
    Int,
    /// A signed 64-bit integer; also any `u32`.
    Long,
    /// An unsigned 64-bit integer.
    Unsigned,
    /// An integer of up to 38 digits.
    Wide,
    /// A binary64 float.
    Double,
    /// Units with seven decimals, in this many digits.
    Amount(u8),
    /// An instant.
    Time,
    /// UTF-8 text.
    Text,
    /// Bytes, most often XDR.
    Bytes,
    /// Any JSON value.
    Json,
    /// A list whose items are never null.
    List(&'static Type),
    /// A count for each of some names.
    Counts,
    /// A nested record, by its name and fields.
    Record(&'static str, Fields),
}

/// The columns of a table or of a nested record.
#[derive(Clone, Copy, Debug)]
pub enum Fields {
    /// Those of a struct, as [`Row::fields`] gives them.
    Declared(fn(Revision) -> Vec<Column>),
    /// Those that were put together at run time. They are the same at every revision.
    Listed(&'static [Column]),
}

impl Fields {
    fn added_by(self, revision: Revision) -> Cow<'static, [Column]> {
        match self {
            Self::Declared(fields) => fields(revision).into(),
            Self::Listed(columns) => if revision == Revision::FIRST { columns } else { &[] }.into(),
        }
    }

    /// A nested record's fields, which no revision adds to.
    pub fn to_vec(self) -> Vec<Column> {
        self.added_by(Revision::FIRST).into_owned()
    }
}

/// How files show a column that has no value. The stream always has null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// `null`.
    Null,
    /// The key is left out.
    Absent,
    /// `""`, `0` or `[]`, by the column's type.
    Filler,
}

/// One column of a table.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// The name, the same in every format.
    pub name: &'static str,
    /// The type of its values.
    pub ty: Type,
    /// Whether a row can be without a value.
    pub nullable: bool,
    /// How files show that it is.
    pub missing: Missing,
    /// A second name under which files repeat the value.
    pub twin: Option<&'static str>,
    since: Revision,
    doc: &'static str,
    in_files: bool,
    in_stream: bool,
}

impl Column {
    /// The column that every history table starts with in the stream.
    pub(crate) const POSITION: Column = Column::of::<i64>(
        "position",
        "The ledger times 2^32, plus the row's rank (from 0) in its table and ledger. It orders rows that share a close time.",
    )
    .stream_only();

    pub(crate) const fn of<V: Value>(name: &'static str, doc: &'static str) -> Self {
        Self::new(name, V::TYPE, V::NULLABLE, doc)
    }

    pub(crate) const fn new(name: &'static str, ty: Type, nullable: bool, doc: &'static str) -> Self {
        Self {
            name,
            ty,
            nullable,
            missing: Missing::Null,
            twin: None,
            since: Revision::FIRST,
            doc,
            in_files: true,
            in_stream: true,
        }
    }

    /// For a name that is a Rust keyword, or that the other form gives to another field.
    pub(crate) const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(crate) const fn or_absent(self) -> Self {
        Self { missing: Missing::Absent, ..self }
    }

    pub(crate) const fn or_filler(self) -> Self {
        Self { missing: Missing::Filler, ..self }
    }

    pub(crate) const fn twin(self, name: &'static str) -> Self {
        Self { twin: Some(name), ..self }
    }

    pub(crate) const fn files_only(self) -> Self {
        Self { in_stream: false, ..self }
    }

    pub(crate) const fn stream_only(self) -> Self {
        Self { in_files: false, ..self }
    }

    /// For a field that only serves the row's key.
    pub(crate) const fn key_only(self) -> Self {
        self.files_only().stream_only()
    }

    /// For a column that a later revision added. Wherever it is declared, it follows all older columns on the wire.
    /// stellar-etl's files do not have it.
    pub(crate) const fn since(self, revision: u32) -> Self {
        assert!(self.nullable, "older records lack the column, so it must be an Option");
        assert!(revision > Revision::FIRST.0 && revision <= Revision::LATEST.0);
        Self { since: Revision(revision), ..self.stream_only() }
    }

    /// The revision that added the column.
    pub const fn revision(&self) -> Revision {
        self.since
    }

    /// Whether rows of this form have the column.
    pub const fn is_in(&self, form: Form) -> bool {
        match form {
            Form::Files => self.in_files,
            Form::Stream => self.in_stream,
        }
    }

    /// What the column holds.
    pub fn doc(&self) -> String {
        one_line(self.doc)
    }
}

/// A table's declaration, as data.
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    /// The table's name in topics and file names.
    pub name: &'static str,
    /// What its rows stand for.
    pub kind: Kind,
    pub(crate) record: &'static str,
    pub(crate) doc: &'static str,
    pub(crate) key_doc: &'static str,
    pub(crate) fields: Fields,
}

impl Schema {
    /// What the table holds.
    pub fn doc(&self) -> String {
        one_line(self.doc)
    }

    /// What a record's key is made of.
    pub fn key_doc(&self) -> String {
        one_line(self.key_doc)
    }

    /// The columns of both forms, in order.
    pub fn all_columns(&self, revision: Revision) -> Vec<Column> {
        let position = (self.kind == Kind::History).then_some(Column::POSITION);
        let fields = revision.and_older().flat_map(|revision| self.fields.added_by(revision).into_owned());
        position.into_iter().chain(fields).filter(|column| column.in_files || column.in_stream).collect()
    }

    /// The columns of one form, in order. Files have the same at every revision. A twin is not listed apart.
    pub fn columns(&self, form: Form, revision: Revision) -> Vec<Column> {
        self.all_columns(revision).into_iter().filter(|column| column.is_in(form)).collect()
    }

    /// The stream's columns, each of them nullable.
    pub(crate) fn sparse_columns(&self, revision: Revision) -> Vec<Column> {
        self.columns(Form::Stream, revision).into_iter().map(|column| Column { nullable: true, ..column }).collect()
    }

    /// The columns that tell one key's rows from another's. The key's description names each in backticks.
    pub(crate) fn key_columns(&self) -> Vec<&'static str> {
        let quoted = self.key_doc.split('`').skip(1).step_by(2);
        let mut names =
            Vec::from_iter(quoted.flat_map(|text| text.split(['<', '>'])).filter(|name| self.has_column(name)));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether the stream's rows have this column at every revision.
    pub(crate) fn has_column(&self, name: &str) -> bool {
        self.columns(Form::Stream, Revision::FIRST).iter().any(|column| column.name == name)
    }
}

fn one_line(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}
