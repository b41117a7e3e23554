use anyhow::{Context, Result};
use stellar_xdr as xdr;

use super::{EnumName, Out, Profile, Table};
use crate::ledger::{Ledger, Memo, Needs, Strkey, Toid, Transaction};
use crate::schema::{Bytes, Digits, Fields, Hex, List, Row, Text, Time, Type, Value, Writer, columns, table};

table! {
    /// One row for each transaction, failed ones too. A fee bump and the transaction that it wraps share a row.
    pub table Transactions("transactions", History);

    /// `id`
    key = |row| Digits(row.id.0);

    pub struct TransactionRow<'a> {
        /// The transaction's hash, in hex. For a fee bump, the hash of the wrapper.
        transaction_hash: Hex<&'a [u8; 32]>,
        /// The ledger's number.
        ledger_sequence: u32,
        /// The source account.
        account: Strkey<'a>,
        /// The source's `M…` address. No value if it is not muxed.
        account_muxed: Option<Strkey<'a>> => or_absent(),
        /// The source's sequence number that the transaction used.
        account_sequence: i64,
        /// The most that the source offered to pay, in stroops. A fee bump's own offer is `new_max_fee`.
        max_fee: u32,
        /// What was paid in the end, in stroops, net of any refund.
        fee_charged: i64,
        /// How many operations it has.
        operation_count: i32,
        /// The XDR `TransactionEnvelope`.
        tx_envelope: Bytes<'a> => files_only(),
        /// The XDR `TransactionResult`.
        tx_result: Bytes<'a> => files_only(),
        /// The XDR `TransactionMeta`.
        tx_meta: Bytes<'a> => files_only(),
        /// The XDR `LedgerEntryChanges` that took the fee.
        tx_fee_meta: Bytes<'a> => files_only(),
        /// The kind of memo: `MemoTypeMemo`, then `None`, `Text`, `Id`, `Hash` or `Return`.
        memo_type: EnumName,
        /// The memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
        memo: Option<Memo<'a>> => or_filler(),
        /// When it was valid, as `[min,max)` in Unix seconds, or `[min,)` with no end. Despite the bracket, `max`
        /// itself is allowed. No value if it set no such bounds.
        time_bounds: Option<Bounds> => or_filler(),
        /// Whether it took effect.
        successful: bool,
        /// Its total order id: the ledger times 2^32, plus its place in the ledger (from 1) times 2^12.
        id: Toid,
        /// The account that paid for a fee bump. No value for other transactions.
        fee_account: Option<Strkey<'a>> => or_absent(),
        /// That account's `M…` address. No value if it is not muxed.
        fee_account_muxed: Option<Strkey<'a>> => or_absent(),
        /// The hash of the transaction inside a fee bump, in hex. No value for other transactions.
        inner_transaction_hash: Option<Hex<[u8; 32]>> => or_absent(),
        /// The most that a fee bump offered to pay, in stroops. No value for other transactions.
        new_max_fee: Option<i64> => or_absent(),
        /// The ledgers in which it was valid, as `[min,max)`, where a `max` of 0 means no end. No value if it set
        /// no such bounds.
        ledger_bounds: Option<Bounds> => or_filler(),
        /// The lowest sequence number that the source was allowed to have. No value if it set none.
        min_account_sequence: Option<i64>,
        /// The seconds that had to pass since the source's sequence number last changed. No value without extended
        /// preconditions.
        min_account_sequence_age: Option<i64>,
        /// The ledgers that had to close since then. No value without extended preconditions.
        min_account_sequence_ledger_gap: Option<i64>,
        /// Further keys that had to sign. No value if there are none.
        extra_signers: Option<List<'a, xdr::SignerKey, Strkey<'a>>>,
        /// When the ledger closed.
        closed_at: Time => twin("created_at"),
        /// The most that it offered for Soroban resources, in stroops. No value for a classic transaction.
        resource_fee: Option<i64> => or_filler(),
        /// The instructions that it asked for. No value for a classic transaction.
        soroban_resources_instructions: Option<u32> => or_filler(),
        /// The bytes that it asked to read from disk. No value for a classic transaction.
        soroban_resources_disk_read_bytes: Option<u32> => or_filler().twin("soroban_resources_read_bytes"),
        /// The bytes that it asked to write. No value for a classic transaction.
        soroban_resources_write_bytes: Option<u32> => or_filler(),
        /// The places in its read-write footprint of the entries that it asked to restore. No value if there are none.
        soroban_resources_archived_entries: Option<List<'a, u32, u32>>,
        /// The result, such as `TransactionResultCodeTxSuccess`. For a fee bump, that of the wrapper.
        transaction_result_code: EnumName,
        /// The part of its offer that was for a place in the ledger, in stroops. No value for a classic transaction.
        inclusion_fee_bid: Option<i64> => or_filler(),
        /// What it paid for that place, in stroops. No value for a classic transaction.
        inclusion_fee_charged: Option<i64> => or_filler(),
        /// The part of `resource_fee` that was given back, in stroops. No value for a classic transaction.
        resource_fee_refund: Option<i64> => or_filler(),
        /// What it paid for the resources that it declared, in stroops. No value if the meta does not say.
        non_refundable_resource_fee_charged: Option<i64> => or_filler(),
        /// What it paid for rent, events and its return value, in stroops. No value if the meta does not say.
        refundable_resource_fee_charged: Option<i64> => or_filler(),
        /// The rent within that, in stroops. No value if the meta does not say.
        rent_fee_charged: Option<i64> => or_filler(),
        /// Its outermost signatures, each encoded like an account's address. Despite the name, they are not keys.
        tx_signers: List<'a, xdr::DecoratedSignature, SignatureText<'a>> => files_only(),
        /// The account that paid the fee: `fee_account` for a fee bump, and otherwise `account`.
        fee_payer: Strkey<'a> => stream_only(),
        /// Whether it is a Soroban transaction.
        is_soroban: bool => stream_only(),
        /// The result of the transaction inside a fee bump, spelt like `transaction_result_code`. No value for other
        /// transactions.
        inner_result_code: Option<EnumName> => stream_only(),
        /// The exact bytes of a text or hash memo. No value for other memos.
        memo_bytes: Option<Bytes<'a>> => stream_only(),
        /// Its signatures. For a fee bump, those of the wrapper.
        signatures: List<'a, xdr::DecoratedSignature, Signature<'a>> => stream_only(),
    }
}

