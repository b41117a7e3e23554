//! Decodes the parts of a ledger's transactions that a run reads, and steps over the rest.

use std::sync::Arc;

use stellar_xdr as xdr;

use super::build::{Builder, generated as build};
use super::decode::{Applied, Raw};
use super::outline::{AppliedBytes, Outline};
use super::skip::{Sieve, generated as over};
use super::survey::Survey;
use super::{Network, event_name};

/// What is read of a ledger, besides its header, upgrades and evictions. The rest looks empty once it is decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    /// Every envelope and result, whatever the sieve says.
    pub set: bool,
    /// Every change to an entry, whatever the sieve says.
    pub all_changes: bool,
    /// The transactions, with their envelopes, results and events. Their changes come too if the meta lacks the
    /// events of classic operations, since those are then worked out from them.
    pub transactions: bool,
    /// The transactions' changes to entries.
    pub changes: bool,
    /// The transactions' diagnostic events.
    pub diagnostics: bool,
}

impl Needs {
    pub const NOTHING: Self =
        Self { set: false, all_changes: false, transactions: false, changes: false, diagnostics: false };
    pub const WHOLE_TRANSACTIONS: Self = Self { transactions: true, changes: true, diagnostics: true, ..Self::NOTHING };
    pub const EVERYTHING: Self = Self { set: true, all_changes: true, ..Self::WHOLE_TRANSACTIONS };

    pub fn and(self, other: Self) -> Self {
        Self {
            set: self.set || other.set,
            all_changes: self.all_changes || other.all_changes,
            transactions: self.transactions || other.transactions,
            changes: self.changes || other.changes,
            diagnostics: self.diagnostics || other.diagnostics,
        }
    }
}

/// How much of each ledger to decode. Its hashes and its syntax are checked whole in any case.
#[derive(Clone)]
pub(crate) struct Scope {
    pub needs: Needs,
    /// If there is one, only the transactions that it catches are decoded. The network pairs their two halves.
    pub sieve: Option<(Arc<dyn Sieve>, Network)>,
}

impl Scope {
    pub const WHOLE: Self = Self { needs: Needs::EVERYTHING, sieve: None };

    /// Has a transaction caught whole, if the sieve caught a part of it.
    pub(super) fn complete_catches(&self, outline: &mut Outline) {
        if let Some((_, network)) = self.sieve.as_ref().filter(|_| self.needs.transactions) {
            catch_other_halves(outline, network);
        }
    }
}

impl Needs {
    pub(super) fn envelopes<'a>(self, outline: &Outline<'a>) -> Vec<Raw<'a, xdr::TransactionEnvelope>> {
        let wanted = outline.envelopes.iter().filter(|bytes| self.set || self.transactions && bytes.is_caught);
        let mut envelopes = Vec::with_capacity(outline.envelopes.len());
        envelopes.extend(wanted.map(|bytes| Builder::raw(bytes.whole, build::transaction_envelope)));
        envelopes
    }

    pub(super) fn applied<'a>(self, outline: &Outline<'a>, protocol: u32) -> Vec<Applied<'a>> {
        let mut applied = Vec::with_capacity(outline.applied.len());
        for (index, bytes) in outline.applied.iter().enumerate() {
            let is_shown = self.transactions && bytes.is_caught;
            let parts = Parts {
                // Until protocol 8, an operation could make lumens that no event of its own shows.
                changes: self.all_changes || bytes.is_caught && self.changes || is_shown && protocol <= 8,
                events: is_shown,
                diagnostics: is_shown && self.diagnostics,
            };
            if self.set || parts.changes || parts.events {
                applied.push(parts.build(bytes, index));
            }
        }
        applied
    }
}

/// A transaction's envelope and its outcome lie apart, and the sieve may have caught only one of them.
fn catch_other_halves(outline: &mut Outline, network: &Network) {
    let hashes: Vec<_> = outline.envelopes.iter().map(|envelope| envelope.transaction_hash(network)).collect();
    let mut caught = foldhash::HashMap::<&[u8], bool>::with_capacity_and_hasher(hashes.len(), Default::default());
    for (hash, envelope) in hashes.iter().zip(&outline.envelopes) {
        *caught.entry(hash).or_default() |= envelope.is_caught;
    }
    for applied in &mut outline.applied {
        // A result without an envelope stays, so that pairing the transactions reports it.
        applied.is_caught = caught.get_mut(&applied.result[..32]).is_none_or(|is_caught| {
            *is_caught |= applied.is_caught;
            *is_caught
        });
    }
    for (hash, envelope) in hashes.iter().zip(&mut outline.envelopes) {
        envelope.is_caught = caught[hash.as_slice()];
    }
}

/// What to decode of one transaction's meta.
#[derive(Clone, Copy)]
struct Parts {
    changes: bool,
    events: bool,
    diagnostics: bool,
}

impl Parts {
    fn build<'a>(self, bytes: &AppliedBytes<'a>, index: usize) -> Applied<'a> {
        let is_read = self.changes || self.events;
        let meta = if is_read { self.meta(bytes.meta) } else { xdr::TransactionMeta::V0(xdr::VecM::default()) };
        // A fee's event is the sign that classic operations have theirs too.
        let is_fee = |staged: &xdr::TransactionEvent| event_name(&staged.event) == Some(b"fee");
        let is_unified = matches!(&meta, xdr::TransactionMeta::V4(meta) if meta.events.iter().any(is_fee));
        if self.events && !self.changes && !is_unified && matches!(meta, xdr::TransactionMeta::V4(_)) {
            return Self { changes: true, ..self }.build(bytes, index);
        }
        let [fee_changes, post_fee_changes] = [Some(bytes.fee_changes), bytes.post_fee_changes].map(|xdr| {
            let wanted = xdr.filter(|_| self.changes || self.events && !is_unified);
            wanted.map(|xdr| changes_if(true, &mut Builder::new(xdr))).unwrap_or_default()
        });
        Applied {
            index,
            is_shown: self.events,
            survey: Survey::of(&meta, [&fee_changes, &post_fee_changes], self.events),
            result: Builder::raw(bytes.result, build::transaction_result_pair),
            fee_changes: Raw { value: fee_changes, xdr: bytes.fee_changes },
            meta: Raw { value: meta, xdr: bytes.meta },
            post_fee_changes,
        }
    }

    /// Older metas are built whole: they have few events, and so need their changes.
    fn meta(self, bytes: &[u8]) -> xdr::TransactionMeta {
        let b = &mut Builder::new(bytes);
        if b.int() != 4 {
            return build::transaction_meta(&mut Builder::new(bytes));
        }
        xdr::TransactionMeta::V4(xdr::TransactionMetaV4 {
            ext: build::extension_point(b),
            tx_changes_before: changes_if(self.changes, b),
            operations: b.list(|b| xdr::OperationMetaV2 {
                ext: build::extension_point(b),
                changes: changes_if(self.changes, b),
                events: b.list_if(self.events, build::contract_event, over::contract_event),
            }),
            tx_changes_after: changes_if(self.changes, b),
            soroban_meta: if self.events { b.optional(build::soroban_transaction_meta_v2) } else { None },
            events: if self.events { b.list(build::transaction_event) } else { xdr::VecM::default() },
            diagnostic_events: if self.diagnostics { b.list(build::diagnostic_event) } else { xdr::VecM::default() },
        })
    }
}

fn changes_if(is_wanted: bool, b: &mut Builder) -> xdr::LedgerEntryChanges {
    xdr::LedgerEntryChanges(b.list_if(is_wanted, build::ledger_entry_change, over::ledger_entry_change))
}
