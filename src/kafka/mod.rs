//! A Kafka cluster and its registry: settings, authentication, topics, the producer and the reader.

mod auth;
mod batches;
pub mod checkpoints;
pub mod client;
mod client_file;
pub mod config;
mod creation;
mod diagnosis;
mod distance;
mod index;
mod native;
pub mod producer;
mod reading;
pub mod record;
mod registry;
mod statistics;
pub mod topics;
mod web;

pub use batches::size_batches;
pub use checkpoints::Checkpoints;
pub use client::Client;
pub use client_file::{ClientSettings, parse_properties};
pub use config::{KafkaConfig, MAX_RECORD_BYTES};
pub use creation::TopicOptions;
pub use distance::{Distance, side_by_side};
pub use index::INDEX_HEADER;
pub use native::headers::headers;
pub use native::queue;
pub use reading::Then;
pub use record::{Decoder, LEDGER_HEADER, REASON_HEADER, Reason, header};
pub use registry::{Registry, RegistryAuth, RegistrySettings};
pub use topics::{Topic, partition_of, setting_number};
