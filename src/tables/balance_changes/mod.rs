//! The `balance_changes` table: each step's movements, set against the balances that the same step changed.
//!
//! A transaction's rows follow from that transaction alone, so a watchlist need not decode the others.

mod books;
mod kind;
mod quantity;

use anyhow::{Context, Result};

use super::entries::holdings::holder_type;
use super::movements::{self, Cause, Stage, Step};
use super::transactions::{MEMO_TYPE, memo_type};
use super::{EnumName, Numbered, Out, Owner, Owners, Profile, Table};
use crate::ledger::{Asset, Ledger, Memo, Needs, Strkey, Toid};
use crate::schema::{Bytes, Digits, Hex, Time, WideAmount, table};
use books::{Books, Posting};
use kind::Kind;
pub use quantity::Quantity;

table! {
    /// The books of every holder: one row for each side of each movement, so a payment has two and a mint one, with the
    /// balance after it. An issuer holds none of its own asset. What changes a balance without a token's event gets a
    /// row too. So in the order of `position`, each balance is the one before plus the amount, and a ledger's last is
    /// the one in `balances`.
    pub table BalanceChanges("balance_changes", History);

    /// `<transaction_id>-<n>`, where n counts the transaction's rows from 0, before any filter. A change by a network
    /// upgrade has the ledger's id in place of a transaction's.
    key = |row| Numbered(row.transaction_id.unwrap_or(Toid::ledger(row.ledger_sequence)), row.number);

    pub struct BalanceChangeRow<'a> {
        /// Its place among its transaction's rows.
        number: u32 => key_only(),
        /// The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) whose balance this is.
        holder: Strkey<'a>,
        /// `account`, `contract`, `liquidity_pool` or `claimable_balance`.
        holder_type: &'a str,
        /// The token's contract. A classic asset has one whether it is deployed or not. This is what to group by.
        contract_id: Strkey<'a>,
        /// `native` or `CODE:ISSUER`. No value for a custom token, whatever it calls itself.
        token: Option<Asset<'a>>,
        /// The change in the token's smallest unit, in decimal. A debit is negative.
        amount_raw: Quantity,
        /// The change in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.
        amount: Option<WideAmount>,
        /// The balance after this row, in the token's smallest unit, in decimal. No value where the operation's meta
        /// shows no entry for it, as for an asset that a path payment only passes through.
        balance_raw: Option<Quantity>,
        /// The same in units. No value without `balance_raw`, for a custom token, or above 38 digits.
        balance: Option<WideAmount>,
        /// `deposit` or `withdrawal`: a payment, a merge, or a contract's transfer, mint or burn. `self`: the same from
        /// the holder to itself. `trade`: a crossing of an offer or a pool, or a contract call that both takes from the
        /// holder and gives to it. `fee`, which is positive for a refund. `claimable_balance`, `pool`, `clawback`,
        /// `inflation` and `reconciliation`: as `movement` in `token_transfer`. `adjustment`: a change without a token's
        /// event, or the protocol's repair of a restored balance.
        kind: &'a str,
        /// The other side of the movement. No value for a mint, a burn, a clawback, a fee or an adjustment.
        counterparty: Option<Strkey<'a>>,
        /// In decimal. For a credit, the muxed id that it was sent to, or else the transaction's id memo. For a debit,
        /// the muxed id that it was sent from. No value if there is none.
        muxed_id: Option<Digits<u64>>,
        /// The kind of `memo`, spelt as in `transactions`.
        memo_type: EnumName,
        /// The text or hash that a contract's transfer has for its receiver, or else the transaction's memo: text as it
        /// stands, an id in decimal, a hash in base64. No value if there is none.
        memo: Option<Memo<'a>>,
        /// The exact bytes of a text or hash `memo`. No value for other memos.
        memo_bytes: Option<Bytes<'a>>,
        /// The transaction's id. No value for a change by a network upgrade.
        transaction_id: Option<Toid>,
        /// The transaction's hash, in hex. No value for a change by a network upgrade.
        transaction_hash: Option<Hex<&'a [u8; 32]>>,
        /// The operation's id. No value outside an operation, as for a fee.
        operation_id: Option<Toid>,
        /// The ledger's number.
        ledger_sequence: u32,
        /// When the ledger closed.
        closed_at: Time,
    }
}

