//! What a pipeline remembers: its checkpoint with its jobs, its watchlist's spans, and its undo journal.
//!
//! | Key in sled | Value |
//! |---|---|
//! | `xc` | The [`Checkpoint`] |
//! | `xu:<ledger, 8 hex digits>` | That ledger's undo bundle: see [`journal`] |
//! | `xb:<ledger, 8 hex digits><row's key>` | With `--sink kv`, a snapshot's row that the ledger had already overwritten |
//! | `xw:<subject>:<first ledger>` | Without Kafka, a [`Span`]'s last ledger, or nothing while it is open; then any note |
//! | `xw:<from>/<to>:<first ledger>` | Likewise for a [`Link`] |
//! | `declarations.<digest>.<part>` | For an export, the [`declarations`] of `--decode` |
//! | `xp` | For an export, the files that the checkpoint counts but that may not have their names yet |
//! | `k<table>/<key>` | With `--sink kv`, the latest row of an entry; for an export, an asset that it has written |

mod checkpoint;
mod coverage;
mod db;
pub mod declarations;
mod epochs;
mod following;
mod formats;
mod freshness;
mod jobs;
pub mod journal;
mod links;
mod local;
mod replays;
mod snapshots;
mod spans;
#[cfg(test)]
mod tests;
mod timeline;

pub use checkpoint::{Bid, Checkpoint, ClaimedRange, Format, Life, TableMark, random_id};
pub use coverage::{Coverage, Runs};
pub use db::{Changes, IfDamaged, Locked, State, row_key};
pub use epochs::{Epoch, RELEASE};
pub use freshness::{Freshness, Verdict};
pub use jobs::{Load, Pass};
pub use links::{Code, Link, Links};
pub use local::Local;
pub use snapshots::RELOAD_EVERY;
pub use spans::{Span, SpanChange, Spans};
pub use timeline::{ListChange, Terms, Timeline};