impl Table for Transactions {
    const PROFILE: Profile = Profile { needs: Needs { fees: true, ..Needs::TRANSACTIONS }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        out.each_transaction(ledger, |out, transaction| {
            out.push(&row(ledger, transaction)?);
            Ok(())
        })
    }
}

fn row<'a>(ledger: &Ledger, transaction: &Transaction<'a>) -> Result<TransactionRow<'a>> {
    let envelope = &transaction.envelope;
    let result = &transaction.result.value.result;
    let conditions = envelope.conditions;
    let soroban = envelope.soroban;
    let memo = Memo::of(envelope.memo);
    let fee_account = envelope.fee_bump.map(|outer| Strkey::from(&outer.fee_source));
    let fees = fees(ledger, transaction)?;
    let parts = soroban.and_then(|_| transaction.resource_fees());
    Ok(TransactionRow {
        transaction_hash: Hex(transaction.hash),
        ledger_sequence: ledger.position.sequence,
        account: envelope.source.unmuxed(),
        account_muxed: envelope.source.if_muxed(),
        account_sequence: envelope.sequence,
        max_fee: envelope.max_fee,
        fee_charged: fees.map_or(result.fee_charged, |fees| fees.net),
        operation_count: envelope.operations.len() as i32,
        tx_envelope: Bytes(transaction.envelope_xdr),
        tx_result: Bytes(transaction.result.xdr.get(transaction.hash.len()..).unwrap_or_default()),
        tx_meta: Bytes(transaction.meta.xdr),
        tx_fee_meta: Bytes(transaction.fee_changes.xdr),
        memo_type: memo_type(envelope.memo),
        memo,
        time_bounds: envelope
            .time_bounds
            .map(|bounds| Bounds { min: bounds.min_time.0, max: Some(bounds.max_time.0).filter(|&max| max != 0) }),
        successful: transaction.successful,
        id: transaction.id,
        fee_account: fee_account.map(Strkey::unmuxed),
        fee_account_muxed: fee_account.and_then(Strkey::if_muxed),
        inner_transaction_hash: transaction.inner_hash(ledger.network).map(Hex),
        new_max_fee: envelope.fee_bump.map(|outer| outer.fee).filter(|&fee| fee != 0),
        ledger_bounds: conditions
            .and_then(|conditions| conditions.ledger_bounds.as_ref())
            .map(|bounds| Bounds { min: bounds.min_ledger.into(), max: Some(bounds.max_ledger.into()) }),
        min_account_sequence: conditions.and_then(|conditions| Some(conditions.min_seq_num.as_ref()?.0)),
        min_account_sequence_age: conditions.map(|conditions| conditions.min_seq_age.0.cast_signed()),
        min_account_sequence_ledger_gap: conditions.map(|conditions| conditions.min_seq_ledger_gap.into()),
        extra_signers: conditions.and_then(|conditions| List(&conditions.extra_signers, Strkey::from).non_empty()),
        closed_at: ledger.closed_at(),
        resource_fee: soroban.map(|data| data.resource_fee),
        soroban_resources_instructions: soroban.map(|data| data.resources.instructions),
        soroban_resources_disk_read_bytes: soroban.map(|data| data.resources.disk_read_bytes),
        soroban_resources_write_bytes: soroban.map(|data| data.resources.write_bytes),
        soroban_resources_archived_entries: soroban.and_then(|data| match &data.ext {
            xdr::SorobanTransactionDataExt::V0 => None,
            xdr::SorobanTransactionDataExt::V1(ext) => List(&ext.archived_soroban_entries, |&at| at).non_empty(),
        }),
        transaction_result_code: EnumName(RESULT_CODE, result.result.name()),
        inclusion_fee_bid: fees.map(|fees| fees.inclusion_bid),
        inclusion_fee_charged: fees.map(|fees| fees.inclusion_charged),
        resource_fee_refund: fees.map(|fees| fees.refund),
        non_refundable_resource_fee_charged: parts.map(|parts| parts.total_non_refundable_resource_fee_charged),
        refundable_resource_fee_charged: parts.map(|parts| parts.total_refundable_resource_fee_charged),
        rent_fee_charged: parts.map(|parts| parts.rent_fee_charged),
        tx_signers: List(envelope.signatures, |signed| SignatureText(&signed.signature)),
        fee_payer: envelope.fee_payer(),
        is_soroban: soroban.is_some(),
        inner_result_code: transaction.inner_result().map(|inner| EnumName(RESULT_CODE, inner.result.result.name())),
        memo_bytes: memo.and_then(Memo::bytes).map(Bytes),
        signatures: List(envelope.signatures, |signed| Signature {
            hint: Bytes(&signed.hint.0),
            signature: Bytes(&signed.signature),
        }),
    })
}

