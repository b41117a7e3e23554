//! A transaction: its envelope, paired with what applying it did.

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::{TransactionEnvelope as Outer, TransactionMeta as TxMeta, TransactionResultResult as Outcome};

use super::lists::outer_changes;
use super::meta::{Applied, Meta, Raw};
use super::signed::transaction_hash;
use super::survey::Survey;
use super::{Network, Strkey, Toid, to_xdr};

/// What was submitted. For a fee bump, all but [`fee_bump`](Self::fee_bump) and the signatures are the inner
/// transaction's.
#[derive(Clone, Copy, Debug)]
pub struct Envelope<'a> {
    /// The source account, which may be muxed.
    pub source: Strkey<'a>,
    /// The most that the source would pay.
    pub max_fee: u32,
    /// The source's sequence number.
    pub sequence: i64,
    /// The memo.
    pub memo: &'a xdr::Memo,
    /// The time bounds, wherever they were given.
    pub time_bounds: Option<&'a xdr::TimeBounds>,
    /// The further preconditions.
    pub conditions: Option<&'a xdr::PreconditionsV2>,
    /// The operations.
    pub operations: &'a [xdr::Operation],
    /// The resources of a Soroban transaction.
    pub soroban: Option<&'a xdr::SorobanTransactionData>,
    /// The wrapper of a fee bump.
    pub fee_bump: Option<&'a xdr::FeeBumpTransaction>,
    /// The outermost signatures.
    pub signatures: &'a [xdr::DecoratedSignature],
}

impl<'a> From<&'a Outer> for Envelope<'a> {
    fn from(envelope: &'a Outer) -> Self {
        match envelope {
            Outer::TxV0(xdr::TransactionV0Envelope { tx, signatures }) => Self {
                source: Strkey::Account(&tx.source_account_ed25519.0),
                max_fee: tx.fee,
                sequence: tx.seq_num.0,
                memo: &tx.memo,
                time_bounds: tx.time_bounds.as_ref(),
                conditions: None,
                operations: &tx.operations,
                soroban: None,
                fee_bump: None,
                signatures,
            },
            Outer::Tx(envelope) => envelope.into(),
            Outer::TxFeeBump(xdr::FeeBumpTransactionEnvelope { tx, signatures }) => {
                let xdr::FeeBumpTransactionInnerTx::Tx(inner) = &tx.inner_tx;
                Self { fee_bump: Some(tx), signatures, ..inner.into() }
            }
        }
    }
}

impl<'a> From<&'a xdr::TransactionV1Envelope> for Envelope<'a> {
    fn from(xdr::TransactionV1Envelope { tx, signatures }: &'a xdr::TransactionV1Envelope) -> Self {
        let (time_bounds, conditions) = match &tx.cond {
            xdr::Preconditions::None => (None, None),
            xdr::Preconditions::Time(bounds) => (Some(bounds), None),
            xdr::Preconditions::V2(conditions) => (conditions.time_bounds.as_ref(), Some(conditions)),
        };
        Self {
            source: (&tx.source_account).into(),
            max_fee: tx.fee,
            sequence: tx.seq_num.0,
            memo: &tx.memo,
            time_bounds,
            conditions,
            operations: &tx.operations,
            soroban: match &tx.ext {
                xdr::TransactionExt::V0 => None,
                xdr::TransactionExt::V1(data) => Some(data),
            },
            fee_bump: None,
            signatures,
        }
    }
}

impl<'a> Envelope<'a> {
    /// The account that pays the fee, without any muxed id.
    pub fn fee_payer(&self) -> Strkey<'a> {
        self.fee_bump.map_or(self.source, |outer| (&outer.fee_source).into()).unmuxed()
    }
}

/// A transaction that a ledger applied, with or without success.
#[derive(Clone, Copy, Debug)]
pub struct Transaction<'a> {
    /// Its id, which holds its place in apply order.
    pub id: Toid,
    /// Its hash; for a fee bump, the outer one.
    pub hash: &'a [u8; 32],
    /// Whether it took effect.
    pub successful: bool,
    /// What was submitted.
    pub envelope: Envelope<'a>,
    /// The XDR of the `TransactionEnvelope`.
    pub envelope_xdr: &'a [u8],
    /// The hash and the outermost result.
    pub result: &'a Raw<'a, xdr::TransactionResultPair>,
    /// The changes that took the fee.
    pub fee_changes: &'a Raw<'a, xdr::LedgerEntryChanges>,
    /// The meta.
    pub meta: &'a Raw<'a, TxMeta>,
    /// The changes made after all transactions, which hold the refund from protocol 23 on.
    pub post_fee_changes: &'a [xdr::LedgerEntryChange],
    /// False where the meta lists changes that were rolled back.
    pub(super) changes_stand: bool,
    pub(super) survey: Survey,
}

