//! Decodes the parts of a ledger's transactions that a run reads, and leaves the rest as bytes.

use std::sync::Arc;

use stellar_xdr as xdr;

use super::build::{Builder, generated as build, list_of};
use super::crew::Crew;
use super::meta::{Applied, Raw, is_successful_call};
use super::outline::{AppliedBytes, MetaLists, OperationLists, Outline};
use super::skip::Sieve;
use super::survey::Survey;
use super::{Network, Transaction, event_name};

/// What is read of a ledger, besides its header, upgrades and evictions. The rest looks empty once it is decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    /// Every envelope and result, whatever the sieve says.
    pub set: bool,
    /// Every change to an entry, whatever the sieve says.
    pub all_changes: bool,
    /// The transactions, with their envelopes, their results, and the events of contract calls.
    pub transactions: bool,
    /// The events of fees and of classic operations. If the meta lacks them, the changes that they are worked out from.
    pub events: bool,
    /// The operations' changes to entries. The events of contract calls come with them, since only they name the asset of
    /// a contract's balance.
    pub changes: bool,
    /// The transactions' changes outside their operations: those of fees and sequence numbers.
    pub fees: bool,
    /// The transactions' diagnostic events.
    pub diagnostics: bool,
}

impl Needs {
    pub const NOTHING: Self = Self {
        set: false,
        all_changes: false,
        transactions: false,
        events: false,
        changes: false,
        fees: false,
        diagnostics: false,
    };
    pub const TRANSACTIONS: Self = Self { transactions: true, ..Self::NOTHING };
    pub const WHOLE_TRANSACTIONS: Self =
        Self { events: true, changes: true, fees: true, diagnostics: true, ..Self::TRANSACTIONS };
    pub const EVERYTHING: Self = Self { set: true, all_changes: true, ..Self::WHOLE_TRANSACTIONS };

    pub fn and(self, other: Self) -> Self {
        Self {
            set: self.set || other.set,
            all_changes: self.all_changes || other.all_changes,
            transactions: self.transactions || other.transactions,
            events: self.events || other.events,
            changes: self.changes || other.changes,
            fees: self.fees || other.fees,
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
    pub(super) fn envelopes<'a>(self, outline: &Outline<'a>, crew: Crew) -> Vec<Raw<'a, xdr::TransactionEnvelope>> {
        crew.filter_map(&outline.envelopes, |_, bytes| {
            let is_wanted = self.set || self.transactions && bytes.is_caught;
            is_wanted.then(|| Builder::raw(bytes.whole, build::transaction_envelope))
        })
    }

    pub(super) fn applied<'a>(self, outline: &Outline<'a>, protocol: u32, crew: Crew) -> Vec<Applied<'a>> {
        crew.filter_map(&outline.applied, |index, bytes| {
            let is_shown = self.transactions && bytes.is_caught;
            let events = is_shown && self.events;
            let parts = Parts {
                is_shown,
                events,
                // Until protocol 8, an operation could make lumens that no event of its own shows.
                changes: self.all_changes || bytes.is_caught && self.changes || events && protocol <= 8,
                fees: self.all_changes || bytes.is_caught && self.fees,
                diagnostics: is_shown && self.diagnostics,
            };
            (self.set || parts.has_meta()).then(|| parts.build(bytes, index))
        })
    }
}

/// A transaction's envelope and its outcome lie apart, and the sieve may have caught only one of them. Only a hash links
/// the two, so the envelopes that it did not catch are hashed only while a caught outcome lacks its own.
fn catch_other_halves(outline: &mut Outline, network: &Network) {
    let caught = outline.envelopes.iter().filter(|envelope| envelope.is_caught);
    let hashes = foldhash::HashSet::from_iter(caught.map(|envelope| envelope.transaction_hash(network)));
    let mut alone = foldhash::HashSet::default();
    for applied in &mut outline.applied {
        let hash = &applied.result[..32];
        if hashes.contains(hash) {
            applied.is_caught = true;
        } else if applied.is_caught {
            alone.insert(hash);
        }
    }
    for envelope in outline.envelopes.iter_mut().filter(|envelope| !envelope.is_caught) {
        if alone.is_empty() {
            break;
        }
        envelope.is_caught = alone.remove(&envelope.transaction_hash(network)[..]);
    }
}

