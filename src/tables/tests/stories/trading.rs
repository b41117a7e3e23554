use stellar_xdr::{ClaimPredicate, ClaimableBalanceId, HashIdPreimage, HashIdPreimageRevokeId, LiquidityPoolEntry};

use super::*;
use crate::sample::{account, atom, entry, eur, hash_of, native, op, pool_id, units, usd};

pub(super) fn all() -> Vec<Story> {
    [offers(), paths(), pools(), vec![revocation()]].into_iter().flatten().collect()
}

impl Story {
    /// `alice` takes `sold` from an offer of `bob`'s, and gives `bought` for it.
    fn trade(self, offer_id: i64, sold: (&Asset, i64), bought: (&Asset, i64)) -> Self {
        let side = |other, got: (&Asset, i64), gave: (&Asset, i64)| {
            let ids = json!({ "offer_id": offer_id, "seller": address(other) });
            join([ids, amount_of("bought_", got.0, got.1), amount_of("sold_", gave.0, gave.1)])
        };
        let effects = self.effect("trade", "alice", side("bob", sold, bought)).effect(
            "trade",
            "bob",
            side("alice", bought, sold),
        );
        effects.exchange("bob", sold, bought)
    }

    fn exchange(self, maker: impl Holder, sold: (&Asset, i64), bought: (&Asset, i64)) -> Self {
        self.transfer("trade", "alice", &maker, bought.0, bought.1).transfer("trade", &maker, "alice", sold.0, sold.1)
    }
}

/// The pool of lumens and `USD`, in whole units.
fn pool(lumens: i64, dollars: i64, shares: i64) -> entry::Entry<LiquidityPoolEntry> {
    entry::pool(&native(), &usd()).reserves(units(lumens), units(dollars)).shares(units(shares))
}

fn both(lumens: i64, dollars: i64) -> Value {
    json!([holding(&native(), units(lumens)), holding(&usd(), units(dollars))])
}

/// The details of an effect that leaves that pool so.
fn leaving(lumens: i64, dollars: i64, shares: i64, more: Value) -> Value {
    let pool = json!({
        "id": xdr_hex(&pool_id(&native(), &usd())), "fee_bp": 30, "type": "constant_product", "total_trustlines": "1",
        "total_shares": decimal(units(shares)), "reserves": both(lumens, dollars),
    });
    join([json!({ "liquidity_pool": pool }), more])
}

fn offers() -> Vec<Story> {
    let xlm = &native();
    let usd = &usd();
    let pair = |more| join([identified("selling_", xlm), identified("buying_", usd), more]);
    vec![
        story(
            op::sell_offer(0, xlm, usd, units(3), (63, 7_500_301))
                .crossing([atom::offer("bob", 8, (usd, 0), (xlm, 0)), atom::offer_v0("bob", 9, (usd, 1), (xlm, 2))]),
            pair(json!({ "offer_id": 0, "amount": 3, "price": 63.0 / 7_500_301.0, "price_r": { "n": 63, "d": 7_500_301 } })),
        )
        .exchange("bob", (usd, 0), (xlm, 0))
        .trade(9, (usd, 1), (xlm, 2)),
        story(
            op::buy_offer(4, xlm, usd, units(3), (1, 20_000_000)).crossing([atom::offer("bob", 9, (usd, 5), (xlm, 0))]),
            pair(json!({ "offer_id": 4, "amount": 3, "price": 5e-8, "price_r": { "n": 1, "d": 20_000_000 } })),
        )
        .trade(9, (usd, 5), (xlm, 0)),
        story(
            op::passive_offer(xlm, usd, units(3), (1, 30_000_000)).crossing([atom::offer(
                "bob",
                9,
                (usd, 1),
                (xlm, 2),
            )]),
            pair(json!({ "amount": 3, "price": 1.0 / 3e7, "price_r": { "n": 1, "d": 30_000_000 } })),
        )
        .trade(9, (usd, 1), (xlm, 2)),
    ]
}

fn paths() -> Vec<Story> {
    let xlm = &native();
    let usd = &usd();
    let eur = &eur();
    let ends = |sent, received, more| {
        let parties = json!({ "from": address("alice"), "to": address("carol") });
        join([parties, identified("source_", sent), identified("", received), more])
    };
    let hops = [
        (1, (xlm, units(1)), (eur, units(2))),
        (2, (xlm, units(3)), (eur, units(4))),
        (3, (usd, units(5)), (xlm, units(4))),
    ];
    let through_offers = story(
        op::strict_receive("carol", (eur, units(9)), (usd, units(5)))
            .via([native()])
            .crossing(hops.map(|(id, sold, bought)| atom::offer("bob", id, sold, bought))),
        ends(
            eur,
            usd,
            json!({
                "amount": 5, "source_max": 9, "source_amount": 6,
                "path": [{ "asset_type": "native", "asset_code": "", "asset_issuer": "" }],
            }),
        ),
    );
    let through_offers = through_offers.credit("carol", usd, units(5)).debit("alice", eur, units(6));
    let sold = (usd, units(2));
    let bought = (xlm, units(10));
    vec![
        (hops.into_iter().fold(through_offers, |story, (id, sold, bought)| story.trade(id, sold, bought)))
            .transfer("payment", "alice", "carol", usd, units(5))
            .meant_for(MEMO),
        story(
            op::strict_send("carol", bought, sold)
                .crossing([atom::pool(sold, bought)])
                .updates(pool(40, 10, 20), pool(50, 8, 20)),
            ends(xlm, usd, json!({ "amount": 2, "source_amount": 10, "destination_min": "2.0000000", "path": null })),
        )
        .credit("carol", usd, units(2))
        .debit("alice", xlm, units(10))
        .effect(
            "liquidity_pool_trade",
            "alice",
            leaving(50, 8, 20, json!({ "sold": holding(usd, units(2)), "bought": holding(xlm, units(10)) })),
        )
        .exchange(pool_id(xlm, usd), sold, bought)
        .transfer("payment", "alice", "carol", usd, units(2))
        .meant_for(MEMO),
    ]
}

