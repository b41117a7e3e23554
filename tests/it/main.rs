//! The program, tested from outside, in one binary.
//!
//! A test that needs a real server is ignored with that reason, and `scripts/e2e` runs it. One whose name has `opt_in`
//! is too slow or too large even for that.

mod archives;
mod busy_servers;
mod contracts;
mod damaged_lakes;
mod defaults;
mod duckdb;
mod exact_parquet;
mod examples;
mod exports;
mod fallbacks;
mod flink;
mod help;
mod kafka;
mod kv;
mod lakes;
mod looking_up;
mod monitoring;
mod neighbours;
mod parquet;
mod registry;
mod remote_lakes;
mod resumed_exports;
mod rpc;
mod rpc_replies;
mod sample;
mod schema;
mod settings;
mod show;
mod single_file;
mod snapshots;
mod stream;
mod support;
mod upgrade;
mod uploads;
mod verify;