impl Table for BalanceChanges {
    const PROFILE: Profile = Profile {
        owners: Owners::Row(&[Owner::Address("contract_id"), Owner::Address("holder")]),
        needs: Needs { events: true, changes: true, fees: true, ..Needs::TRANSACTIONS },
        ..Profile::HISTORY.derived((0, 3))
    };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut books = Books::new(ledger);
        // Not only the transactions that involve a subject: a fee involves no token, and yet changes a balance of lumens.
        movements::each_step(ledger, ledger.transactions()?.iter(), |step, number| {
            match step.stage {
                Stage::Charge => books.open(step.transaction.charge_changes()),
                Stage::Preparation => books.open(step.transaction.preparation_changes()),
                Stage::Operation(operation) => books.open(operation.unsorted_changes()),
                Stage::Refund => books.open(step.transaction.refund_changes()),
            }?;
            books.post(step.movements(), |posting| push(ledger, Some(step), number, &posting, out));
            Ok(())
        })?;
        let mut number = 0;
        books.open(ledger.upgrade_changes()).context("an upgrade")?;
        books.post(std::iter::empty(), |posting| push(ledger, None, &mut number, &posting, out));
        Ok(())
    }
}

fn push(ledger: &Ledger, step: Option<&Step>, number: &mut u32, posting: &Posting, out: &mut Out<BalanceChanges>) {
    let contract_id = Strkey::Contract(posting.contract);
    if out.keeps_row_of(&[posting.holder, contract_id]) {
        let transaction = step.map(|step| step.transaction);
        let (muxed_id, own_memo) = step.map_or((None, None), |step| customer(step, posting));
        let (memo_type, memo) = match (own_memo, transaction.map(|transaction| transaction.envelope.memo)) {
            (Some(memo), _) => (EnumName(MEMO_TYPE, memo.type_name()), Some(memo)),
            (None, Some(memo)) => (memo_type(memo), Memo::of(memo)),
            (None, None) => (memo_type(&stellar_xdr::Memo::None), None),
        };
        out.push(&BalanceChangeRow {
            number: *number,
            holder: posting.holder,
            holder_type: holder_type(posting.holder),
            contract_id,
            token: posting.asset,
            amount_raw: posting.amount,
            amount: posting.asset.and(posting.amount.units()),
            balance_raw: posting.balance,
            balance: posting.asset.and(posting.balance).and_then(Quantity::units),
            kind: posting.kind.name(),
            counterparty: posting.side.and_then(|side| side.counterparty),
            muxed_id: muxed_id.map(Digits),
            memo_type,
            memo,
            memo_bytes: memo.and_then(Memo::bytes).map(Bytes),
            transaction_id: transaction.map(|transaction| transaction.id),
            transaction_hash: transaction.map(|transaction| Hex(transaction.hash)),
            operation_id: step.and_then(Step::operation).map(|operation| operation.id),
            ledger_sequence: ledger.position.sequence,
            closed_at: ledger.closed_at(),
        });
    }
    *number += 1;
}

/// What tells the holder's customers apart, besides the transaction's memo: a muxed id, and a transfer's own memo.
fn customer<'a>(step: &Step, posting: &Posting<'a>) -> (Option<u64>, Option<Memo<'a>>) {
    let Some(side) = posting.side else { return (None, None) };
    let event = side.event;
    match (side.is_receiver, side.cause) {
        (true, Cause::Contract) => (event.to_muxed_id(), event.to_memo.filter(|memo| memo.id().is_none())),
        (true, _) => (event.to_muxed_id(), None),
        (false, Cause::Contract) => (event.from.and_then(Strkey::muxed_id), None),
        // A classic operation's event does not keep its sender's id.
        (false, _) if matches!(posting.kind, Kind::Withdrawal | Kind::ToSelf) => {
            (step.operation().and_then(|operation| operation.source.muxed_id()), None)
        }
        (false, _) => (None, None),
    }
}