const RESULT_CODE: &str = "TransactionResultCode";
pub(super) const MEMO_TYPE: &str = "MemoTypeMemo";

pub(super) fn memo_type(memo: &xdr::Memo) -> EnumName {
    EnumName(MEMO_TYPE, memo.name())
}

#[derive(Clone, Copy)]
struct SorobanFees {
    inclusion_bid: i64,
    inclusion_charged: i64,
    refund: i64,
    net: i64,
}

fn fees(ledger: &Ledger, transaction: &Transaction) -> Result<Option<SorobanFees>> {
    let envelope = &transaction.envelope;
    let Some(resource_fee) = envelope.soroban.map(|data| i128::from(data.resource_fee)) else { return Ok(None) };
    let bid = envelope.fee_bump.map_or(envelope.max_fee.into(), |outer| i128::from(outer.fee));
    let refund = transaction.fee_refund();
    let unreported = if result_omits_refund(ledger, transaction) { refund } else { 0 };
    let narrow = |stroops: i128| i64::try_from(stroops).ok().context("its fees are out of range");
    Ok(Some(SorobanFees {
        inclusion_bid: narrow(bid - resource_fee)?,
        inclusion_charged: narrow(transaction.fee_debit() - resource_fee)?,
        refund: narrow(refund)?,
        net: narrow(i128::from(transaction.result.value.result.fee_charged) - unreported)?,
    }))
}

/// Protocol 20 left a fee bump's refund out of its result.
fn result_omits_refund(ledger: &Ledger, transaction: &Transaction) -> bool {
    // Where an upgrade skips 21, only the figures tell which protocol it came from.
    let is_gross = || i128::from(transaction.result.value.result.fee_charged) == transaction.fee_debit();
    let under_20 = ledger.applied_protocol() < 21 || (ledger.meta.upgrades_protocol() && is_gross());
    transaction.envelope.fee_bump.is_some() && under_20
}

/// A range of times or ledgers, shown as `[min,max)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The start.
    pub min: u64,
    /// The end, if one is shown.
    pub max: Option<u64>,
}

impl Text for Bounds {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        ("[", Digits(self.min), ",").write_text(out);
        if let Some(max) = self.max {
            Digits(max).write_text(out);
        }
        out.push(b')');
    }
}

/// A signature, shown in the encoding of an account's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignatureText<'a>(pub &'a xdr::Signature);

impl Text for SignatureText<'_> {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        Strkey::write_parts(b'G', &[self.0], out);
    }
}

columns! {
    /// A signature of a transaction.
    pub struct Signature<'a> {
        /// The last four bytes of the key that signed.
        hint: Bytes<'a>,
        /// The signature.
        signature: Bytes<'a>,
    }
}

impl Value for Signature<'_> {
    const TYPE: Type = Type::Record("Signature", Fields::Declared(Self::fields));

    fn write(&self, out: &mut impl Writer) {
        out.record(self);
    }
}