fn pools() -> Vec<Story> {
    let xlm = &native();
    let usd = &usd();
    let id = &pool_id(xlm, usd);
    let ids = || json!({ "liquidity_pool_id": xdr_hex(id), "liquidity_pool_id_strkey": address(id) });
    let shares = |more| join([ids(), json!({ "asset_type": "liquidity_pool_shares" }), more]);
    let reserves = |more| join([ids(), identified("reserve_a_", xlm), identified("reserve_b_", usd), more]);
    let dollars = || entry::trustline("alice", usd);
    vec![
        story(
            op::change_pool_trust(xlm, usd, units(7))
                .updates(dollars(), dollars())
                .creates(entry::pool_shares("alice", id))
                .creates(pool(0, 0, 0)),
            shares(json!({ "trustor": address("alice"), "limit": 7 })),
        )
        .effect("trustline_created", "alice", shares(json!({ "limit": "7.0000000" })))
        .effect("liquidity_pool_created", "alice", leaving(0, 0, 0, json!({}))),
        story(
            op::pool_deposit(id, units(9), units(8)).updates(pool(4, 1, 2), pool(12, 3, 6)),
            reserves(json!({
                "reserve_a_max_amount": 9, "reserve_a_deposit_amount": 8, "reserve_b_max_amount": 8,
                "reserve_b_deposit_amount": 2, "shares_received": 4, "min_price": 0.01, "max_price": 100.0,
                "min_price_r": { "n": 1, "d": 100 }, "max_price_r": { "n": 100, "d": 1 },
            })),
        )
        .effect(
            "liquidity_pool_deposited",
            "alice",
            leaving(12, 3, 6, json!({ "reserves_deposited": both(8, 2), "shares_received": "4.0000000" })),
        )
        .transfer("pool", "alice", id, xlm, units(8))
        .transfer("pool", "alice", id, usd, units(2)),
        story(
            op::pool_withdraw(id, units(1), units(1), 0).updates(pool(12, 3, 6), pool(10, 3, 5)),
            reserves(json!({
                "reserve_a_min_amount": 1, "reserve_a_withdraw_amount": 2, "reserve_b_min_amount": 0,
                "reserve_b_withdraw_amount": 0, "shares": 1,
            })),
        )
        .effect(
            "liquidity_pool_withdrew",
            "alice",
            leaving(10, 3, 5, json!({ "reserves_received": both(2, 0), "shares_redeemed": "1.0000000" })),
        )
        .transfer("pool", id, "alice", xlm, units(2))
        .meant_for(MEMO)
        .transfer("pool", id, "alice", usd, 0)
        .meant_for(MEMO),
    ]
}

/// `cafe` stops `anchor` from holding coffee, so `anchor`'s pool shares are redeemed, and its own dollars burnt.
fn revocation() -> Story {
    let usd = &usd();
    let coffee = &sample::coffee();
    let id = &pool_id(usd, coffee);
    let balance = &ClaimableBalanceId::ClaimableBalanceIdTypeV0(hash_of(&HashIdPreimage::PoolRevokeOpId(
        HashIdPreimageRevokeId {
            source_account: account("alice"),
            seq_num: 5.into(),
            op_num: 0,
            liquidity_pool_id: id.clone(),
            asset: coffee.clone(),
        },
    )));
    let revoke = op::set_trust_line_flags("anchor", coffee, 0, 1)
        .source("cafe")
        .creates(entry::claimable_balance(
            balance,
            coffee,
            9,
            [entry::claimant("anchor", ClaimPredicate::Unconditional)],
        ))
        .removes(entry::pool(usd, coffee).reserves(4, 9).shares(6));
    let trustor = || json!({ "trustor": address("anchor") });
    let held = || join([json!({ "balance_id": xdr_hex(balance) }), holding(coffee, 9)]);
    let revoked = json!({
        "liquidity_pool": {
            "id": xdr_hex(id), "fee_bp": 30, "type": "constant_product", "total_trustlines": "1",
            "total_shares": "0.0000006", "reserves": [holding(usd, 4), holding(coffee, 9)],
        },
        "reserves_revoked": [join([holding(coffee, 9), json!({ "claimable_balance_id": xdr_hex(balance) })])],
        "shares_revoked": "0.0000006",
    });
    let told = story(
        revoke,
        join([trustor(), identified("", coffee), json!({ "clear_flags": [1], "clear_flags_s": ["authorized"] })]),
    );
    Story { transaction: told.transaction.sequence(5), ..told }
        .effect(
            "trustline_flags_updated",
            "cafe",
            join([trustor(), named(coffee), json!({ "authorized_flag": false })]),
        )
        .effect("claimable_balance_created", "cafe", held())
        .effect(
            "claimable_balance_claimant_created",
            "anchor",
            join([held(), json!({ "predicate": { "unconditional": true } })]),
        )
        .effect("liquidity_pool_revoked", "cafe", revoked)
        .effect("liquidity_pool_removed", "cafe", json!({ "liquidity_pool_id": xdr_hex(id) }))
        .loss("pool", "burn", id, usd, 4)
        .transfer("pool", id, balance, coffee, 9)
}
