//! Turns a described transaction into its envelope, its result and its meta.

use stellar_xdr::*;

use super::{BASE_FEE, Tx};
use crate::sample::change::{self, dated};
use crate::sample::encoding::{hash_of, list, signature};
use crate::sample::{Op, Party, Token, entry};

/// What a transaction takes from its ledger.
pub(in crate::sample) struct Context {
    pub network_id: Hash,
    pub lumens: Token,
    pub sequence: u32,
    pub protocol: u32,
    /// Whether refunds are paid after all transactions, and not after each.
    pub late_refunds: bool,
}

pub(in crate::sample) struct Applied {
    pub envelope: TransactionEnvelope,
    pub processing: TransactionResultMetaV1,
    pub soroban: bool,
}

/// `TransactionResultResult` and its inner twin have like-named arms but no conversion.
macro_rules! result_of {
    ($type:ident, $code:expr, $results:expr) => {
        result_of!($type, $code, $results, TxTooEarly TxTooLate TxMissingOperation TxBadSeq TxBadAuth
            TxInsufficientBalance TxNoAccount TxInsufficientFee TxBadAuthExtra TxInternalError TxNotSupported
            TxBadSponsorship TxBadMinSeqAgeOrGap TxMalformed TxSorobanInvalid TxFrozenKeyAccessed)
    };
    ($type:ident, $code:expr, $results:expr, $($bare:ident)+) => {
        match $code {
            TransactionResultCode::TxSuccess | TransactionResultCode::TxFeeBumpInnerSuccess => $type::TxSuccess($results),
            TransactionResultCode::TxFailed | TransactionResultCode::TxFeeBumpInnerFailed => $type::TxFailed($results),
            $(TransactionResultCode::$bare => $type::$bare,)+
        }
    };
}

impl Tx {
    /// `position` is the transaction's place in apply order, from 0.
    pub(in crate::sample) fn apply(mut self, context: &Context, position: usize) -> Applied {
        let (envelope, transaction_hash, inner_hash) = self.envelope(context, position);
        let result = TransactionResultPair { transaction_hash, result: self.result(context, inner_hash) };
        let soroban = self.soroban.is_some();

        if let Some(balance) = self.payer_balance {
            let payer = |balance| entry::account(self.payer()).balance(balance);
            let rest = balance.saturating_sub(self.charge());
            let before = payer(balance);
            let charged = payer(rest);
            let refunded = payer(rest.saturating_add(self.refund));
            self.fee_changes.extend(change::updated(before, &charged));
            if self.refund != 0 {
                self.refund_changes.extend(change::updated(charged.modified_in(context.sequence), refunded));
            }
        }
        if !context.late_refunds {
            self.changes_after.append(&mut self.refund_changes);
        }
        let processing = TransactionResultMetaV1 {
            ext: ExtensionPoint::V0,
            result,
            fee_processing: dated(std::mem::take(&mut self.fee_changes), context.sequence),
            post_tx_apply_fee_processing: dated(std::mem::take(&mut self.refund_changes), context.sequence),
            tx_apply_processing: self.meta(context),
        };
        Applied { envelope, processing, soroban }
    }

    fn payer(&self) -> AccountId {
        self.fee_bump.as_ref().map_or(&self.source, |(payer, _)| payer).to_account()
    }

    /// The lowest fee of the inner transaction.
    fn lowest_fee(&self) -> i64 {
        let resource_fee = self.soroban.as_ref().map_or(0, |data| data.resource_fee);
        resource_fee.saturating_add(i64::from(BASE_FEE) * self.operations.len() as i64)
    }

    fn charge(&self) -> i64 {
        let wrapper = if self.fee_bump.is_some() { BASE_FEE } else { 0 };
        self.charged.unwrap_or(self.lowest_fee().saturating_add(wrapper.into()))
    }

    fn code(&self) -> TransactionResultCode {
        match self.rejection {
            Some(code) => code,
            None if self.operations.iter().any(|op| op.failed) => TransactionResultCode::TxFailed,
            None => TransactionResultCode::TxSuccess,
        }
    }

