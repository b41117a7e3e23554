//! Two exporters' metas of one transaction.

use stellar_xdr::{self as xdr, LedgerEntryChange as Change};

use super::Variation;

/// By key, and each key's in their own order.
pub fn sorted(changes: &[Change]) -> Vec<&Change> {
    let mut sorted = Vec::from_iter(changes);
    sorted.sort_by_cached_key(|change| match change {
        Change::Created(entry) | Change::Updated(entry) | Change::State(entry) | Change::Restored(entry) => {
            entry.to_key()
        }
        Change::Removed(key) => key.clone(),
    });
    sorted
}

/// A transaction's meta, whatever its version.
#[derive(Default)]
pub struct Meta<'a> {
    /// Before the operations, of each of them, and after them.
    changes: Vec<&'a [Change]>,
    is_unified: bool,
    /// The events of a contract call.
    call_events: Vec<&'a xdr::ContractEvent>,
    /// Those of other operations, each with its operation's index.
    classic_events: Vec<(usize, &'a xdr::ContractEvent)>,
    fee_events: &'a [xdr::TransactionEvent],
    return_value: Option<&'a xdr::ScVal>,
    fees: Option<&'a xdr::SorobanTransactionMetaExtV1>,
    diagnostics: &'a [xdr::DiagnosticEvent],
}

impl<'a> Meta<'a> {
    pub fn of(meta: &'a xdr::TransactionMeta) -> Self {
        let around = |before: &'a [Change], operations: Vec<&'a [Change]>, after: &'a [Change]| Self {
            changes: [vec![before], operations, vec![after]].concat(),
            ..Self::default()
        };
        let old = |operations: &'a [xdr::OperationMeta]| operations.iter().map(|each| &each.changes[..]).collect();
        let fees = |ext: &'a xdr::SorobanTransactionMetaExt| match ext {
            xdr::SorobanTransactionMetaExt::V0 => None,
            xdr::SorobanTransactionMetaExt::V1(fees) => Some(fees),
        };
        match meta {
            xdr::TransactionMeta::V0(operations) => around(&[], old(operations), &[]),
            xdr::TransactionMeta::V1(meta) => around(&meta.tx_changes, old(&meta.operations), &[]),
            xdr::TransactionMeta::V2(meta) => {
                around(&meta.tx_changes_before, old(&meta.operations), &meta.tx_changes_after)
            }
            xdr::TransactionMeta::V3(meta) => {
                let soroban = meta.soroban_meta.as_ref();
                Self {
                    call_events: soroban.iter().flat_map(|soroban| soroban.events.iter()).collect(),
                    return_value: soroban.map(|soroban| &soroban.return_value),
                    fees: soroban.and_then(|soroban| fees(&soroban.ext)),
                    diagnostics: soroban.map_or(&[], |soroban| &soroban.diagnostic_events),
                    ..around(&meta.tx_changes_before, old(&meta.operations), &meta.tx_changes_after)
                }
            }
            xdr::TransactionMeta::V4(meta) => {
                let soroban = meta.soroban_meta.as_ref();
                let events = meta.operations.iter().enumerate();
                let events = events.flat_map(|(index, each)| each.events.iter().map(move |event| (index, event)));
                let (calls, classic_events): (Vec<_>, _) = events.partition(|_| soroban.is_some());
                let operations = meta.operations.iter().map(|each| &each.changes[..]).collect();
                Self {
                    is_unified: true,
                    call_events: calls.into_iter().map(|(_, event)| event).collect(),
                    classic_events,
                    fee_events: &meta.events,
                    return_value: soroban.and_then(|soroban| soroban.return_value.as_ref()),
                    fees: soroban.and_then(|soroban| fees(&soroban.ext)),
                    diagnostics: &meta.diagnostic_events,
                    ..around(&meta.tx_changes_before, operations, &meta.tx_changes_after)
                }
            }
        }
    }

    /// The variations that account for all that differs, if they do.
    pub fn explain(&self, other: &Self) -> Option<Vec<Variation>> {
        let both = [self, other];
        let is_same_version = self.is_unified == other.is_unified;
        let has_same_changes =
            self.changes.iter().map(|list| sorted(list)).eq(other.changes.iter().map(|list| sorted(list)));
        // A failed call has a return value only in the older meta.
        let has_same_call = self.call_events.len() == other.call_events.len()
            && (self.call_events == other.call_events || !is_same_version)
            && (self.return_value == other.return_value
                || (!is_same_version && both.iter().any(|meta| meta.return_value.is_none())));
        let has_other_events = (&self.classic_events, self.fee_events) != (&other.classic_events, other.fee_events);
        let one_lacks_events = both.iter().any(|meta| meta.classic_events.is_empty() && meta.fee_events.is_empty());
        let has_other_fees = self.fees != other.fees;
        let is_honest = has_same_changes
            && has_same_call
            && (!has_other_events || one_lacks_events)
            && (!has_other_fees || both.iter().any(|meta| meta.fees.is_none()));
        let diagnostics = if self.has_other_timings_only(other) { Variation::Timings } else { Variation::Diagnostics };
        let found = [
            (self.diagnostics != other.diagnostics, diagnostics),
            (self.changes != other.changes, Variation::ChangeOrder),
            (has_other_events || !is_same_version, Variation::ClassicEvents),
            (has_other_fees, Variation::FeeBreakdown),
        ];
        is_honest.then(|| found.into_iter().filter_map(|(is_found, variation)| is_found.then_some(variation)).collect())
    }

    fn has_other_timings_only(&self, other: &Self) -> bool {
        let is_metric =
            |diagnostic: &xdr::DiagnosticEvent| crate::ledger::event_name(&diagnostic.event) == Some(b"core_metrics");
        let is_alike = |(one, other)| one == other || (is_metric(one) && is_metric(other));
        self.diagnostics.len() == other.diagnostics.len()
            && self.diagnostics.iter().zip(other.diagnostics).all(is_alike)
    }
}
