//! Rows as bytes, and declarations as schemas.

pub mod avro;
mod encoder;
pub mod markdown;
pub mod parquet;
mod records;
pub mod sql;
#[cfg(test)]
pub(crate) mod tests;

pub use encoder::{Encoder, Encoding, ExtraFields};
pub use records::{RecordKind, Records, TableRecords, Tally};
