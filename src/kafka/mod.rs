//! A Kafka cluster and its registry: settings, authentication, topics, the producer and the reader.

mod batches;
pub mod checkpoints;
pub mod client;
pub mod commits;
pub mod config;
mod diagnosis;
pub mod producer;
pub mod queue;
pub mod record;
mod registry;
pub mod topics;
pub mod watchlist;

pub use batches::size_batches;
pub use checkpoints::Checkpoints;
pub use client::Client;
pub use config::{KafkaConfig, MAX_RECORD_BYTES, parse_properties};
pub use diagnosis::{is_fencing, is_timeout};
pub use record::{Decoder, LEDGER_HEADER, REASON_HEADER, Reason, header};
pub use registry::{Registry, RegistryAuth};
pub use topics::{Topic, TopicOptions, partition_of, setting_number};
