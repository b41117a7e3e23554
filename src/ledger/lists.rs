//! Where each version of a transaction's meta has its lists of changes.

use stellar_xdr::{self as xdr, TransactionMeta as TxMeta};

pub(super) type Elements<'a> = &'a [xdr::LedgerEntryChange];

/// The changes before and after the operations.
pub(super) fn outer_changes(meta: &TxMeta) -> (Elements<'_>, Elements<'_>) {
    match meta {
        TxMeta::V0(_) => (&[], &[]),
        TxMeta::V1(meta) => (&meta.tx_changes, &[]),
        TxMeta::V2(meta) => (&meta.tx_changes_before, &meta.tx_changes_after),
        TxMeta::V3(meta) => (&meta.tx_changes_before, &meta.tx_changes_after),
        TxMeta::V4(meta) => (&meta.tx_changes_before, &meta.tx_changes_after),
    }
}

pub(super) fn operation_changes(meta: &TxMeta, index: usize) -> Option<Elements<'_>> {
    let operations = match meta {
        TxMeta::V0(operations) => operations,
        TxMeta::V1(meta) => &meta.operations,
        TxMeta::V2(meta) => &meta.operations,
        TxMeta::V3(meta) => &meta.operations,
        TxMeta::V4(meta) => return meta.operations.get(index).map(|operation| operation.changes.as_slice()),
    };
    operations.get(index).map(|operation| operation.changes.as_slice())
}

/// The lists of changes in a transaction's meta, in the order in which they were made.
pub(super) fn lists_in(meta: &TxMeta) -> impl Iterator<Item = Elements<'_>> {
    let (before, after) = outer_changes(meta);
    let operations = (0..).map_while(|index| operation_changes(meta, index));
    std::iter::once(before).chain(operations).chain([after])
}
