use anyhow::{Context, Result, ensure};
use ethnum::I256;
use stellar_xdr as xdr;
use stellar_xdr::OperationBody as Body;

use super::{Numbered, Out, Profile, Table};
use crate::ledger::{Asset, Claim, Ledger, Maker, Needs, Operation, Strkey, Toid};
use crate::schema::{Amount, Hex, Lossy, Time, table};

table! {
    /// One row for each offer or pool that a successful operation traded with. The selling side is that offer or pool,
    /// and the buying side is the operation's source.
    pub table Trades("trades", History);

    /// `<history_operation_id>-<order>`
    key = |row| Numbered(row.history_operation_id, row.order.cast_unsigned());

    pub struct TradeRow<'a> {
        /// Its place among the operation's crossings, from 0. One in which nothing changed hands leaves a gap.
        order: i32,
        /// When the ledger closed.
        ledger_closed_at: Time,
        /// The account whose offer was taken. No value for a pool.
        selling_account_address: Option<Strkey<'a>> => or_filler(),
        /// The code of the asset that the selling side gave. No value for lumens.
        selling_asset_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        selling_asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's type: `native`, `credit_alphanum4` or `credit_alphanum12`.
        selling_asset_type: &'a str,
        /// That asset's id.
        selling_asset_id: i64,
        /// How much of it was given.
        selling_amount: Amount,
        /// The operation's source account.
        buying_account_address: Strkey<'a>,
        /// The code of the asset that the selling side got in return. No value for lumens.
        buying_asset_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        buying_asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's type.
        buying_asset_type: &'a str,
        /// That asset's id.
        buying_asset_id: i64,
        /// How much of it was given.
        buying_amount: Amount,
        /// The numerator of the offer's price. For a pool, `buying_amount` in stroops.
        price_n: i64,
        /// The denominator of the offer's price. For a pool, `selling_amount` in stroops.
        price_d: i64,
        /// The offer that was taken. No value for a pool.
        selling_offer_id: Option<i64>,
        /// The offer that the operation left on the book. If it left none, 2^62 plus the operation's id.
        buying_offer_id: i64,
        /// The pool's id, in hex. No value for an offer.
        selling_liquidity_pool_id: Option<Hex<&'a [u8; 32]>>,
        /// The pool's fee, in basis points. No value for an offer.
        liquidity_pool_fee: Option<i64>,
        /// The operation's id.
        history_operation_id: Toid,
        /// 1 for an offer, 2 for a pool.
        trade_type: i32,
        /// How much rounding to whole stroops moved a pool's price, in whole percent, or 2^63 − 1 where that cannot be
        /// worked out. No value for an offer.
        rounding_slippage: Option<i64>,
        /// True in a strict-receive path payment, false in a strict-send one. No value for other operations.
        seller_is_exact: Option<bool>,
        /// The pool's `L…` address. No value for an offer.
        selling_liquidity_pool_id_strkey: Option<Strkey<'a>>,
        /// The ledger's number.
        ledger_sequence: u32 => stream_only(),
        /// When the ledger closed, under the name that every table has.
        closed_at: Time => stream_only(),
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]> => stream_only(),
        /// Of the two assets, the one that the protocol sorts first, as `native` or `CODE:ISSUER`. With
        /// `counter_asset`, it names a market whichever way the trade went.
        base_asset: Asset<'a> => stream_only(),
        /// The other asset.
        counter_asset: Asset<'a> => stream_only(),
        /// How much of the base asset changed hands.
        base_amount: Amount => stream_only(),
        /// How much of the counter asset changed hands.
        counter_amount: Amount => stream_only(),
        /// The asset that the selling side gave, as `native` or `CODE:ISSUER`.
        selling_token: Option<Asset<'a>> => since(2),
        /// The asset that it got in return, likewise.
        buying_token: Option<Asset<'a>> => since(2),
    }
}

impl Table for Trades {
    const PROFILE: Profile = Profile { needs: Needs { changes: true, ..Needs::TRANSACTIONS }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut prices = Prices::default();
        let successful = out.transactions(ledger)?.filter(|transaction| transaction.successful);
        for operation in successful.flat_map(|transaction| transaction.operations()) {
            let seller_is_exact = match operation.body {
                Body::ManageSellOffer(_) | Body::ManageBuyOffer(_) | Body::CreatePassiveSellOffer(_) => None,
                Body::PathPaymentStrictReceive(_) => Some(true),
                Body::PathPaymentStrictSend(_) => Some(false),
                _ => continue,
            };
            let mut convert = |out: &mut Out<Self>| {
                if operation.claims().len() > 0 {
                    read_prices(&operation, &mut prices)?;
                }
                for (order, claim) in (0..).zip(operation.claims()).filter(|(_, claim)| !claim.is_empty()) {
                    out.push(&row(ledger, &operation, &prices, order, claim, seller_is_exact)?);
                }
                anyhow::Ok(())
            };
            out.attempt(|out| convert(out).with_context(|| operation.describe()))?;
        }
        Ok(())
    }
}

