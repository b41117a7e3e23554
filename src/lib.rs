//! Streams a Stellar ledger data lake into Kafka.
