//! What a pipeline keeps in sled.
//!
//! | Key | Value |
//! |---|---|
//! | `xc` | The [`Checkpoint`] |
//! | `xu:<ledger, 8 hex digits>` | That ledger's undo bundle: see [`journal`] |
//! | `xp` | For an export, the files that the checkpoint counts but that may not have their names yet |
//! | `k<table>/<key>` | With `--sink kv`, the latest row of an entry; for an export, an asset that it has written |

mod checkpoint;
mod db;
pub mod journal;
#[cfg(test)]
mod tests;

pub use checkpoint::{Checkpoint, Format, Start, TableChoice, Terms, random_id};
pub use db::{Changes, IfDamaged, Locked, State, row_key};
