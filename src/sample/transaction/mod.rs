//! Describes a transaction. The ledger that takes it in supplies the network, the protocol and the hash.

mod encode;

use stellar_xdr::*;

pub(super) use self::encode::{Applied, Context};
use super::encoding::{list, text};
use super::{Op, Party};

/// The fee for one operation, in stroops.
pub(super) const BASE_FEE: u32 = 100;

/// A transaction together with what applying it did.
///
/// In meta v4 it has its fee events without being told. Its operations have only the events they were given.
#[derive(Clone, Debug)]
pub struct Tx {
    source: MuxedAccount,
    sequence: Option<i64>,
    memo: Memo,
    preconditions: Preconditions,
    operations: Vec<Op>,
    v0_envelope: bool,
    max_fee: Option<u32>,
    fee_bump: Option<(MuxedAccount, i64)>,
    soroban: Option<SorobanTransactionData>,
    rejection: Option<TransactionResultCode>,
    meta_version: Option<u8>,
    unified_events: bool,
    charged: Option<i64>,
    refund: i64,
    resource_fees: Option<SorobanTransactionMetaExtV1>,
    payer_balance: Option<i64>,
    fee_changes: Vec<LedgerEntryChange>,
    changes_before: Vec<LedgerEntryChange>,
    changes_after: Vec<LedgerEntryChange>,
    refund_changes: Vec<LedgerEntryChange>,
    events: Vec<TransactionEvent>,
    diagnostics: Vec<ContractEvent>,
}

/// A successful transaction with no operations yet.
pub fn tx(source: impl Party) -> Tx {
    Tx {
        source: source.to_muxed(),
        sequence: None,
        memo: Memo::None,
        preconditions: Preconditions::None,
        operations: Vec::new(),
        v0_envelope: false,
        max_fee: None,
        fee_bump: None,
        soroban: None,
        rejection: None,
        meta_version: None,
        unified_events: true,
        charged: None,
        refund: 0,
        resource_fees: None,
        payer_balance: None,
        fee_changes: Vec::new(),
        changes_before: Vec::new(),
        changes_after: Vec::new(),
        refund_changes: Vec::new(),
        events: Vec::new(),
        diagnostics: Vec::new(),
    }
}

impl Tx {
    /// Appends an operation. A Soroban one brings empty Soroban data with it.
    pub fn op(mut self, op: Op) -> Self {
        if op.is_soroban() {
            self.soroban.get_or_insert_default();
        }
        self.operations.push(op);
        self
    }

    pub fn ops(self, ops: impl IntoIterator<Item = Op>) -> Self {
        ops.into_iter().fold(self, Self::op)
    }

    /// Default: a number made from the ledger and the position, so that like transactions hash apart.
    pub fn sequence(self, number: i64) -> Self {
        Self { sequence: Some(number), ..self }
    }

    pub fn memo(self, memo: Memo) -> Self {
        Self { memo, ..self }
    }

    pub fn memo_text(self, bytes: impl AsRef<[u8]>) -> Self {
        self.memo(Memo::Text(text(bytes)))
    }

    pub fn preconditions(self, preconditions: Preconditions) -> Self {
        Self { preconditions, ..self }
    }

    /// Unix seconds. A maximum of 0 means none.
    pub fn time_bounds(self, min: u64, max: u64) -> Self {
        self.preconditions(Preconditions::Time(TimeBounds { min_time: TimePoint(min), max_time: TimePoint(max) }))
    }

    /// The envelope from before protocol 13. It has no room for a muxed source, Soroban data or any
    /// precondition but time bounds, and cannot be inside a fee bump.
    pub fn v0_envelope(self) -> Self {
        Self { v0_envelope: true, ..self }
    }

    /// The bid of the (inner) transaction. Default: 100 stroops an operation, plus the resource fee.
    pub fn max_fee(self, stroops: u32) -> Self {
        Self { max_fee: Some(stroops), ..self }
    }

    /// Wraps the transaction in a fee bump.
    pub fn fee_bump(self, payer: impl Party, max_fee: i64) -> Self {
        Self { fee_bump: Some((payer.to_muxed(), max_fee)), ..self }
    }

