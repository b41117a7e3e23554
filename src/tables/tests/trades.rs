use serde_json::json;
use stellar_xdr::OperationResult;

use super::*;
use crate::sample::{atom, entry, muxed, native, op, pool_id, tx, units, usd};

/// `alice` buys a dollar from `bob` for three lumens, after a crossing in which nothing changes hands.
fn purchase() -> Op {
    let xlm = &native();
    let usd = &usd();
    let resting = entry::offer("bob", 9, usd, xlm, units(5), (6, 2));
    op::sell_offer(0, xlm, usd, units(4), (1, 3))
        .crossing([atom::offer("bob", 8, (usd, 0), (xlm, 0)), atom::offer("bob", 9, (usd, units(1)), (xlm, units(3)))])
        .updates(&resting, resting.clone().amount(units(4)))
}

#[test]
fn a_trade_with_an_offer_has_that_offers_price() {
    let left = entry::offer("alice", 10, &native(), &usd(), units(1), (1, 3));
    let meta = with_tx(tx(muxed("alice", 1)).ops([purchase(), purchase().leaving(&left.body)]));
    assert_rows(
        &files(&meta, TableId::TRADES),
        json!([
            {
                "history_operation_id": OPERATION, "order": 1, "trade_type": 1, "price_n": 6, "price_d": 2,
                "selling_account_address": address("bob"), "selling_asset_code": "USD", "selling_amount": 1,
                "selling_asset_issuer": address("anchor"), "selling_offer_id": 9,
                "buying_account_address": address("alice"), "buying_asset_type": "native", "buying_asset_code": "",
                "buying_amount": 3, "buying_offer_id": (1 << 62) + OPERATION,
                "ledger_closed_at": "2026-12-01T00:00:25Z",
                "selling_liquidity_pool_id": null, "rounding_slippage": null, "seller_is_exact": null,
            },
            { "buying_offer_id": 10 },
        ]),
    );
    assert_eq!(
        output(&meta, TableId::TRADES, Form::Stream).keys(),
        [OPERATION, OPERATION + 1].map(|id| format!("{id}-1"))
    );
}

/// A path payment that pays `paid` dollars into a pool and gets `got` lumens from it.
fn swap(strict_receive: bool, (dollars, lumens): (i64, i64), paid: i64, got: i64) -> Op {
    let sent = (&usd(), paid);
    let received = (&native(), got);
    let payment =
        if strict_receive { op::strict_receive("bob", sent, received) } else { op::strict_send("bob", sent, received) };
    let pool = entry::pool(&native(), &usd()).reserves(lumens, dollars);
    payment.crossing([atom::pool(received, sent)]).updates(&pool, pool.clone().reserves(1, 1))
}

#[test]
fn the_stream_names_a_market_the_same_way_in_both_directions() {
    let meta = with_tx(tx("alice").ops([purchase(), swap(false, (units(100), units(300)), units(2), units(5))]));
    let pool = pool_id(&native(), &usd());
    let dollars = format!("USD:{}", address("anchor"));
    assert_rows(
        &stream(&meta, TableId::TRADES),
        json!([
            {
                "base_asset": "native", "counter_asset": dollars, "base_amount": 3, "counter_amount": 1,
                "ledger_sequence": 7, "closed_at": "2026-12-01T00:00:25.250Z", "buying_asset_code": null,
                "transaction_hash": files(&meta, TableId::TRANSACTIONS)[0]["transaction_hash"],
            },
            {
                "base_asset": "native", "counter_asset": dollars, "base_amount": 5, "counter_amount": 2,
                "trade_type": 2, "selling_account_address": null, "selling_offer_id": null, "liquidity_pool_fee": 30,
                "selling_liquidity_pool_id": xdr_hex(&pool), "selling_liquidity_pool_id_strkey": address(&pool),
                "price_n": units(2), "price_d": units(5), "seller_is_exact": false,
            },
        ]),
    );
}

#[test]
fn slippage_follows_the_side_that_was_rounded() {
    const UNKNOWN: i64 = i64::MAX;
    for (strict_receive, reserves, paid, got, slippage) in [
        (false, (200, 300), 3, 4, 9),
        (false, (200, 300), 2, 2, 32),
        (false, (1_000, 1_000), 2, 1, 49),
        (false, (1_000_000_000, 1_000_000_000), 1_000_000, 996_006, 0),
        (false, (1_000_000, 100), 5, 0, UNKNOWN),
        (false, (i64::MAX, i64::MAX), 2, 1, UNKNOWN),
        (false, (i64::MAX / 2, i64::MAX), i64::MAX / 2, 1, 0),
        (true, (200, 300), 3, 3, 48),
        (true, (1, 1_000), 1, 1, 99_900),
        (true, (200, 300), 1, 300, UNKNOWN),
        (true, (i64::MAX, 300), 1, 3, UNKNOWN),
        (true, (1, i64::MAX), 1, 1, UNKNOWN),
    ] {
        let rows = files(&with_op(swap(strict_receive, reserves, paid, got)), TableId::TRADES);
        assert_rows(&rows, json!([{ "rounding_slippage": slippage, "seller_is_exact": strict_receive }]));
    }
}

#[test]
fn only_successful_offers_and_path_payments_are_attempts() {
    let failed = tx("alice").ops([purchase(), op::bump_sequence(1).refused(OperationResult::OpBadAuth)]);
    let idle = tx("bob").ops([op::sell_offer(0, &native(), &usd(), 1, (1, 1)), op::bump_sequence(1)]);
    let trades = output(&sample::ledger(SEQUENCE).txs([failed, idle]).build(), TableId::TRADES, Form::Files);
    assert_eq!((trades.records.len(), trades.attempts), (0, 1));
}

#[test]
fn a_trade_with_an_offer_that_the_meta_does_not_show_is_an_error() {
    let unbacked = purchase().crossing([atom::offer("carol", 9, (&usd(), 1), (&native(), 1))]);
    let error = failure(&with_op(unbacked), TableId::TRADES);
    assert!(error.starts_with("operation 1 of transaction ") && error.ends_with("no change of offer 9"), "{error}");
}
