use stellar_xdr::{SetOptionsOp, Signer, SignerKey, String32, Uint256};

use super::*;
use crate::sample::{account, asset, entry, op, signer_key, units, usd};

pub(super) fn all() -> Vec<Story> {
    [options(), data(), trust(), sponsorships()].into_iter().flatten().collect()
}

fn options() -> Vec<Story> {
    let alice = || entry::account("alice");
    let bob = signer_key("bob");
    let hash = SignerKey::HashX(Uint256([1; 32]));
    let everything = SetOptionsOp {
        inflation_dest: Some(account("bob")),
        set_flags: Some(0b10_1001),
        clear_flags: Some(0b1010),
        master_weight: Some(0),
        low_threshold: Some(0),
        med_threshold: None,
        high_threshold: Some(3),
        home_domain: Some(String32("a.example".try_into().unwrap())),
        signer: Some(Signer { key: hash.clone(), weight: 5 }),
    };
    vec![
        story(
            op::set_options(everything)
                .updates(alice(), alice().thresholds(0, 0, 0, 3).sponsored_signer(hash.clone(), 5, "carol")),
            json!({
                "inflation_dest": address("bob"), "home_domain": "a.example", "sponsor": address("carol"),
                "set_flags": [1, 8], "set_flags_s": ["auth_required", "auth_clawback_enabled"],
                "clear_flags": [2, 8], "clear_flags_s": ["auth_revocable", "auth_clawback_enabled"],
                "master_key_weight": 0, "low_threshold": 0, "high_threshold": 3,
                "signer_key": hash.to_string(), "signer_weight": 5,
            }),
        )
        .effect("account_home_domain_updated", "alice", json!({ "home_domain": "a.example" }))
        .effect("account_thresholds_updated", "alice", json!({ "low_threshold": 0, "high_threshold": 3 }))
        .effect(
            "account_flags_updated",
            "alice",
            json!({ "auth_required_flag": true, "auth_revocable_flag": false, "auth_clawback_enabled_flag": false }),
        )
        .effect("account_inflation_destination_updated", "alice", json!({ "inflation_destination": address("bob") }))
        .effect("signer_removed", "alice", json!({ "public_key": address("alice") }))
        .effect("signer_created", "alice", json!({ "public_key": hash.to_string(), "weight": 5 }))
        .effect(
            "signer_sponsorship_created",
            "alice",
            json!({ "signer": hash.to_string(), "sponsor": address("carol") }),
        ),
        story(
            op::set_signer(bob.clone(), 2)
                .updates(alice().sponsored_signer(bob.clone(), 1, "carol"), alice().sponsored_signer(bob, 2, "carol")),
            json!({ "signer_key": address("bob"), "signer_weight": 2 }),
        )
        .effect("signer_updated", "alice", json!({ "public_key": address("bob"), "weight": 2 })),
        story(
            op::set_options(SetOptionsOp { set_flags: Some(16), clear_flags: Some(0), ..Default::default() }),
            json!({ "set_flags": [], "set_flags_s": [] }),
        ),
        story(
            op::bump_sequence(i64::MAX).updates(alice(), alice().sequence(i64::MAX)),
            json!({ "bump_to": "9223372036854775807" }),
        )
        .effect("sequence_bumped", "alice", json!({ "new_seq": i64::MAX })),
        story(op::bump_sequence(0).updates(alice(), alice()), json!({ "bump_to": "0" })),
    ]
}

fn data() -> Vec<Story> {
    let name = b"k\xf0\x9f";
    let shown = "k\u{fffd}\u{fffd}";
    let stored = |value: &str| entry::data("alice", name, value).sponsor("carol");
    vec![
        story(
            op::set_data(name, "hi").creates(stored("hi")),
            json!({ "name": shown, "value": "aGk=", "sponsor": address("carol") }),
        )
        .effect("data_created", "alice", json!({ "name": shown, "value": "aGk=" }))
        .effect(
            "data_sponsorship_created",
            "alice",
            json!({ "data_name": shown, "sponsor": address("carol") }),
        ),
        story(op::set_data(name, "").updates(stored("hi"), stored("")), json!({ "name": shown, "value": "" })).effect(
            "data_updated",
            "alice",
            json!({ "name": shown, "value": "" }),
        ),
        story(op::remove_data(name).removes(stored("")), json!({ "name": shown, "value": null }))
            .effect("data_removed", "alice", json!({ "name": shown }))
            .effect(
                "data_sponsorship_removed",
                "alice",
                json!({ "data_name": shown, "former_sponsor": address("carol") }),
            ),
    ]
}

