use serde_json::json;
use stellar_xdr::{AccountId, OperationResult, PublicKey, Uint256};

use super::*;
use crate::sample::{Token, asset, atom, contract, entry, ledger, muxed, native, op, pool_id, tx, usd};

fn crossing_twice(operation: Op) -> LedgerCloseMeta {
    let atoms = [1, 2].map(|id| atom::offer("bob", id, (&usd(), 1), (&native(), 1)));
    with_op(operation.source(muxed("alice", 5)).crossing(atoms))
}

#[test]
fn only_files_have_the_false_offer_effects_and_the_other_rows_keep_their_ids() {
    let meta = crossing_twice(op::sell_offer(0, &native(), &usd(), 2, (1, 1)));
    let in_files = files(&meta, TableId::EFFECTS);
    assert_eq!(column(&in_files, "type"), json!([33, 33, 32, 32, 31, 31, 30, 30].repeat(2)));
    assert_eq!(column(&in_files[..4], "type_string"), json!(["trade", "trade", "offer_updated", "offer_updated"]));
    assert_eq!(in_files[7]["details"], in_files[1]["details"]);
    assert_eq!(in_files[1]["details"]["seller_muxed_id"], 5);

    let streamed = output(&meta, TableId::EFFECTS, Form::Stream);
    assert_eq!(streamed.keys(), [0, 1, 8, 9].map(|index| format!("{OPERATION}-{index}")));
    let streamed = streamed.rows();
    assert_eq!(column(&streamed, "index"), json!([0, 1, 8, 9]));
    assert_eq!((&streamed[2]["id"], &streamed[2]["details"]), (&in_files[8]["id"], &in_files[8]["details"]));
    assert_eq!(streamed[0]["transaction_hash"], files(&meta, TableId::TRANSACTIONS)[0]["transaction_hash"]);
}

#[test]
fn a_strict_send_has_no_offer_created() {
    let meta = crossing_twice(op::strict_send("carol", (&native(), 2), (&usd(), 2)));
    assert_eq!(
        column(&files(&meta, TableId::EFFECTS), "type"),
        json!([2, 3, 33, 33, 32, 32, 31, 31, 33, 33, 32, 32, 31, 31])
    );
    assert_eq!(column(&stream(&meta, TableId::EFFECTS), "index"), json!([0, 1, 2, 3, 8, 9]));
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
