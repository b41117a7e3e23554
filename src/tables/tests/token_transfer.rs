use serde_json::json;
use stellar_xdr::{ContractEvent, LedgerUpgrade, Memo, OperationResult, ScVal, TransactionEventStage};

use super::upgrades::refunded_call;
use super::*;
use crate::sample::{Token, asset_contract, contract, digest, entry, event, ledger, muxed, native, op, tx, usd, val};

fn call_emitting(events: impl IntoIterator<Item = ContractEvent>) -> Tx {
    tx("alice").op(emitting(events)).payer_balance(1_000)
}

fn without_fees(mut rows: Vec<Value>) -> Vec<Value> {
    rows.retain(|row| row["event_topic"] != "fee");
    rows
}

#[test]
fn a_payment_and_its_fee_are_read_from_unified_events() {
    let payment = op::payment("bob", &usd(), 100).event(Token::asset(&usd()).transfer("alice", "bob", 100));
    let meta = with_tx(tx("alice").op(payment).fee_bump(muxed("relayer", 1), 1 << 40).charged(1 << 33));
    assert_rows(
        &files(&meta, TableId::TOKEN_TRANSFER),
        json!([
            {
                "event_topic": "fee", "operation_id": null, "from": address("relayer"), "to": null, "asset": "native",
                "asset_type": "native", "asset_code": null, "amount_raw": "8589934592", "amount": 858.9934592,
                "contract_id": address(asset_contract(&native())),
            },
            {
                "event_topic": "transfer", "transaction_id": TRANSACTION, "operation_id": OPERATION,
                "from": address("alice"), "to": address("bob"), "amount_raw": "100", "amount": 0.00001,
                "asset": format!("credit_alphanum4:USD:{}", address("anchor")), "asset_type": "credit_alphanum4",
                "asset_code": "USD", "asset_issuer": address("anchor"), "to_muxed": null, "to_muxed_id": null,
            },
        ]),
    );
    assert_rows(
        &stream(&meta, TableId::TOKEN_TRANSFER),
        json!([
            { "operation_type": null, "movement": "fee", "memo_type": "MemoTypeMemoNone", "memo": null },
            { "operation_type": "payment", "movement": "payment", "amount": 0.00001 },
        ]),
    );
}

#[test]
fn fees_come_first_and_refunds_when_the_protocol_paid_them() {
    let call = |source| refunded_call(muxed(source, 1));
    let free = || tx("carol").op(op::bump_sequence(1)).charged(0);
    let failed = || tx("dave").op(op::payment("bob", &native(), 1).refused(OperationResult::OpBadAuth));
    let early =
        ([(0, 0), (1, 0), (3, 0), (0, 1), (0, 2), (1, 1), (1, 2)], ["600", "600", "100", "1", "-20", "1", "-20"]);
    let late =
        ([(0, 0), (1, 0), (3, 0), (0, 1), (1, 1), (0, 2), (1, 2)], ["600", "600", "100", "1", "1", "-20", "-20"]);
    for (protocol, (keys, amounts)) in [(22, early), (23, late)] {
        for prepare in [|tx: Tx| tx.meta_version(4), Tx::without_unified_events] {
            let txs = [call("alice"), call("bob"), free(), failed()].map(prepare);
            let rows =
                output(&ledger(SEQUENCE).protocol(protocol).txs(txs).build(), TableId::TOKEN_TRANSFER, Form::Stream);
            assert_eq!(rows.keys(), keys.map(|(place, number)| format!("{}-{number}", TRANSACTION + (place << 12))));
            assert_eq!(rows.attempts, 1);
            assert_eq!(column(&rows.rows(), "amount_raw"), json!(amounts));
        }
    }
}