    /// Edits the Soroban data, adding it if need be.
    pub fn soroban(mut self, edit: impl FnOnce(&mut SorobanTransactionData)) -> Self {
        edit(self.soroban.get_or_insert_default());
        self
    }

    pub fn footprint(
        self,
        read_only: impl IntoIterator<Item = LedgerKey>,
        read_write: impl IntoIterator<Item = LedgerKey>,
    ) -> Self {
        let footprint = LedgerFootprint { read_only: list(read_only), read_write: list(read_write) };
        self.soroban(|data| data.resources.footprint = footprint)
    }

    /// The positions in the read-write footprint of the entries that the call restores.
    pub fn archived(self, positions: impl IntoIterator<Item = u32>) -> Self {
        let ext = SorobanTransactionDataExt::V1(SorobanResourcesExtV0 { archived_soroban_entries: list(positions) });
        self.soroban(|data| data.ext = ext)
    }

    pub fn resource_fee(self, stroops: i64) -> Self {
        self.soroban(|data| data.resource_fee = stroops)
    }

    /// How the meta splits the resource fee that was used. `rent` is a part of `refundable`.
    pub fn resource_fees_charged(self, non_refundable: i64, refundable: i64, rent: i64) -> Self {
        let fees = SorobanTransactionMetaExtV1 {
            ext: ExtensionPoint::V0,
            total_non_refundable_resource_fee_charged: non_refundable,
            total_refundable_resource_fee_charged: refundable,
            rent_fee_charged: rent,
        };
        Self { resource_fees: Some(fees), ..self }
    }

    /// Fails the (inner) transaction with a code such as `TxBadSeq`. See also [`Op::fails`].
    pub fn rejected(self, code: TransactionResultCode) -> Self {
        Self { rejection: Some(code), ..self }
    }

    /// The arm of `TransactionMeta`, 0 to 4. Default: the one that the ledger's protocol writes.
    pub fn meta_version(self, version: u8) -> Self {
        Self { meta_version: Some(version), ..self }
    }

    /// Meta v4 from a node that has classic events turned off: no fee events, and none of classic operations.
    pub fn without_unified_events(self) -> Self {
        Self { unified_events: false, ..self }
    }

    /// What the payer is debited before any refund. Default: the lowest fee that the network would take.
    pub fn charged(self, stroops: i64) -> Self {
        Self { charged: Some(stroops), ..self }
    }

    /// The part of the charge that is paid back.
    pub fn refund(self, stroops: i64) -> Self {
        Self { refund: stroops, ..self }
    }

    /// Adds the changes of the charge and of any refund, for a payer who starts with this balance.
    pub fn payer_balance(self, stroops: i64) -> Self {
        Self { payer_balance: Some(stroops), ..self }
    }

    /// Appends to `feeProcessing`.
    pub fn fee_changes(mut self, changes: impl IntoIterator<Item = LedgerEntryChange>) -> Self {
        self.fee_changes.extend(changes);
        self
    }

    /// Appends to `txChangesBefore`, or in meta v1 to `txChanges`.
    pub fn changes_before(mut self, changes: impl IntoIterator<Item = LedgerEntryChange>) -> Self {
        self.changes_before.extend(changes);
        self
    }

    /// Appends to `txChangesAfter`.
    pub fn changes_after(mut self, changes: impl IntoIterator<Item = LedgerEntryChange>) -> Self {
        self.changes_after.extend(changes);
        self
    }

    /// Appends to `postTxApplyFeeProcessing`, or before protocol 23 to `txChangesAfter`.
    pub fn refund_changes(mut self, changes: impl IntoIterator<Item = LedgerEntryChange>) -> Self {
        self.refund_changes.extend(changes);
        self
    }

    /// Appends a transaction-level event, after the fee events.
    pub fn event(mut self, stage: TransactionEventStage, event: ContractEvent) -> Self {
        self.events.push(TransactionEvent { stage, event });
        self
    }

    /// Appends diagnostic events. They are in a successful call if the transaction succeeds, except for
    /// `core_metrics`, which are in no call.
    pub fn diagnostics(mut self, events: impl IntoIterator<Item = ContractEvent>) -> Self {
        self.diagnostics.extend(events);
        self
    }
}
