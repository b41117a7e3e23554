//! Declarations as the DDL of stream processors and of DuckDB.

pub mod duckdb;
pub mod flink;
pub mod ksqldb;
mod units;

use crate::schema::{Column, Form, Kind, Revision, Schema};

/// The column that holds a record's key.
pub(super) const KEY: &str = "record_key";

/// Where a pipeline's topics are, and how their values are encoded. No part has a line break or a credential.
#[derive(Clone, Copy, Debug)]
pub struct Topics<'a> {
    pub brokers: &'a str,
    pub registry: Option<&'a str>,
    pub prefix: &'a str,
    pub is_json: bool,
    pub revision: Revision,
}

/// One way to read a topic.
#[derive(Clone, Copy)]
struct Relation<'a> {
    schema: &'a Schema,
    /// Whether it has the last row of each key and honours tombstones, rather than having every row.
    is_current: bool,
}

impl<'a> Relation<'a> {
    /// A stream for each topic, and beside that of a table, its current rows.
    fn all(schemas: &[&'a Schema]) -> impl Iterator<Item = Self> {
        let both = schemas.iter().flat_map(|schema| [false, true].map(|is_current| Self { schema, is_current }));
        both.filter(|relation| !relation.is_current || relation.schema.kind != Kind::Progress)
    }

    fn name(self) -> String {
        format!("{}{}", self.schema.name, if self.is_current { "_current" } else { "" })
    }

    fn doc(self) -> String {
        match self.is_current {
            true if self.is_current_history() => {
                format!("The rows of {} that count: each once, and none that was undone.", self.schema.name)
            }
            true => format!("The last row of each key in {}, without the keys that were removed.", self.schema.name),
            false => self.schema.doc(),
        }
    }

    fn key_doc(self) -> String {
        format!("The record's key: {}", self.schema.key_doc())
    }

    fn columns(self, topics: &Topics) -> Vec<Column> {
        self.schema.columns(Form::Stream, topics.revision)
    }

    fn is_current_history(self) -> bool {
        self.is_current && self.schema.kind == Kind::History
    }

    /// History that is read for its totals has none: a window would drop a backfill's rows as late, without a word.
    fn has_event_time(self) -> bool {
        self.schema.has_column("closed_at") && !self.is_current_history()
    }

    fn topic(self, topics: &Topics) -> String {
        format!("{}.{}", topics.prefix, self.schema.name)
    }
}

/// A string literal, which all dialects write alike.
fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The inside of a pair of parentheses, one item a line.
pub(super) fn lines(items: impl IntoIterator<Item = String>) -> String {
    format!("\n  {}\n", items.into_iter().collect::<Vec<_>>().join(",\n  "))
}
