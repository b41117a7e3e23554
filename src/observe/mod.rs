//! What an operator sees: logs, progress, metrics and probes.

mod connections;
pub mod http;
pub mod log;
pub mod metrics;
pub mod progress;
pub mod secrets;
mod stderr;
pub mod text;
