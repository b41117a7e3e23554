//! Streams a Stellar ledger data lake into Kafka.

#![warn(missing_docs)]

pub mod ledger;
#[doc(hidden)]
pub mod sample;
pub mod schema;
pub mod tables;
