use serde_json::json;
use stellar_xdr::{
    AccountId, Asset, ClaimableBalanceId, HashIdPreimage, HashIdPreimageRevokeId, OperationResult, PoolId, PublicKey,
    Uint256,
};

use super::*;
use crate::sample::{Token, asset, atom, contract, entry, ledger, muxed, native, op, pool_id, tx, usd};

fn crossing_twice(operation: Op) -> LedgerCloseMeta {
    let atoms = [1, 2].map(|id| atom::offer("bob", id, (&usd(), 1), (&native(), 1)));
    with_op(operation.source(muxed("alice", 5)).crossing(atoms))
}

/// The effects, which files and topics must agree on.
fn effects(meta: &LedgerCloseMeta) -> Vec<Value> {
    let [in_files, streamed] = [files, stream].map(|form| form(meta, TableId::EFFECTS));
    for name in ["id", "index", "type", "address", "address_muxed", "details"] {
        assert_eq!(column(&in_files, name), column(&streamed, name));
    }
    streamed
}

#[test]
fn a_trade_has_no_offer_effects_and_its_rows_keep_stellar_etls_ids() {
    let meta = crossing_twice(op::sell_offer(0, &native(), &usd(), 2, (1, 1)));
    let rows = effects(&meta);
    assert_eq!(column(&rows, "type_string"), json!(["trade"].repeat(4)));
    assert_eq!(column(&rows, "id"), json!([0, 1, 8, 9].map(|index| format!("{OPERATION}-{index}"))));
    assert_eq!(rows[1]["details"]["seller_muxed_id"], 5);
    assert_eq!(rows[0]["transaction_hash"], files(&meta, TableId::TRANSACTIONS)[0]["transaction_hash"]);

    let rows = effects(&crossing_twice(op::strict_send("carol", (&native(), 2), (&usd(), 2))));
    assert_eq!(column(&rows, "type"), json!([2, 3, 33, 33, 33, 33]));
    assert_eq!(column(&rows, "index"), json!([0, 1, 2, 3, 8, 9]));
}

/// The balance that the first operation of `alice`'s fifth transaction makes of a pool's reserve.
fn revoked_balance(pool: &PoolId, asset: &Asset) -> ClaimableBalanceId {
    let (source_account, liquidity_pool_id, asset) = (sample::account("alice"), pool.clone(), asset.clone());
    let id = HashIdPreimageRevokeId { source_account, seq_num: 5.into(), op_num: 0, liquidity_pool_id, asset };
    ClaimableBalanceId::ClaimableBalanceIdTypeV0(sample::hash_of(&HashIdPreimage::PoolRevokeOpId(id)))
}

/// The dollars' issuer revokes the shares in two pools of dollars, in the order of their ids. Each share is worth a
/// stroop of each reserve. Returns the index and the details of each `liquidity_pool_revoked`, and the expected details.
fn revoking(shares: [i64; 2], with_balances: bool) -> (Vec<Value>, Vec<Value>) {
    let mut pairs = [(native(), usd()), (usd(), sample::coffee())];
    pairs.sort_by_key(|(a, b)| pool_id(a, b));
    let mut revoke = op::set_trust_line_flags("bob", &usd(), 0, 1).source("anchor");
    let mut expected = Vec::new();
    for ((a, b), lost) in pairs.iter().zip(shares) {
        let pool = |left| entry::pool(a, b).reserves(left, left).shares(left);
        revoke = revoke.updates(pool(9), pool(9 - lost));
        let mut reserves = Vec::new();
        for asset in [a, b].into_iter().filter(|_| with_balances && lost > 0) {
            let id = revoked_balance(&pool_id(a, b), asset);
            revoke = revoke.creates(entry::claimable_balance(&id, asset, lost, []));
            let (name, amount) = (crate::ledger::Asset::from(asset).to_text(), format!("0.000000{lost}"));
            reserves.push(json!({ "asset": name, "amount": amount, "claimable_balance_id": xdr_hex(&id) }));
        }
        expected.push(json!([xdr_hex(&pool_id(a, b)), format!("0.000000{lost}"), reserves]));
    }
    let rows = effects(&with_tx(tx("alice").sequence(5).op(revoke)));
    let told = rows.iter().filter(|row| row["type_string"] == "liquidity_pool_revoked").map(|row| {
        let details = &row["details"];
        json!([row["index"], [details["liquidity_pool"]["id"], details["shares_revoked"], details["reserves_revoked"]]])
    });
    (told.collect(), expected)
}

#[test]
fn each_pool_that_loses_shares_is_revoked_with_its_own_balances() {
    let (told, pools) = revoking([2, 3], true);
    assert_eq!(told, [json!([5, pools[0]]), json!([6, pools[1]])]);

    let (told, pools) = revoking([0, 3], true);
    assert_eq!(told, [json!([4, pools[1]])], "the first pool's row is left out, and its index is not given again");

    let (told, pools) = revoking([2, 0], false);
    assert_eq!(told, [json!([1, pools[0]])], "all was burnt");
}

#[test]
fn the_sponsorship_of_data_is_about_its_owner() {
    let data = entry::data("bob", "k", "v");
    let revoke = op::revoke_sponsorship(data.key()).source(muxed("alice", 1));
    let rows = effects(&with_op(revoke.updates(data.clone().sponsor("alice"), data)));
    assert_rows(&rows, json!([{ "type": 68, "address": address("bob"), "address_muxed": null }]));
}

#[test]
fn a_failed_transaction_counts_as_an_attempt_and_has_no_effects() {
    let pay = || op::payment("bob", &native(), 1);
    let failed = tx("alice").ops([pay(), pay().refused(OperationResult::OpBadAuth)]);
    let effects =
        output(&ledger(SEQUENCE).tx(failed).tx(tx("bob").ops([pay(), pay()])).build(), TableId::EFFECTS, Form::Files);
    let second = OPERATION + (1 << 12);
    assert_eq!(effects.keys(), [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(op, index)| format!("{}-{index}", second + op)));
    assert_eq!(effects.attempts, 2);
}

#[test]
fn an_amount_beyond_64_bits_is_exact() {
    let burn = Token::asset(&usd()).burn("bob", 18_446_947_143_889_701_584_i128);
    let rows = files(&with_op(op::invoke(contract("c"), "f", []).event(burn)), TableId::EFFECTS);
    assert_eq!(rows[0]["details"]["amount"], "1844694714388.9701584");
}

#[test]
fn a_pool_whose_issuers_sort_the_other_way_as_text_is_trusted_like_any_other() {
    let [a, b] = [0, 0x3f].map(|byte| AccountId(PublicKey::PublicKeyTypeEd25519(Uint256([byte; 32]))));
    assert!(a < b && address(&a) > address(&b));

    let first = asset("USD", a);
    let second = asset("USD", b);
    let pool = pool_id(&first, &second);
    let meta = with_op(op::change_pool_trust(&first, &second, 1).creates(entry::pool_shares("alice", &pool)));
    for table in [TableId::EFFECTS, TableId::OPERATIONS] {
        assert_eq!(files(&meta, table)[0]["details"]["liquidity_pool_id"], xdr_hex(&pool));
    }
}