    fn succeeded(&self) -> bool {
        matches!(self.code(), TransactionResultCode::TxSuccess | TransactionResultCode::TxFeeBumpInnerSuccess)
    }

    /// The envelope, its hash, and for a fee bump the inner hash.
    fn envelope(&self, context: &Context, position: usize) -> (TransactionEnvelope, Hash, Option<Hash>) {
        use TransactionSignaturePayloadTaggedTransaction as Tagged;
        let hash = |tagged_transaction| {
            hash_of(&TransactionSignaturePayload { network_id: context.network_id.clone(), tagged_transaction })
        };
        let operation = |op: &Op| Operation { source_account: op.source.clone(), body: op.body.clone() };
        let mut tx = Transaction {
            source_account: self.source.clone(),
            fee: self.max_fee.unwrap_or(self.lowest_fee().try_into().unwrap_or(u32::MAX)),
            seq_num: SequenceNumber(self.sequence.unwrap_or((i64::from(context.sequence) << 20) + position as i64)),
            cond: self.preconditions.clone(),
            memo: self.memo.clone(),
            operations: list(self.operations.iter().map(operation)),
            ext: self.soroban.clone().map_or(TransactionExt::V0, TransactionExt::V1),
        };

        if self.v0_envelope && self.fee_bump.is_none() {
            let time_bounds = match tx.cond {
                Preconditions::None => None,
                Preconditions::Time(bounds) => Some(bounds),
                Preconditions::V2(conditions) => conditions.time_bounds,
            };
            tx.source_account = self.source.to_account().to_muxed();
            tx.cond = time_bounds.clone().map_or(Preconditions::None, Preconditions::Time);
            tx.ext = TransactionExt::V0;
            let tx_hash = hash(Tagged::Tx(tx.clone()));
            let tx = TransactionV0 {
                source_account_ed25519: self.source.to_key(),
                fee: tx.fee,
                seq_num: tx.seq_num,
                time_bounds,
                memo: tx.memo,
                operations: tx.operations,
                ext: TransactionV0Ext::V0,
            };
            let signatures = signed(&self.source, &tx_hash);
            return (TransactionEnvelope::TxV0(TransactionV0Envelope { tx, signatures }), tx_hash, None);
        }

        let tx_hash = hash(Tagged::Tx(tx.clone()));
        let inner = TransactionV1Envelope { tx, signatures: signed(&self.source, &tx_hash) };
        let Some((payer, fee)) = &self.fee_bump else { return (TransactionEnvelope::Tx(inner), tx_hash, None) };
        let tx = FeeBumpTransaction {
            fee_source: payer.clone(),
            fee: *fee,
            inner_tx: FeeBumpTransactionInnerTx::Tx(inner),
            ext: FeeBumpTransactionExt::V0,
        };
        let outer_hash = hash(Tagged::TxFeeBump(tx.clone()));
        let signatures = signed(payer, &outer_hash);
        (TransactionEnvelope::TxFeeBump(FeeBumpTransactionEnvelope { tx, signatures }), outer_hash, Some(tx_hash))
    }

    fn result(&self, context: &Context, inner_hash: Option<Hash>) -> TransactionResult {
        let results = list(self.operations.iter().map(Op::sealed_result));
        // Protocol 20 left the refund out of a fee bump's `feeCharged`.
        let refund = if context.protocol == 20 && inner_hash.is_some() { 0 } else { self.refund };
        let result = match inner_hash {
            None => result_of!(TransactionResultResult, self.code(), results),
            Some(transaction_hash) => {
                let result = InnerTransactionResult {
                    fee_charged: 0,
                    result: result_of!(InnerTransactionResultResult, self.code(), results),
                    ext: InnerTransactionResultExt::V0,
                };
                let pair = InnerTransactionResultPair { transaction_hash, result };
                if self.succeeded() {
                    TransactionResultResult::TxFeeBumpInnerSuccess(pair)
                } else {
                    TransactionResultResult::TxFeeBumpInnerFailed(pair)
                }
            }
        };
        TransactionResult { fee_charged: self.charge().saturating_sub(refund), result, ext: TransactionResultExt::V0 }
    }