fn trust() -> Vec<Story> {
    let usd = &usd();
    let own = &asset("ALICECOIN", "alice");
    let line = || entry::trustline("alice", usd).sponsor("carol");
    let trusting = |limit: i64| {
        join([
            identified("", usd),
            json!({ "trustor": address("alice"), "trustee": address("anchor"), "limit": limit }),
        ])
    };
    let limited = |limit| join([named(usd), json!({ "limit": decimal(units(limit)) })]);
    let of_bob = |more| join([identified("", own), json!({ "trustor": address("bob") }), more]);
    let flags = |more| join([named(own), json!({ "trustor": address("bob") }), more]);
    let sponsored = |key: &str| json!({ "asset": canonical(usd), key: address("carol") });
    let neither = json!({ "authorized_flag": false, "authorized_to_maintain_liabilites": false });
    let cleared = flags(json!({ "authorized_flag": false, "clawback_enabled_flag": false }));
    let allowing = |authorize, details, effect| {
        story(op::allow_trust("bob", own, authorize), of_bob(join([json!({ "trustee": address("alice") }), details])))
            .effect("trustline_flags_updated", "alice", flags(json!({})))
            .effect("trustline_flags_updated", "alice", flags(effect))
    };
    vec![
        story(
            op::change_trust(usd, units(9)).creates(line()),
            join([trusting(9), json!({ "sponsor": address("carol") })]),
        )
        .effect("trustline_created", "alice", limited(9))
        .effect("trustline_sponsorship_created", "alice", sponsored("sponsor")),
        story(op::change_trust(usd, units(3)).updates(line(), line().limit(units(3))), trusting(3)).effect(
            "trustline_updated",
            "alice",
            limited(3),
        ),
        story(op::change_trust(usd, 0).removes(line()), trusting(0))
            .effect("trustline_removed", "alice", limited(0))
            .effect("trustline_sponsorship_removed", "alice", sponsored("former_sponsor")),
        allowing(1, json!({ "authorize": true }), json!({ "authorized_flag": true })),
        allowing(
            2,
            json!({ "authorize": false, "authorize_to_maintain_liabilities": true }),
            json!({ "authorized_to_maintain_liabilites": true }),
        ),
        allowing(0, json!({ "authorize": false }), neither),
        story(
            op::set_trust_line_flags("bob", own, 8, 5),
            of_bob(json!({
                "set_flags": null, "set_flags_s": null,
                "clear_flags": [1, 4], "clear_flags_s": ["authorized", "clawback_enabled"],
            })),
        )
        .effect("trustline_flags_updated", "alice", cleared),
    ]
}

fn sponsorships() -> Vec<Story> {
    /// `alice` hands her sponsorship of an entry to `carol`.
    fn handing_over<T: Clone>(entry: entry::Entry<T>) -> Op {
        op::revoke_sponsorship(entry.key()).updates(entry.clone().sponsor("alice"), entry.sponsor("carol"))
    }
    let handed = |more| join([json!({ "former_sponsor": address("alice"), "new_sponsor": address("carol") }), more]);
    let usd = &usd();
    let xlm = &sample::native();
    let id = sample::balance_id("gift");
    let pool = sample::pool_id(xlm, usd);
    let signed_for = |sponsor| entry::account("bob").sponsored_signer(signer_key("dave"), 1, sponsor);
    vec![
        story(op::begin_sponsoring("bob"), json!({ "sponsored_id": address("bob") })),
        story(op::end_sponsoring(), json!({})),
        story(handing_over(entry::account("bob")), json!({ "account_id": address("bob") })).effect(
            "account_sponsorship_updated",
            "bob",
            handed(json!({})),
        ),
        story(
            handing_over(entry::trustline("bob", usd)),
            json!({ "trustline_account_id": address("bob"), "trustline_asset": canonical(usd) }),
        )
        .effect("trustline_sponsorship_updated", "bob", handed(json!({ "asset": canonical(usd) }))),
        story(
            handing_over(entry::pool_shares("bob", &pool)),
            json!({
                "trustline_account_id": address("bob"), "trustline_liquidity_pool_id": xdr_hex(&pool),
                "trustline_liquidity_pool_id_strkey": address(&pool),
            }),
        )
        .effect(
            "trustline_sponsorship_updated",
            "bob",
            handed(json!({ "asset_type": "liquidity_pool", "liquidity_pool_id": xdr_hex(&pool) })),
        ),
        story(handing_over(entry::offer("bob", 5, usd, xlm, 1, (1, 1))), json!({ "offer_id": 5 })),
        story(
            handing_over(entry::data("bob", "k", "v")),
            json!({ "data_account_id": address("bob"), "data_name": "k" }),
        )
        .effect("data_sponsorship_updated", "bob", handed(json!({ "data_name": "k" }))),
        story(
            handing_over(entry::claimable_balance(&id, usd, 1, [])),
            json!({ "claimable_balance_id": xdr_hex(&id), "claimable_balance_id_strkey": address(&id) }),
        )
        .effect(
            "claimable_balance_sponsorship_updated",
            "alice",
            handed(json!({ "balance_id": xdr_hex(&id) })),
        ),
        story(
            op::revoke_signer_sponsorship("bob", signer_key("dave")).updates(signed_for("alice"), signed_for("carol")),
            json!({ "signer_account_id": address("bob"), "signer_key": address("dave") }),
        )
        .effect("signer_sponsorship_updated", "bob", handed(json!({ "signer": address("dave") }))),
    ]
}
