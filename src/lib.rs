//! Streams a Stellar ledger data lake into Kafka.

#![warn(missing_docs)]

pub mod ledger;
pub mod schema;
pub mod tables;