#[test]
fn only_a_number_fills_the_muxed_columns() {
    let token = Token::asset(&usd());
    let hash = digest("invoice").0;
    let to_bob = [ScVal::U64(5), val::string(b"\xffhi"), val::bytes(hash), ScVal::Void, ScVal::U32(5)];
    let events = to_bob.map(|id| event::with_muxed_id(token.transfer("alice", "bob", 1), id));
    let to_contract = event::with_muxed_id(token.mint(contract("c"), 1), ScVal::U64(6));
    assert_rows(
        &without_fees(stream(
            &with_tx(call_emitting(events.into_iter().chain([to_contract]))),
            TableId::TOKEN_TRANSFER,
        )),
        json!([
            { "to_muxed": address(muxed("bob", 5)), "to_muxed_id": "5", "to_memo": null },
            { "to_muxed": null, "to_muxed_id": null, "to_memo": "\u{fffd}hi" },
            { "to_muxed": null, "to_muxed_id": null, "to_memo": base64(hash) },
            { "to_muxed": null, "to_muxed_id": null, "to_memo": null, "amount_raw": "1" },
            { "to_muxed": null, "to_muxed_id": "6", "to": address(contract("c")) },
        ]),
    );
}

#[test]
fn a_deposit_can_be_credited_from_its_row_alone() {
    let deposit = || tx("alice").op(op::payment("bob", &native(), 1)).without_unified_events();
    let txs = [deposit().memo_text(b"\xffhi"), deposit().memo(Memo::Id(9))];
    assert_rows(
        &without_fees(stream(&ledger(SEQUENCE).txs(txs).build(), TableId::TOKEN_TRANSFER)),
        json!([
            {
                "memo_type": "MemoTypeMemoText", "memo": "\u{fffd}hi", "memo_bytes": base64(b"\xffhi"),
                "to_memo": "\u{fffd}hi", "to_muxed": null,
            },
            { "memo": "9", "memo_bytes": null, "to_memo": null, "to_muxed": address(muxed("bob", 9)) },
        ]),
    );
}

#[test]
fn amounts_use_all_128_bits_and_the_stream_has_units_only_where_it_is_sure() {
    let dollars = Token::asset(&usd());
    let custom = Token::custom(&contract("c"));
    let events =
        [dollars.burn("bob", 18_446_947_143_889_701_584_i128), dollars.mint("bob", i128::MIN), custom.mint("bob", 5)];
    let meta = with_tx(call_emitting(events));
    assert_rows(
        &without_fees(files(&meta, TableId::TOKEN_TRANSFER)),
        json!([
            { "amount_raw": "18446947143889701584", "amount": parse(b"1844694714388.9701584") },
            { "amount_raw": i128::MIN.to_string(), "amount": parse(b"-17014118346046923173168730371588.4105728") },
            { "amount": null, "asset": "", "asset_type": "", "asset_code": null },
        ]),
    );
    let streamed = without_fees(stream(&meta, TableId::TOKEN_TRANSFER));
    assert_eq!(column(&streamed, "amount"), json!([parse(b"1844694714388.9701584"), null, null]));
    assert_rows(&streamed[2..], json!([{ "asset": null, "asset_type": null }]));
}

#[test]
fn any_contract_can_move_its_own_token_but_none_can_pass_for_an_asset() {
    let id = contract("c");
    let parties = || ["admin".to_address(), "bob".to_address()];
    let custom = Token::custom(&id);
    let wallet = sample::muxed_contract(&contract("wallet"), 3);
    let events = [
        custom.event("mint", parties(), val::amount(1)),
        custom.event("clawback", parties(), val::amount(2)),
        custom.transfer("alice", &wallet, -3),
        ContractEvent { contract_id: Some(id.clone()), ..Token::asset(&usd()).mint("bob", 4) },
        custom.event("approve", parties(), val::amount(5)),
        custom.event("transfer", ["bob".to_address()], val::amount(6)),
        custom.event("burn", ["bob".to_address()], ScVal::U64(7)),
        event::system(&id, [val::symbol("burn"), val::address("bob")], val::amount(8)),
    ];
    assert_rows(
        &without_fees(files(&with_tx(call_emitting(events)), TableId::TOKEN_TRANSFER)),
        json!([
            { "event_topic": "mint", "from": null, "to": address("bob") },
            { "event_topic": "clawback", "from": address("bob"), "to": null },
            { "event_topic": "transfer", "to": address(contract("wallet")), "to_muxed_id": "3", "amount_raw": "-3" },
            { "event_topic": "mint", "asset": "", "contract_id": address(&id) },
        ]),
    );
}

