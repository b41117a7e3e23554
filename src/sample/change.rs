//! Entry changes, as the meta lists them.

use stellar_xdr::{LedgerEntry, LedgerEntryChange, LedgerEntryChanges};

use super::encoding::list;

pub fn created(entry: impl Into<LedgerEntry>) -> Vec<LedgerEntryChange> {
    vec![LedgerEntryChange::Created(entry.into())]
}

/// `STATE`, then `UPDATED`.
pub fn updated(before: impl Into<LedgerEntry>, after: impl Into<LedgerEntry>) -> Vec<LedgerEntryChange> {
    vec![LedgerEntryChange::State(before.into()), LedgerEntryChange::Updated(after.into())]
}

/// `STATE`, then `REMOVED`.
pub fn removed(before: impl Into<LedgerEntry>) -> Vec<LedgerEntryChange> {
    let before = before.into();
    let key = before.to_key();
    vec![LedgerEntryChange::State(before), LedgerEntryChange::Removed(key)]
}

pub fn restored(entry: impl Into<LedgerEntry>) -> Vec<LedgerEntryChange> {
    vec![LedgerEntryChange::Restored(entry.into())]
}

/// `RESTORED`, which is also the before-image of the `UPDATED` that follows it.
pub fn restored_and_updated(before: impl Into<LedgerEntry>, after: impl Into<LedgerEntry>) -> Vec<LedgerEntryChange> {
    vec![LedgerEntryChange::Restored(before.into()), LedgerEntryChange::Updated(after.into())]
}

/// `RESTORED`, which is also the before-image of the `REMOVED` that follows it.
pub fn restored_and_removed(before: impl Into<LedgerEntry>) -> Vec<LedgerEntryChange> {
    let before = before.into();
    let key = before.to_key();
    vec![LedgerEntryChange::Restored(before), LedgerEntryChange::Removed(key)]
}

/// Dates the images that have no `lastModifiedLedgerSeq`: a `STATE` to the ledger before, others to this one.
pub(super) fn dated(mut changes: Vec<LedgerEntryChange>, sequence: u32) -> LedgerEntryChanges {
    for change in &mut changes {
        let (entry, modified) = match change {
            LedgerEntryChange::State(entry) => (entry, sequence.saturating_sub(1)),
            LedgerEntryChange::Created(entry)
            | LedgerEntryChange::Updated(entry)
            | LedgerEntryChange::Restored(entry) => (entry, sequence),
            LedgerEntryChange::Removed(_) => continue,
        };
        if entry.last_modified_ledger_seq == 0 {
            entry.last_modified_ledger_seq = modified;
        }
    }
    LedgerEntryChanges(list(changes))
}
