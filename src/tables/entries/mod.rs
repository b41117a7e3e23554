//! The tables of ledger entries. Each holds the net change of each of its entries in each ledger.
//!
//! They read only [`Ledger::entry_changes`], [`Ledger::evictions`] and [`Ledger::position`]: undoing a ledger runs
//! them on a view in which those are reversed.

pub(super) mod accounts;
pub(super) mod claimable_balances;
pub(super) mod config_settings;
pub(super) mod contract_code;
pub(super) mod contract_data;
pub(super) mod data_entries;
pub(super) mod liquidity_pools;
pub(super) mod offers;
pub(super) mod restored_key;
pub(super) mod signers;
pub(super) mod trustlines;
pub(super) mod ttl;

use stellar_xdr as xdr;

use crate::ledger::{ChangeKind, Ledger, NetChange, entry};
use crate::schema::{Time, Type, Value, Writer, columns};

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
        Self::showing(ledger, change.kind, change.entry)
    }

    fn showing(ledger: &Ledger, kind: ChangeKind, entry: &xdr::LedgerEntry) -> Self {
        Self {
            last_modified_ledger: entry.last_modified_ledger_seq,
            ledger_entry_change: kind as i32,
            deleted: kind == ChangeKind::Removed,
            closed_at: ledger.closed_at(),
            ledger_sequence: ledger.position.sequence,
        }
    }
}

/// An entry that is shown as the XDR of its `LedgerKey`.
#[derive(Clone, Copy, Debug)]
pub struct KeyOf<'a>(pub &'a xdr::LedgerEntry);

impl Value for KeyOf<'_> {
    const TYPE: Type = Type::Bytes;

    fn write(&self, out: &mut impl Writer) {
        out.bytes_from(|bytes| entry::write_key(self.0, bytes));
    }
}
