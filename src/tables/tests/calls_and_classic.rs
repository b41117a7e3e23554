//! What contract calls do to accounts, trustlines and muxed receivers.

use serde_json::json;
use stellar_xdr::{ContractEvent, ContractExecutable, CreateContractArgs, HostFunction, ScVal};

use super::*;
use crate::sample::{Token, contract, digest, entry, event, muxed, muxed_contract, native, op, usd, val};

pub(super) fn to_id(event: ContractEvent, id: u64) -> ContractEvent {
    event::with_muxed_id(event, ScVal::U64(id))
}

#[track_caller]
fn assert_same_in_files(meta: &LedgerCloseMeta, table: TableId, name: &str) {
    assert_eq!(column(&files(meta, table), name), column(&stream(meta, table), name));
}

/// A call that sends 20 stroops to an account that it creates, and gives `carol` a trustline.
pub(super) fn creating() -> Op {
    let call = emitting([Token::asset(&native()).transfer("alice", "bob", 20)]);
    call.creates(entry::trustline("carol", &usd()).limit(70)).creates(entry::account("bob").balance(20))
}

#[test]
fn an_account_or_a_trustline_that_a_call_creates_has_effects_after_the_others() {
    let meta = with_op(creating());
    assert_rows(
        &stream(&meta, TableId::EFFECTS),
        json!([
            { "index": 0, "type_string": "account_debited" },
            { "index": 1, "type_string": "account_credited" },
            {
                "index": 2, "type_string": "account_created", "address": address("bob"),
                "details": { "starting_balance": "0.0000020" },
            },
            { "type_string": "signer_created", "details": { "public_key": address("bob"), "weight": 1 } },
            {
                "type_string": "trustline_created", "address": address("carol"),
                "details": {
                    "limit": "0.0000070", "asset_type": "credit_alphanum4", "asset_code": "USD",
                    "asset_issuer": address("anchor"),
                },
            },
        ]),
    );
    assert_eq!(column(&files(&meta, TableId::EFFECTS), "type"), json!([3, 2, 0, 10, 20]));
}

#[test]
fn what_a_constructor_moves_is_listed_for_both_ways_of_creating_a_contract() {
    let without_arguments = op::host_function(HostFunction::CreateContract(CreateContractArgs {
        executable: ContractExecutable::Wasm(digest("code")),
        ..Default::default()
    }));
    for creation in [op::create_contract("c", &digest("code"), []), without_arguments] {
        assert_lacks(
            &stream(&with_op(creation.clone()), TableId::OPERATIONS)[0]["details"],
            &["asset_balance_changes"],
        );

        let meta = with_op(creation.event(Token::asset(&usd()).transfer("alice", contract("c"), 40)));
        assert_rows(
            stream(&meta, TableId::OPERATIONS)[0]["details"]["asset_balance_changes"].as_array().unwrap(),
            json!([{ "type": "transfer", "to": address(contract("c")), "amount": "0.0000040" }]),
        );
        assert_same_in_files(&meta, TableId::OPERATIONS, "details");
    }
}

#[test]
fn an_asset_contracts_credit_keeps_its_muxed_id() {
    let dollars = Token::asset(&usd());
    let wallet = contract("wallet");
    let meta = with_op(emitting([
        to_id(dollars.transfer("alice", "bob", 1), 5),
        to_id(dollars.mint("bob", 1), u64::MAX),
        dollars.mint(muxed("bob", 6), 1),
        to_id(dollars.mint(&wallet, 1), 7),
        event::with_muxed_id(dollars.mint("bob", 1), val::string("text")),
    ]));

    let effects = stream(&meta, TableId::EFFECTS);
    let credit = |id| json!({ "type": 2, "address": address("bob"), "address_muxed": address(muxed("bob", id)) });
    let unmuxed = json!({ "address_muxed": null });
    assert_rows(&effects, json!([unmuxed, credit(5), credit(u64::MAX), credit(6), { "type": 96 }, unmuxed]));
    assert_rows(
        &[effects[4]["details"].clone()],
        json!([{ "contract": address(&wallet), "contract_muxed": address(muxed_contract(&wallet, 7)) }]),
    );
    let changes = stream(&meta, TableId::OPERATIONS)[0]["details"]["asset_balance_changes"].as_array().unwrap().clone();
    assert_eq!(column(&changes, "destination_muxed_id"), json!(["5", u64::MAX.to_string(), "6", "7", null]));
    assert_eq!(changes[2]["to"], address("bob"));

    assert_same_in_files(&meta, TableId::EFFECTS, "address_muxed");
    assert_same_in_files(&meta, TableId::EFFECTS, "details");
    assert_same_in_files(&meta, TableId::OPERATIONS, "details");
}

#[test]
fn a_muxed_address_in_a_topic_is_split_into_its_account_and_its_id() {
    let token = Token::custom(&contract("c"));
    let wallet = contract("wallet");
    let meta = with_op(emitting([
        token.transfer("alice", muxed("bob", 77), 1),
        to_id(token.transfer("alice", "bob", 1), 77),
        token.mint(muxed_contract(&wallet, 3), 1),
        token.burn(muxed("bob", 4), 1),
        event::with_muxed_id(token.mint(muxed("bob", 77), 1), val::string("text")),
    ]));

    let to_bob = json!({ "to": address("bob"), "to_muxed": address(muxed("bob", 77)), "to_muxed_id": "77" });
    let rows = stream(&meta, TableId::TOKEN_TRANSFER);
    assert_rows(
        &rows[1..],
        json!([
            to_bob,
            to_bob,
            { "to": address(&wallet), "to_muxed": null, "to_muxed_id": "3" },
            { "from": address("bob"), "from_muxed_id": "4", "to_muxed_id": null },
            to_bob,
        ]),
    );
    assert_eq!(rows[5]["to_memo"], "text");
    assert_rows(&files(&meta, TableId::TOKEN_TRANSFER)[1..2], json!([to_bob]));
}

#[test]
fn ids_that_look_alike_differ_in_their_kind_or_their_bytes() {
    let ids = [val::bytes("abc"), val::string("YWJj"), val::string(b"\xfe"), val::string(b"\xff"), ScVal::U64(1)];
    let events = ids.map(|id| event::with_muxed_id(Token::custom(&contract("c")).mint("bob", 1), id));
    assert_rows(
        &stream(&with_op(emitting(events)), TableId::TOKEN_TRANSFER)[1..],
        json!([
            { "to_memo": "YWJj", "to_memo_type": "MemoTypeMemoHash", "to_memo_bytes": base64("abc") },
            { "to_memo": "YWJj", "to_memo_type": "MemoTypeMemoText", "to_memo_bytes": base64("YWJj") },
            { "to_memo": "\u{fffd}", "to_memo_bytes": base64(b"\xfe") },
            { "to_memo": "\u{fffd}", "to_memo_bytes": base64(b"\xff") },
            { "to_memo": null, "to_memo_type": null, "to_memo_bytes": null },
        ]),
    );
}
