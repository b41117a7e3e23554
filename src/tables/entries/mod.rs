//! The tables of ledger entries. Each holds the net change of each of its entries in each ledger.
//!
//! They read only [`Ledger::entry_changes`], [`Ledger::evictions`] and [`Ledger::position`]: undoing a ledger runs
//! them on a view in which those are reversed.

pub(super) mod accounts;

use crate::ledger::{ChangeKind, Ledger, NetChange};
use crate::schema::{Time, columns};

columns! {
    /// The columns that end each table of ledger entries.
    pub struct EntryState {
        /// The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
        last_modified_ledger: u32,
        /// What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
        ledger_entry_change: i32,
        /// Whether the entry was removed. The row then shows it as it was when the ledger began.
        deleted: bool,
        /// When the ledger closed.
        closed_at: Time,
        /// The ledger's number.
        ledger_sequence: u32,
    }
}

impl EntryState {
    fn new(ledger: &Ledger, change: &NetChange) -> Self {
        Self {
            last_modified_ledger: change.entry.last_modified_ledger_seq,
            ledger_entry_change: change.kind as i32,
            deleted: change.kind == ChangeKind::Removed,
            closed_at: ledger.closed_at(),
            ledger_sequence: ledger.position.sequence,
        }
    }
}