#[test]
fn an_asset_contracts_older_events_are_read_as_cap_67_has_them() {
    let token = Token::asset(&usd());
    let parties = || ["anchor".to_address(), "bob".to_address()];
    let events = [
        token.transfer("anchor", "bob", 1),
        token.transfer("bob", "anchor", 2),
        token.event("mint", parties(), val::amount(3)),
        token.event("clawback", parties(), val::amount(4)),
        Token::custom(&contract("c")).transfer("anchor", "bob", 5),
    ];
    // The header of the ledger that upgrades already shows the new protocol.
    let upgrading = ledger(SEQUENCE).protocol(23).upgrade(LedgerUpgrade::Version(23), []);
    for builder in [ledger(SEQUENCE).protocol(22), upgrading] {
        let meta = builder.tx(call_emitting(events.clone()).memo(Memo::Id(1)).meta_version(3)).build();
        assert_rows(
            &without_fees(files(&meta, TableId::TOKEN_TRANSFER)),
            json!([
                { "event_topic": "mint", "from": null, "to": address("bob"), "to_muxed_id": null },
                { "event_topic": "burn", "from": address("bob"), "to": null },
                { "event_topic": "mint", "to": address("bob"), "asset_code": "USD" },
                { "event_topic": "clawback", "from": address("bob"), "asset_code": "USD" },
                { "event_topic": "transfer", "from": address("anchor") },
            ]),
        );
    }
}

#[test]
fn lumens_that_early_bugs_made_or_destroyed_are_minted_and_burnt() {
    let bob = |balance| entry::account("bob").balance(balance);
    let lumens = Token::asset(&native());
    let moved = || lumens.transfer("alice", "bob", 5);
    let making = op::account_merge("bob", 5).updates(bob(0), bob(5)).events([lumens.mint("alice", 5), moved()]);
    let losing = op::strict_receive("bob", (&native(), 5), (&native(), 5)).updates(bob(5), bob(3));
    let losing = losing.events([moved(), lumens.burn("alice", 2)]);
    let inflating = op::inflation([("bob", 4)]).updates(bob(3), bob(7)).event(lumens.mint("bob", 4));
    let rows = |protocol, version| {
        let transaction = tx("alice").ops([making.clone(), losing.clone(), inflating.clone()]).meta_version(version);
        without_fees(stream(&ledger(SEQUENCE).protocol(protocol).tx(transaction).build(), TableId::TOKEN_TRANSFER))
    };
    assert_rows(
        &rows(7, 2),
        json!([
            { "event_topic": "mint", "to": address("alice"), "amount_raw": "5", "movement": "reconciliation" },
            { "event_topic": "transfer", "movement": "merge" },
            { "event_topic": "transfer", "movement": "payment" },
            { "event_topic": "burn", "from": address("alice"), "amount_raw": "2", "movement": "reconciliation" },
            { "event_topic": "mint", "to": address("bob"), "movement": "inflation" },
        ]),
    );
    assert_eq!(rows(7, 4), rows(7, 2));
    assert_eq!(column(&rows(8, 2), "movement"), json!(["merge", "payment", "inflation"]));
}

#[test]
fn a_fee_event_that_stellar_core_would_not_emit_is_an_error() {
    let lumens = asset_contract(&native());
    for (event, complaint) in [
        (Token::asset(&usd()).fee("alice", 1), "not in lumens"),
        (event::contract(&lumens, [val::symbol("fee")], val::amount(1)), "without a payer"),
    ] {
        let error =
            failure(&with_tx(call_emitting([]).event(TransactionEventStage::AfterTx, event)), TableId::TOKEN_TRANSFER);
        assert!(error.starts_with("transaction ") && error.contains(complaint), "{error}");
    }
}
