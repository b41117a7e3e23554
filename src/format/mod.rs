//! Rows as bytes, and declarations as schemas.

pub mod avro;
mod encoder;
pub mod parquet;
mod records;

pub use encoder::{Encoder, Encoding, ExtraFields};
pub use records::{Record, RecordKind, Records, TableRecords, Tally};
