//! What an operator sees: logs, progress, metrics and probes.

pub mod http;
pub mod log;
pub mod metrics;
pub mod progress;
pub mod secrets;
pub mod text;