/// What to decode of one transaction's meta.
#[derive(Clone, Copy)]
struct Parts {
    is_shown: bool,
    events: bool,
    changes: bool,
    fees: bool,
    diagnostics: bool,
}

impl Parts {
    fn has_meta(self) -> bool {
        self.is_shown || self.changes || self.fees
    }

    fn build<'a>(self, bytes: &AppliedBytes<'a>, index: usize) -> Applied<'a> {
        let result = Builder::raw(bytes.result, build::transaction_result_pair);
        let meta = match &bytes.lists {
            _ if !self.has_meta() => xdr::TransactionMeta::V0(xdr::VecM::default()),
            Some(lists) => xdr::TransactionMeta::V4(self.meta(lists, &result.value.result)),
            // Older metas have few events, and so need their changes.
            None => build::transaction_meta(&mut Builder::new(bytes.meta)),
        };
        // A fee's event is the sign that classic operations have theirs too.
        let is_fee = |staged: &xdr::TransactionEvent| event_name(&staged.event) == Some(b"fee");
        let is_unified = matches!(&meta, xdr::TransactionMeta::V4(meta) if meta.events.iter().any(is_fee));
        let lacks_events = self.events && !is_unified;
        if lacks_events && !(self.changes && self.fees) && bytes.lists.is_some() {
            return Self { changes: true, fees: true, ..self }.build(bytes, index);
        }
        let has_fees = self.fees || lacks_events;
        let fee_changes = changes_if(has_fees, bytes.fee_changes);
        let post_fee_changes = bytes.post_fee_changes.map(|xdr| changes_if(has_fees, xdr)).unwrap_or_default();
        Applied {
            index,
            is_shown: self.is_shown,
            survey: Survey::of(&meta, [&fee_changes, &post_fee_changes], self.is_shown),
            result,
            fee_changes: Raw { value: fee_changes, xdr: bytes.fee_changes },
            meta: Raw { value: meta, xdr: bytes.meta },
            post_fee_changes,
        }
    }

    fn meta(self, lists: &MetaLists, result: &xdr::TransactionResult) -> xdr::TransactionMetaV4 {
        // Only a success shows that the operations are classic ones.
        let has_events = self.events || is_successful_call(result) || !Transaction::succeeded(result);
        let operation = |lists: &OperationLists| xdr::OperationMetaV2 {
            ext: xdr::ExtensionPoint::V0,
            changes: changes_if(self.changes, lists.changes),
            events: list_if(has_events, lists.events, build::contract_event),
        };
        let soroban_meta = || Builder::new(lists.soroban_meta).optional(build::soroban_transaction_meta_v2);
        xdr::TransactionMetaV4 {
            ext: xdr::ExtensionPoint::V0,
            tx_changes_before: changes_if(self.fees, lists.changes_before),
            operations: list_of(lists.operations.iter().map(operation)),
            tx_changes_after: changes_if(self.fees, lists.changes_after),
            soroban_meta: self.is_shown.then(soroban_meta).flatten(),
            events: list_if(self.events, lists.events, build::transaction_event),
            diagnostic_events: list_if(self.diagnostics, lists.diagnostic_events, build::diagnostic_event),
        }
    }
}

fn list_if<T>(is_wanted: bool, bytes: &[u8], item: impl FnMut(&mut Builder) -> T) -> xdr::VecM<T> {
    if is_wanted { Builder::new(bytes).list(item) } else { xdr::VecM::default() }
}

fn changes_if(is_wanted: bool, bytes: &[u8]) -> xdr::LedgerEntryChanges {
    xdr::LedgerEntryChanges(list_if(is_wanted, bytes, build::ledger_entry_change))
}
