//! The `swaps` table: the crossings of classic operations, and the swaps that contracts report and transfers bear out.
//!
//! To add a protocol, write a file like `comet.rs` and list it in `protocols/mod.rs`.

mod evidence;
mod protocols;

use anyhow::{Context, Result, ensure};
use stellar_xdr::OperationBody as Body;

use super::{Numbered, Out, Profile, Table};
use crate::ledger::{Asset, Claim, Ledger, Maker, Needs, Operation, Strkey, Toid};
use crate::schema::{Digits, Hex, Time, WideAmount, table};
use evidence::{Leg, Swap};

table! {
    /// Every exchange of one token for another: each row of `trades`, and each swap in a pool of Aquarius, Soroswap,
    /// Phoenix or Comet. A contract's swap counts only as far as the same operation's transfers to and from that
    /// contract bear it out. A router that passes tokens on has no row.
    pub table Swaps("swaps", History);

    /// `<operation_id>-<n>`. For an offer or a classic pool it is the key of the row in `trades`. For a contract, n counts
    /// the operation's swaps from 0.
    key = |row| Numbered(row.operation_id, row.number);

    pub struct SwapRow<'a> {
        /// Its place in its operation.
        number: u32 => key_only(),
        /// `order_book`, `liquidity_pool` or `contract`.
        venue: &'a str,
        /// The classic pool (`L…`) or the contract (`C…`). No value for the order book.
        pool: Option<Strkey<'a>>,
        /// The shape of the contract's event: `aquarius`, `soroswap`, `phoenix` or `comet`. Any contract can copy a
        /// shape, so only `pool` says whose it is. No value for other venues.
        protocol: Option<&'a str>,
        /// The account whose offer was taken. No value for other venues.
        maker: Option<Strkey<'a>>,
        /// Who paid the venue. For a contract, that can be a router, or the pool of the hop before.
        taker: Strkey<'a>,
        /// The operation's source account.
        source_account: Strkey<'a>,
        /// The contract of the token that the taker gave. A classic asset has one whether it is deployed or not.
        in_contract_id: Strkey<'a>,
        /// That token as `native` or `CODE:ISSUER`. No value for a custom token.
        in_token: Option<Asset<'a>>,
        /// How much the taker gave, in the token's smallest unit, in decimal.
        in_amount_raw: Digits<i128>,
        /// The same in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.
        in_amount: Option<WideAmount>,
        /// The contract of the token that the taker got.
        out_contract_id: Strkey<'a>,
        /// That token as `native` or `CODE:ISSUER`. No value for a custom token.
        out_token: Option<Asset<'a>>,
        /// How much the taker got after the venue's fees, in the token's smallest unit, in decimal.
        out_amount_raw: Digits<i128>,
        /// The same in units. No value for a custom token, or above 38 digits.
        out_amount: Option<WideAmount>,
        /// The contract of the token that sorts first: classic assets in the protocol's order, as in `trades`, and then
        /// custom tokens by the bytes of their ids. With `counter_contract_id`, it names a market whichever way the
        /// swap went.
        base_contract_id: Strkey<'a>,
        /// That token as `native` or `CODE:ISSUER`. No value for a custom token.
        base_asset: Option<Asset<'a>>,
        /// How much of it changed hands, in units. No value for a custom token, or above 38 digits.
        base_amount: Option<WideAmount>,
        /// The contract of the other token.
        counter_contract_id: Strkey<'a>,
        /// That token as `native` or `CODE:ISSUER`. No value for a custom token.
        counter_asset: Option<Asset<'a>>,
        /// How much of it changed hands, in units. No value for a custom token, or above 38 digits.
        counter_amount: Option<WideAmount>,
        /// The transaction's id.
        transaction_id: Toid,
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]>,
        /// The operation's id.
        operation_id: Toid,
        /// The ledger's number.
        ledger_sequence: u32,
        /// When the ledger closed.
        closed_at: Time,
    }
}

