//! Rows as bytes, and declarations as schemas.

pub mod avro;
pub mod commits;
pub mod connect;
mod encoder;
pub mod markdown;
pub mod parquet;
mod records;
mod scope;
pub mod sql;
#[cfg(test)]
mod tests;
pub mod watchlist;

pub use encoder::{Encoder, Encoding, ExtraFields};
pub use records::{RecordKind, Records, TableRecords, Tally};

use crate::schema::Schema;
use crate::tables::TableId;

/// The declarations of all topics that have one.
pub fn every_schema() -> impl Iterator<Item = &'static Schema> {
    TableId::BUILT_IN.iter().map(|table| table.schema()).chain([commits::SCHEMA, watchlist::SCHEMA])
}
