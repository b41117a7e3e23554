use stellar_xdr::ClaimPredicate::{And, BeforeAbsoluteTime, BeforeRelativeTime, Not, Or, Unconditional};

use super::*;
use crate::sample::{balance_id, entry, list, op, units, usd};

pub(super) fn all() -> Vec<Story> {
    let id = &balance_id("gift");
    let usd = &usd();
    let either = Or(list([Not(Some(Box::new(BeforeRelativeTime(0)))), Unconditional]));
    let claimant = entry::claimant("bob", And(list([BeforeAbsoluteTime(i64::MAX), either])));
    let predicate = json!({ "and": [
        { "abs_before": "+292277026596-12-04T15:30:07Z", "abs_before_epoch": "9223372036854775807" },
        { "or": [{ "not": { "rel_before": "0" } }, { "unconditional": true }] },
    ] });
    let stored = entry::claimable_balance(id, usd, units(4), [entry::claimant("bob", Unconditional)]).sponsor("alice");
    let held = |more| join([json!({ "balance_id": xdr_hex(id) }), holding(usd, units(4)), more]);
    let ids = json!({ "balance_id": xdr_hex(id), "balance_id_strkey": address(id) });
    let released = json!({ "balance_id": xdr_hex(id), "former_sponsor": address("alice") });
    vec![
        story(
            op::create_claimable_balance(id, usd, units(4), [claimant]).creates(stored.clone().flags(1)),
            json!({
                "asset": canonical(usd), "amount": 4, "sponsor": address("alice"),
                "claimants": [{ "destination": address("bob"), "predicate": predicate }],
            }),
        )
        .effect("claimable_balance_created", "alice", held(json!({ "claimable_balance_clawback_enabled_flag": true })))
        .effect("claimable_balance_claimant_created", "bob", held(json!({ "predicate": predicate })))
        .debit("alice", usd, units(4))
        .effect(
            "claimable_balance_sponsorship_created",
            "alice",
            json!({ "balance_id": xdr_hex(id), "sponsor": address("alice") }),
        )
        .transfer("claimable_balance", "alice", id, usd, units(4)),
        story(
            op::claim_claimable_balance(id).source("bob").removes(&stored),
            join([ids.clone(), json!({ "claimant": address("bob") })]),
        )
        .effect("claimable_balance_claimed", "bob", held(json!({})))
        .credit("bob", usd, units(4))
        .effect("claimable_balance_sponsorship_removed", "bob", released.clone())
        .transfer("claimable_balance", id, "bob", usd, units(4))
        .meant_for(MEMO),
        story(op::clawback_claimable_balance(id).source("anchor").removes(&stored), ids)
            .effect("claimable_balance_clawed_back", "anchor", json!({ "balance_id": xdr_hex(id) }))
            .credit("anchor", usd, units(4))
            .effect("claimable_balance_sponsorship_removed", "anchor", released)
            .loss("clawback", "clawback", id, usd, units(4)),
    ]
}