    fn fee_events(&self, context: &Context) -> Vec<TransactionEvent> {
        use TransactionEventStage::{AfterAllTxs, AfterTx, BeforeAllTxs};
        let refund_stage = if context.late_refunds { AfterAllTxs } else { AfterTx };
        [(BeforeAllTxs, self.charge()), (refund_stage, self.refund.saturating_neg())]
            .into_iter()
            .filter(|&(_, amount)| self.unified_events && amount != 0)
            .map(|(stage, amount)| TransactionEvent { stage, event: context.lumens.fee(self.payer(), amount) })
            .collect()
    }

    fn meta(self, context: &Context) -> TransactionMeta {
        let succeeded = self.succeeded();
        let fee_events = self.fee_events(context);
        let version = self.meta_version.unwrap_or(match context.protocol {
            ..20 => 2,
            20..23 => 3,
            23.. => 4,
        });
        let ops = if succeeded { self.operations } else { Vec::new() };
        let tx_changes_before = dated(self.changes_before, context.sequence);
        let tx_changes_after = dated(self.changes_after, context.sequence);
        let fees = self.resource_fees.map_or(SorobanTransactionMetaExt::V0, SorobanTransactionMetaExt::V1);
        let diagnostic_events = list(
            self.diagnostics
                .into_iter()
                .map(|event| DiagnosticEvent { in_successful_contract_call: succeeded && !is_metric(&event), event }),
        );
        let call = ops.iter().find(|op| matches!(op.body, OperationBody::InvokeHostFunction(_)));
        let return_value = call.map(|op| op.return_value.clone());
        let changes_only = |ops: Vec<Op>| {
            list(ops.into_iter().map(|op| OperationMeta { changes: dated(op.changes, context.sequence) }))
        };

        match version {
            0 => TransactionMeta::V0(changes_only(ops)),
            1 => {
                TransactionMeta::V1(TransactionMetaV1 { tx_changes: tx_changes_before, operations: changes_only(ops) })
            }
            2 => TransactionMeta::V2(TransactionMetaV2 {
                tx_changes_before,
                operations: changes_only(ops),
                tx_changes_after,
            }),
            3 => TransactionMeta::V3(TransactionMetaV3 {
                ext: ExtensionPoint::V0,
                soroban_meta: self.soroban.map(|_| SorobanTransactionMeta {
                    ext: fees,
                    events: list(call.into_iter().flat_map(|op| op.events.clone())),
                    return_value: return_value.unwrap_or(ScVal::Bool(false)),
                    diagnostic_events,
                }),
                tx_changes_before,
                operations: changes_only(ops),
                tx_changes_after,
            }),
            4.. => TransactionMeta::V4(TransactionMetaV4 {
                ext: ExtensionPoint::V0,
                tx_changes_before,
                operations: list(ops.into_iter().map(|op| OperationMetaV2 {
                    ext: ExtensionPoint::V0,
                    events: if self.unified_events || op.is_soroban() { list(op.events) } else { VecM::default() },
                    changes: dated(op.changes, context.sequence),
                })),
                tx_changes_after,
                soroban_meta: self.soroban.map(|_| SorobanTransactionMetaV2 { ext: fees, return_value }),
                events: list(fee_events.into_iter().chain(self.events)),
                diagnostic_events,
            }),
        }
    }
}

fn signed(signer: &MuxedAccount, hash: &Hash) -> VecM<DecoratedSignature, 20> {
    let [.., a, b, c, d] = signer.to_key().0;
    list([DecoratedSignature { hint: SignatureHint([a, b, c, d]), signature: signature(hash) }])
}

fn is_metric(event: &ContractEvent) -> bool {
    let ContractEventBody::V0(body) = &event.body;
    matches!(body.topics.first(), Some(ScVal::Symbol(name)) if name.as_slice() == b"core_metrics")
}
