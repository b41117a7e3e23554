//! Operations of all 27 types, each with the result it has when it succeeds.
//!
//! An operation has no entry changes and no events until it is given some. A price is `(n, d)`.

mod accounts;
mod contracts;
mod trading;

use stellar_xdr::*;

pub use self::accounts::*;
pub use self::contracts::*;
pub use self::trading::*;
use super::{Party, change};

/// An operation together with what applying it did.
#[derive(Clone, Debug)]
pub struct Op {
    pub source: Option<MuxedAccount>,
    pub body: OperationBody,
    pub result: OperationResult,
    pub(super) failed: bool,
    pub(super) changes: Vec<LedgerEntryChange>,
    pub(super) events: Vec<ContractEvent>,
    pub(super) return_value: ScVal,
}

impl Op {
    /// A successful operation that no constructor here fits.
    pub fn new(body: OperationBody, result: OperationResultTr) -> Self {
        Self {
            source: None,
            body,
            result: OperationResult::OpInner(result),
            failed: false,
            changes: Vec::new(),
            events: Vec::new(),
            return_value: ScVal::Void,
        }
    }

    /// A source other than the transaction's.
    pub fn source(mut self, source: impl Party) -> Self {
        self.source = Some(source.to_muxed());
        self
    }

    /// Fails with this result, and with it the transaction.
    pub fn fails(self, result: OperationResultTr) -> Self {
        self.refused(OperationResult::OpInner(result))
    }

    /// Fails before it is applied, as with `opBAD_AUTH`.
    pub fn refused(self, result: OperationResult) -> Self {
        Self { result, failed: true, ..self }
    }

    /// Appends to the operation's changes.
    pub fn changes(mut self, changes: impl IntoIterator<Item = LedgerEntryChange>) -> Self {
        self.changes.extend(changes);
        self
    }

    pub fn creates(self, entry: impl Into<LedgerEntry>) -> Self {
        self.changes(change::created(entry))
    }

    pub fn updates(self, before: impl Into<LedgerEntry>, after: impl Into<LedgerEntry>) -> Self {
        self.changes(change::updated(before, after))
    }

    pub fn removes(self, before: impl Into<LedgerEntry>) -> Self {
        self.changes(change::removed(before))
    }

    pub fn restores(self, entry: impl Into<LedgerEntry>) -> Self {
        self.changes(change::restored(entry))
    }

    pub fn event(self, event: ContractEvent) -> Self {
        self.events([event])
    }

    /// Appends to the operation's events. Meta v3 keeps only a Soroban operation's, older meta none.
    pub fn events(mut self, events: impl IntoIterator<Item = ContractEvent>) -> Self {
        self.events.extend(events);
        self
    }

    pub(super) fn is_soroban(&self) -> bool {
        use OperationBody::{ExtendFootprintTtl, InvokeHostFunction, RestoreFootprint};
        matches!(self.body, InvokeHostFunction(_) | ExtendFootprintTtl(_) | RestoreFootprint(_))
    }
}
