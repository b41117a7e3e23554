use super::*;
use crate::sample::{asset, entry, muxed, native, op, units, usd};

fn payment(from: &str, to: &str, asset: &Asset, amount: f64) -> Value {
    join([identified("", asset), json!({ "from": address(from), "to": address(to), "amount": amount })])
}

pub(super) fn all() -> Vec<Story> {
    let xlm = &native();
    let usd = &usd();
    let own = &asset("ALICECOIN", "alice");
    let half = units(1) / 2;
    let bob = muxed("bob", u64::MAX);
    let desk = muxed("carol", 4);
    let muxed_keys = |key: &str, account, id| prefixed(key, json!({ "_muxed": address(account), "_muxed_id": id }));
    let sponsored = entry::account("alice").sponsor("carol").sponsored_signer(sample::signer_key("dave"), 1, "erin");
    vec![
        story(
            op::create_account("bob", units(2)).creates(entry::account("bob").sponsor("carol")),
            json!({
                "funder": address("alice"), "account": address("bob"), "starting_balance": 2,
                "sponsor": address("carol"),
            }),
        )
        .effect("account_created", "bob", json!({ "starting_balance": "2.0000000" }))
        .debit("alice", xlm, units(2))
        .effect("signer_created", "bob", json!({ "public_key": address("bob"), "weight": 1 }))
        .effect("account_sponsorship_created", "bob", json!({ "sponsor": address("carol") }))
        .transfer("payment", "alice", "bob", xlm, units(2))
        .meant_for(MEMO),
        story(
            op::payment(&bob, usd, half).source(&desk),
            join([payment("carol", "bob", usd, 0.5), muxed_keys("to", &bob, u64::MAX), muxed_keys("from", &desk, 4)]),
        )
        .credit(&bob, usd, half)
        .debit(&desk, usd, half)
        .transfer("payment", "carol", "bob", usd, half)
        .meant_for(u64::MAX),
        story(op::payment("bob", own, 1), payment("alice", "bob", own, 1e-7))
            .credit("bob", own, 1)
            .debit("alice", own, 1)
            .mint("payment", "bob", own, 1)
            .meant_for(MEMO),
        story(op::payment("anchor", usd, half), payment("alice", "anchor", usd, 0.5))
            .credit("anchor", usd, half)
            .debit("alice", usd, half)
            .loss("payment", "burn", "alice", usd, half),
        story(op::payment("alice", own, half), payment("alice", "alice", own, 0.5))
            .credit("alice", own, half)
            .debit("alice", own, half)
            .transfer("payment", "alice", "alice", own, half)
            .meant_for(MEMO),
        story(
            op::account_merge("bob", half).removes(sponsored),
            json!({ "account": address("alice"), "into": address("bob") }),
        )
        .debit("alice", xlm, half)
        .credit("bob", xlm, half)
        .effect("account_removed", "alice", json!({}))
        .effect("account_sponsorship_removed", "alice", json!({ "former_sponsor": address("carol") }))
        .effect(
            "signer_sponsorship_removed",
            "alice",
            json!({ "former_sponsor": address("erin"), "signer": address("dave") }),
        )
        .transfer("merge", "alice", "bob", xlm, half)
        .meant_for(MEMO),
        story(op::inflation([("bob", 5), ("carol", 6)]), json!({}))
            .credit("bob", xlm, 5)
            .credit("carol", xlm, 6)
            .mint("inflation", "bob", xlm, 5)
            .mint("inflation", "carol", xlm, 6),
        story(
            op::clawback(&desk, own, half),
            join([
                identified("", own),
                json!({ "from": address("carol"), "amount": 0.5 }),
                muxed_keys("from", &desk, 4),
            ]),
        )
        .credit("alice", own, half)
        .debit(&desk, own, half)
        .loss("clawback", "clawback", "carol", own, half),
    ]
}