impl<'a> Transaction<'a> {
    /// The inner result of a fee bump that was applied.
    pub fn inner_result(&self) -> Option<&'a xdr::InnerTransactionResultPair> {
        match &self.result.value.result.result {
            Outcome::TxFeeBumpInnerSuccess(inner) | Outcome::TxFeeBumpInnerFailed(inner) => Some(inner),
            _ => None,
        }
    }

    /// The hash of a fee bump's inner transaction. Only if the result lacks it is it worked out.
    pub fn inner_hash(&self, network: &Network) -> Option<[u8; 32]> {
        let xdr::FeeBumpTransactionInnerTx::Tx(inner) = &self.envelope.fee_bump?.inner_tx;
        Some(self.inner_result().map_or_else(
            || {
                let tagged = Sha256::new_with_prefix(network.id()).chain_update(to_xdr(&xdr::EnvelopeType::Tx));
                tagged.chain_update(to_xdr(&inner.tx)).finalize().into()
            },
            |pair| pair.transaction_hash.0,
        ))
    }

    /// The events that belong to no operation. Fees are the only ones so far.
    pub fn events(&self) -> &'a [xdr::TransactionEvent] {
        match &self.meta.value {
            TxMeta::V0(_) | TxMeta::V1(_) | TxMeta::V2(_) | TxMeta::V3(_) => &[],
            TxMeta::V4(meta) => &meta.events,
        }
    }

    /// The diagnostic events, if the meta was made with them.
    pub fn diagnostic_events(&self) -> &'a [xdr::DiagnosticEvent] {
        match &self.meta.value {
            TxMeta::V0(_) | TxMeta::V1(_) | TxMeta::V2(_) => &[],
            TxMeta::V3(meta) => self.soroban_meta(meta).map_or(&[], |soroban| &soroban.diagnostic_events),
            TxMeta::V4(meta) => &meta.diagnostic_events,
        }
    }

    /// The part of a version 3 meta that holds events, which only counts for a Soroban transaction.
    pub(super) fn soroban_meta(&self, meta: &'a xdr::TransactionMetaV3) -> Option<&'a xdr::SorobanTransactionMeta> {
        self.envelope.soroban.and(meta.soroban_meta.as_ref())
    }

    /// The changes made after the operations, which hold the refund up to protocol 22.
    pub fn changes_after(&self) -> &'a [xdr::LedgerEntryChange] {
        outer_changes(&self.meta.value).1
    }

    /// Whether a result is that of a transaction which took effect.
    pub fn succeeded(result: &xdr::TransactionResult) -> bool {
        matches!(result.result, Outcome::TxSuccess(_) | Outcome::TxFeeBumpInnerSuccess(_))
    }

    /// A result's operation results. There are none if the transaction failed before its operations were tried.
    pub fn operation_results(result: &xdr::TransactionResult) -> &[xdr::OperationResult] {
        use xdr::InnerTransactionResultResult as Inner;
        match &result.result {
            Outcome::TxSuccess(results) | Outcome::TxFailed(results) => results,
            Outcome::TxFeeBumpInnerSuccess(inner) | Outcome::TxFeeBumpInnerFailed(inner) => {
                match &inner.result.result {
                    Inner::TxSuccess(results) | Inner::TxFailed(results) => results,
                    _ => &[],
                }
            }
            _ => &[],
        }
    }

    /// Names the transaction in an error.
    pub fn describe(&self) -> String {
        format!("transaction {}", const_hex::encode(self.hash))
    }
}

/// Finds each result's envelope by its hash.
pub(super) fn pair<'a>(meta: &'a Meta<'a>, network: &Network) -> Result<Vec<Transaction<'a>>> {
    let by_hash: foldhash::HashMap<_, _> = meta.envelopes.iter().map(|raw| (hash(raw, network), raw)).collect();
    let protocol = meta.applied_protocol();
    let pair_one = |applied: &'a Applied<'a>| {
        let hash = &applied.result.value.transaction_hash.0;
        let envelope = by_hash.get(hash).with_context(|| {
            format!(
                "no envelope hashes to transaction {} on the network {:?}: the lake is of another network, or damaged",
                const_hex::encode(hash),
                network.passphrase()
            )
        })?;
        Ok(Transaction {
            id: Toid::ledger(meta.position.sequence).transaction(applied.index),
            hash,
            successful: Transaction::succeeded(&applied.result.value.result),
            envelope: (&envelope.value).into(),
            envelope_xdr: envelope.xdr,
            result: &applied.result,
            fee_changes: &applied.fee_changes,
            meta: &applied.meta,
            post_fee_changes: &applied.post_fee_changes,
            changes_stand: applied.changes_stand(protocol),
            survey: applied.survey,
        })
    };
    meta.applied.iter().filter(|applied| applied.is_shown).map(pair_one).collect()
}

fn hash(envelope: &Raw<Outer>, network: &Network) -> [u8; 32] {
    let signatures = Envelope::from(&envelope.value).signatures.iter();
    let signature_bytes = 4 + signatures.map(|signed| 8 + signed.signature.len().next_multiple_of(4)).sum::<usize>();
    transaction_hash(&envelope.xdr[..envelope.xdr.len() - signature_bytes], network)
}