fn row<'a>(
    ledger: &Ledger<'a>,
    operation: &Operation<'_, 'a>,
    prices: &Prices<'a>,
    order: i32,
    claim: Claim<'a>,
    seller_is_exact: Option<bool>,
) -> Result<TradeRow<'a>> {
    let Claim { maker, asset_sold: sold, amount_sold, asset_bought: bought, amount_bought } = claim;
    ensure!(amount_sold >= 0 && amount_bought >= 0, "its result has a trade of a negative amount");
    let (offer, pool, (price_n, price_d)) = match maker {
        Maker::Offer(seller, id) => {
            let price = prices.get(&(seller, id)).with_context(|| format!("its meta has no change of offer {id}"))?;
            (Some((seller, id)), None, *price)
        }
        Maker::Pool(id) => {
            let pool = operation.pool_change(id)?.before.context("it traded with a pool that did not exist")?;
            (None, Some((id, pool)), (amount_bought, amount_sold))
        }
    };
    let mut sides = [(sold, amount_sold), (bought, amount_bought)];
    sides.sort_unstable();
    let [(base_asset, base_amount), (counter_asset, counter_amount)] = sides;
    Ok(TradeRow {
        order,
        ledger_closed_at: ledger.closed_at(),
        selling_account_address: offer.map(|(seller, _)| seller),
        selling_asset_code: sold.code_text(),
        selling_asset_issuer: sold.issuer(),
        selling_asset_type: sold.type_name(),
        selling_asset_id: sold.id(),
        selling_amount: Amount(amount_sold),
        buying_account_address: operation.source.unmuxed(),
        buying_asset_code: bought.code_text(),
        buying_asset_issuer: bought.issuer(),
        buying_asset_type: bought.type_name(),
        buying_asset_id: bought.id(),
        buying_amount: Amount(amount_bought),
        price_n,
        price_d,
        selling_offer_id: offer.map(|(_, id)| id),
        buying_offer_id: operation.resting_offer().unwrap_or(operation.id.synthetic_offer()),
        selling_liquidity_pool_id: pool.map(|(id, _)| Hex(id)),
        liquidity_pool_fee: pool.map(|(_, pool)| pool.params.fee.into()),
        history_operation_id: operation.id,
        trade_type: if pool.is_some() { 2 } else { 1 },
        rounding_slippage: pool
            .map(|(_, pool)| slippage(pool, &claim, seller_is_exact == Some(true)).unwrap_or(i64::MAX)),
        seller_is_exact,
        selling_liquidity_pool_id_strkey: pool.map(|(id, _)| Strkey::Pool(id)),
        ledger_sequence: ledger.position.sequence,
        closed_at: ledger.closed_at(),
        transaction_hash: Hex(operation.transaction.hash),
        base_asset,
        counter_asset,
        base_amount: Amount(base_amount),
        counter_amount: Amount(counter_amount),
        selling_token: Some(sold),
        buying_token: Some(bought),
    })
}

/// The price that each offer had when an operation began, by seller and id. One operation can cross a thousand.
type Prices<'a> = foldhash::HashMap<(Strkey<'a>, i64), (i64, i64)>;

fn read_prices<'a>(operation: &Operation<'_, 'a>, prices: &mut Prices<'a>) -> Result<()> {
    prices.clear();
    for change in operation.unsorted_changes() {
        if let Some(xdr::LedgerEntryData::Offer(offer)) = change?.before.map(|entry| &entry.data) {
            prices.insert(((&offer.seller_id).into(), offer.offer_id), (offer.price.n.into(), offer.price.d.into()));
        }
    }
    Ok(())
}

/// By how many whole percent the pool's rounding, always in its own favour, differs from the exact amount.
///
/// No product here exceeds 170 bits.
fn slippage(pool: &xdr::LiquidityPoolEntryConstantProduct, claim: &Claim, payout_is_exact: bool) -> Option<i64> {
    const SCALE: i32 = 10_000;
    let mut reserves = [pool.reserve_a, pool.reserve_b];
    if claim.asset_sold != (&pool.params.asset_a).into() {
        reserves.reverse();
    }
    let [paid_from, paid_into] = reserves.map(I256::from);
    let after_fee = Some(pool.params.fee).filter(|fee| (0..SCALE).contains(fee)).map(|fee| I256::from(SCALE - fee))?;
    let scale = I256::from(SCALE);
    let sold = I256::from(claim.amount_sold);
    let bought = I256::from(claim.amount_bought);
    let (numerator, denominator) = if payout_is_exact {
        (scale * paid_into * sold, (paid_from - sold) * after_fee)
    } else {
        (paid_from * bought * after_fee, scale * paid_into + bought * after_fee)
    };
    if numerator <= 0 || denominator <= 0 {
        return None;
    }
    let rounded = (numerator + if payout_is_exact { denominator - 1 } else { I256::ZERO }) / denominator;
    let deposit = if payout_is_exact { rounded } else { bought };
    if rounded == 0 || paid_into + deposit > I256::from(i64::MAX) {
        return None;
    }
    let exact = scale * numerator / denominator;
    (I256::from(100) * (scale * rounded - exact).abs()).checked_div(exact)?.try_into().ok()
}