impl Table for Swaps {
    const PROFILE: Profile = Profile { needs: Needs::TRANSACTIONS, ..Profile::HISTORY }.derived((0, 3));

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let successful = out.transactions(ledger)?.filter(|transaction| transaction.successful);
        for operation in successful.flat_map(|transaction| transaction.operations()) {
            if let Body::InvokeHostFunction(_) = operation.body {
                for (number, swap) in (0..).zip(&evidence::swaps_of(ledger, &operation)) {
                    out.push(&contract_row(ledger, &operation, number, swap));
                }
            }
            for (number, claim) in (0..).zip(operation.claims()).filter(|(_, claim)| !claim.is_empty()) {
                push_crossing(ledger, &operation, number, claim, out).with_context(|| operation.describe())?;
            }
        }
        Ok(())
    }
}

/// What one party gave.
#[derive(Clone, Copy)]
struct Side<'a> {
    contract: &'a [u8; 32],
    asset: Option<Asset<'a>>,
    amount: i128,
}

impl Side<'_> {
    fn units(self) -> Option<WideAmount> {
        self.asset.and(WideAmount::checked(self.amount))
    }
}

impl<'a> From<&'a Leg<'_>> for Side<'a> {
    fn from(leg: &'a Leg) -> Self {
        Self { contract: &leg.token, asset: leg.asset.as_ref().map(Asset::from), amount: leg.amount }
    }
}

fn push_crossing<'a>(
    ledger: &Ledger<'a>,
    operation: &Operation,
    number: u32,
    claim: Claim<'a>,
    out: &mut Out<Swaps>,
) -> Result<()> {
    ensure!(claim.amount_sold >= 0 && claim.amount_bought >= 0, "its result has a trade of a negative amount");
    let contracts = [claim.asset_bought, claim.asset_sold].map(|asset| ledger.asset_contract(asset));
    let given = Side { contract: &contracts[0], asset: Some(claim.asset_bought), amount: claim.amount_bought.into() };
    let got = Side { contract: &contracts[1], asset: Some(claim.asset_sold), amount: claim.amount_sold.into() };
    let row = row(ledger, operation, number, given, got);
    out.push(&match claim.maker {
        Maker::Offer(seller, _) => SwapRow { maker: Some(seller), ..row },
        Maker::Pool(id) => SwapRow { venue: "liquidity_pool", pool: Some(Strkey::Pool(id)), ..row },
    });
    Ok(())
}

fn contract_row<'a>(ledger: &Ledger, operation: &Operation<'_, 'a>, number: u32, swap: &'a Swap) -> SwapRow<'a> {
    let given = Side::from(&swap.given);
    let row = row(ledger, operation, number, given, Side::from(&swap.got));
    SwapRow {
        venue: "contract",
        pool: Some(Strkey::Contract(swap.pool)),
        protocol: Some(swap.protocol),
        // What an issuer pays is minted, and so comes from nobody.
        taker: swap.given.party.or(given.asset.and_then(Asset::issuer)).unwrap_or(row.taker),
        ..row
    }
}

/// A swap of the operation's source on the order book.
fn row<'a>(ledger: &Ledger, operation: &Operation<'_, 'a>, number: u32, given: Side<'a>, got: Side<'a>) -> SwapRow<'a> {
    let order = |side: Side<'a>| (side.asset.is_none(), side.asset, side.contract);
    let (base, counter) = if order(given) <= order(got) { (given, got) } else { (got, given) };
    SwapRow {
        number,
        venue: "order_book",
        pool: None,
        protocol: None,
        maker: None,
        taker: operation.source.unmuxed(),
        source_account: operation.source.unmuxed(),
        in_contract_id: Strkey::Contract(given.contract),
        in_token: given.asset,
        in_amount_raw: Digits(given.amount),
        in_amount: given.units(),
        out_contract_id: Strkey::Contract(got.contract),
        out_token: got.asset,
        out_amount_raw: Digits(got.amount),
        out_amount: got.units(),
        base_contract_id: Strkey::Contract(base.contract),
        base_asset: base.asset,
        base_amount: base.units(),
        counter_contract_id: Strkey::Contract(counter.contract),
        counter_asset: counter.asset,
        counter_amount: counter.units(),
        transaction_id: operation.transaction.id,
        transaction_hash: Hex(operation.transaction.hash),
        operation_id: operation.id,
        ledger_sequence: ledger.position.sequence,
        closed_at: ledger.closed_at(),
    }
}
