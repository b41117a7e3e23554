use anyhow::Result;

use super::movements::{self, Cause, Step};
use super::transactions::{MEMO_TYPE, memo_type};
use super::{EnumName, Numbered, Out, Profile, Table};
use crate::ledger::{Asset, Ledger, Memo, Needs, Operation, Strkey, Toid, TokenEvent};
use crate::schema::{Bytes, Digits, Hex, Lossy, Text, Time, WideAmount, table};

table! {
    /// One row for each movement of value: fees, and every transfer, mint, burn and clawback of a classic asset or a
    /// contract's token. A lake without unified events gives the same rows as one with them.
    pub table TokenTransfer("token_transfer", History);

    /// `<transaction_id>-<n>`, where n counts the transaction's rows from 0, before any filter.
    key = |row| Numbered(row.transaction_id, row.number);

    pub struct TokenTransferRow<'a> {
        /// Its place among its transaction's rows.
        number: u32 => key_only(),
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]>,
        /// The transaction's id.
        transaction_id: Toid,
        /// The operation's id. No value for a fee.
        operation_id: Option<Toid>,
        /// `transfer`, `mint`, `burn`, `clawback` or `fee`. An issuer that sends its own asset mints it, and one that
        /// receives it burns it.
        event_topic: &'a str,
        /// The account, contract, pool or claimable balance that lost the amount. No value for a mint.
        from: Option<Strkey<'a>>,
        /// The one that gained it. No value for a burn, a clawback or a fee.
        to: Option<Strkey<'a>>,
        /// `native`, or `<asset_type>:<asset_code>:<asset_issuer>`. No value for a custom token.
        asset: Option<TypedAsset<'a>> => or_filler(),
        /// `native`, `credit_alphanum4` or `credit_alphanum12`. No value for a custom token.
        asset_type: Option<&'a str> => or_filler(),
        /// The asset's code. No value for lumens and custom tokens.
        asset_code: Option<Lossy<'a>>,
        /// The asset's issuer. No value for lumens and custom tokens.
        asset_issuer: Option<Strkey<'a>>,
        /// The amount in the token's smallest unit, in decimal. The refund of a fee is negative.
        amount_raw: Digits<i128>,
        /// The amount in units. No value for a custom token, whose decimals are unknown.
        amount: Option<WideAmount> => files_only(),
        /// The amount in units. No value for a custom token, whose decimals are unknown, or above 38 digits.
        known_amount: Option<WideAmount> => stream_only().named("amount"),
        /// The token's contract. A classic asset has one whether it is deployed or not.
        contract_id: Strkey<'a>,
        /// The ledger's number.
        ledger_sequence: u32,
        /// When the ledger closed.
        closed_at: Time,
        /// The `M…` address made of `to` and `to_muxed_id`. No value without that id, or if `to` is not an account.
        to_muxed: Option<Strkey<'a>>,
        /// The receiver's muxed id or else the transaction's id memo, in decimal. No value if neither applies.
        to_muxed_id: Option<Digits<u64>>,
        /// The operation's type, such as `payment`. No value for a fee.
        operation_type: Option<&'a str> => stream_only(),
        /// Why the value moved: `payment` (also a new account's funds and a path payment's delivery), `trade`, `pool`,
        /// `claimable_balance`, `merge`, `clawback`, `inflation`, `contract`, `fee`, or `reconciliation` for lumens
        /// that a bug made or destroyed before protocol 8.
        movement: &'a str => stream_only(),
        /// The kind of the transaction's memo, as in `transactions`.
        memo_type: EnumName => stream_only(),
        /// The transaction's memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
        memo: Option<Memo<'a>> => stream_only(),
        /// The exact bytes of a text or hash memo. No value for other memos.
        memo_bytes: Option<Bytes<'a>> => stream_only(),
        /// The text, or the hash in base64, that is meant for the receiver in place of `to_muxed_id`. No value if there
        /// is none.
        to_memo: Option<Memo<'a>> => stream_only(),
        /// The asset as `native` or `CODE:ISSUER`. No value for a custom token, which `contract_id` names.
        token: Option<Asset<'a>> => since(2),
        /// The kind of `to_memo`: `MemoTypeMemoText`, or `MemoTypeMemoHash` for bytes. A text and bytes that look alike
        /// are different receivers. No value without `to_memo`.
        to_memo_type: Option<EnumName> => since(2),
        /// The exact bytes of `to_memo`. No value without it.
        to_memo_bytes: Option<Bytes<'a>> => since(2),
        /// The sender's muxed id, in decimal. No value unless a token's event names the sender by a muxed address.
        from_muxed_id: Option<Digits<u64>> => since(2),
    }
}

impl Table for TokenTransfer {
    const PROFILE: Profile = Profile { needs: Needs { events: true, ..Needs::TRANSACTIONS }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        out.attempt(|out| {
            movements::each_step(ledger, out.transactions(ledger)?, |step, number| {
                for (event, cause) in step.movements() {
                    push_row(ledger, step, *number, event, cause, out);
                    *number += 1;
                }
                Ok(())
            })
        })
    }
}

fn push_row(ledger: &Ledger, step: &Step, number: u32, event: &TokenEvent, cause: Cause, out: &mut Out<TokenTransfer>) {
    let asset = event.asset.as_ref().map(Asset::from);
    let [from, to] = [event.from, event.to].map(|party| party.map(Strkey::unmuxed));
    let to_muxed_id = event.to_muxed_id();
    let to_memo = event.to_memo.filter(|memo| memo.id().is_none());
    let memo = Memo::of(step.transaction.envelope.memo);
    out.push(&TokenTransferRow {
        number,
        transaction_hash: Hex(step.transaction.hash),
        transaction_id: step.transaction.id,
        operation_id: step.operation().map(|operation| operation.id),
        event_topic: event.action.name(),
        from,
        to,
        asset: asset.map(TypedAsset),
        asset_type: asset.map(Asset::type_name),
        asset_code: asset.and_then(Asset::code_text),
        asset_issuer: asset.and_then(Asset::issuer),
        amount_raw: Digits(event.amount),
        amount: asset.and(Some(WideAmount(event.amount))),
        known_amount: asset.and(WideAmount::checked(event.amount)),
        contract_id: Strkey::Contract(&event.contract),
        ledger_sequence: ledger.position.sequence,
        closed_at: ledger.closed_at(),
        to_muxed: match (to, to_muxed_id) {
            // stellar-etl gives no address for the all-zero key, which nobody holds.
            (Some(Strkey::Account(key)), Some(id)) if *key != [0; 32] => Some(Strkey::Muxed(key, id)),
            _ => None,
        },
        to_muxed_id: to_muxed_id.map(Digits),
        operation_type: step.operation().map(Operation::type_name),
        movement: cause.name(),
        memo_type: memo_type(step.transaction.envelope.memo),
        memo,
        memo_bytes: memo.and_then(Memo::bytes).map(Bytes),
        to_memo,
        token: asset,
        to_memo_type: to_memo.map(|memo| EnumName(MEMO_TYPE, memo.type_name())),
        to_memo_bytes: to_memo.and_then(Memo::bytes).map(Bytes),
        from_muxed_id: event.from.and_then(Strkey::muxed_id).map(Digits),
    });
}

/// An asset that is shown as `native`, or as `<type>:<code>:<issuer>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedAsset<'a>(pub Asset<'a>);

impl Text for TypedAsset<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        if self.0 != Asset::Native {
            (self.0.type_name(), ":").write_text(out);
        }
        self.0.write_text(out);
    }
}
