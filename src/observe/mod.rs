//! What an operator sees: logs, progress, metrics and probes.

mod connections;
pub mod http;
pub mod log;
pub mod metrics;
pub mod progress;
pub mod secrets;
mod stderr;
pub mod text;

/// "1 ledger", or "2 ledgers".
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1.into() { "" } else { "s" })
}
