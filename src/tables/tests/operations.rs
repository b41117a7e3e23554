use serde_json::json;
use stellar_xdr::{OperationResultTr as Outcome, *};

use super::*;
use crate::sample::{Token, contract, entry, ledger, muxed, muxed_contract, native, op, pool_id, tx, usd, val};

fn details(meta: &LedgerCloseMeta) -> Vec<serde_json::Value> {
    files(meta, TableId::OPERATIONS).iter().map(|row| row["details"].clone()).collect()
}

#[test]
fn a_failed_transaction_lists_all_its_operations_with_their_codes() {
    let pay = || op::payment("bob", &native(), 1);
    let passive = op::passive_offer(&native(), &usd(), 1, (1, 1));
    let operations = [
        pay(),
        pay().source("carol").fails(Outcome::Payment(PaymentResult::NoTrust)),
        passive.fails(Outcome::CreatePassiveSellOffer(ManageSellOfferResult::CrossSelf)),
        op::extend_ttl(1).fails(Outcome::ExtendFootprintTtl(ExtendFootprintTtlResult::Malformed)),
        pay().refused(OperationResult::OpBadAuth),
    ];
    let untried = tx("bob").op(pay()).rejected(TransactionResultCode::TxBadSeq);
    let meta = ledger(SEQUENCE).tx(tx(muxed("alice", 1)).ops(operations)).tx(untried).build();

    let rows = files(&meta, TableId::OPERATIONS);
    assert_rows(
        &rows,
        json!([
            {
                "id": OPERATION, "transaction_id": TRANSACTION, "type": 1, "type_string": "payment",
                "source_account": address("alice"), "source_account_muxed": address(muxed("alice", 1)),
                "operation_result_code": "OperationResultCodeOpInner",
                "operation_trace_code": "PaymentResultCodePaymentSuccess", "details_json": rows[0]["details"],
            },
            { "source_account": address("carol"), "operation_trace_code": "PaymentResultCodePaymentNoTrust" },
            {
                "type_string": "create_passive_sell_offer",
                "operation_trace_code": "ManageSellOfferResultCodeManageSellOfferCrossSelf",
            },
            {
                "type_string": "extend_footprint_ttl",
                "operation_trace_code": "ExtendFootprintTtlResultCodeExtendFootprintTtlMalformed",
            },
            { "operation_result_code": "OperationResultCodeOpBadAuth", "operation_trace_code": "" },
            { "id": OPERATION + (1 << 12), "operation_result_code": "", "operation_trace_code": "" },
        ]),
    );
    assert_lacks(&rows[1], &["source_account_muxed", "successful"]);

    let streamed = output(&meta, TableId::OPERATIONS, Form::Stream);
    assert_eq!((streamed.attempts, streamed.keys()[0]), (6, &*OPERATION.to_string()));
    let streamed = streamed.rows();
    let hash = &files(&meta, TableId::TRANSACTIONS)[1]["transaction_hash"];
    let last =
        json!([{ "successful": false, "transaction_hash": hash, "operation_result_code": null, "contract_id": null }]);
    assert_rows(&streamed[5..], last);
    assert_lacks(&streamed[0], &["details_json"]);
}

#[test]
fn failed_operations_show_no_outcome() {
    let xlm = &native();
    let usd = &usd();
    let pool = &pool_id(xlm, usd);
    let operations = [
        op::strict_receive("bob", (xlm, 5), (usd, 1)),
        op::strict_send("bob", (xlm, 5), (usd, 1)),
        op::pool_deposit(pool, 1, 1),
        op::pool_withdraw(pool, 1, 1, 1),
        op::sell_offer(0, xlm, usd, 1, (1, 0)).refused(OperationResult::OpNoAccount),
    ];
    let details = details(&with_tx(tx("alice").ops(operations)));
    assert_rows(
        &details,
        json!([
            { "source_amount": "0.0000000" },
            { "amount": "0.0000000" },
            { "reserve_a_deposit_amount": 0, "shares_received": 0 },
            { "reserve_b_withdraw_amount": 0 },
            { "price": null },
        ]),
    );
    for failed in &details[2..4] {
        assert_lacks(
            failed,
            &["reserve_a_asset_type", "reserve_a_asset_id", "reserve_b_asset_type", "reserve_b_asset_id"],
        );
    }
}

#[test]
fn the_end_of_a_sponsorship_names_whoever_began_it_last() {
    let sandwich = || {
        tx("alice").ops([
            op::begin_sponsoring("bob"),
            op::begin_sponsoring("bob").source(muxed("carol", 2)),
            op::begin_sponsoring("dave"),
            op::end_sponsoring().source(muxed("bob", 1)),
            op::begin_sponsoring("bob").source("erin"),
        ])
    };
    let sponsor = json!({
        "begin_sponsor": address("carol"), "begin_sponsor_muxed": address(muxed("carol", 2)),
        "begin_sponsor_muxed_id": 2,
    });
    assert_eq!(details(&with_tx(sandwich()))[3], sponsor);
    assert_eq!(details(&with_tx(sandwich().rejected(TransactionResultCode::TxBadSponsorship)))[3], json!({}));
}

#[test]
fn the_sponsor_is_that_of_the_first_new_entry_by_key_whatever_the_order_of_the_meta() {
    let entries = [entry::data("bob", "bb", "").sponsor("carol"), entry::data("bob", "c", "").sponsor("dave")];
    let operation = entries.iter().fold(op::inflation::<&str>([]), Op::creates);
    assert_eq!(details(&with_op(operation)), [json!({ "sponsor": address("dave") })]);
}

#[test]
fn a_call_names_its_contract_and_function_in_the_stream() {
    let wallet = muxed_contract(&contract("wallet"), 7);
    let meta = with_op(op::invoke(contract("c"), "swap", [val::address(&wallet)]));
    assert_rows(
        &stream(&meta, TableId::OPERATIONS),
        json!([{ "contract_id": address(contract("c")), "function_name": "swap" }]),
    );
    assert_eq!(details(&meta)[0]["parameters_decoded"][2]["value"], address(&wallet));
    assert!(address(&wallet).starts_with('W'));
}

#[test]
fn balance_changes_come_from_an_asset_contracts_own_events_in_either_shape() {
    let token = Token::asset(&usd());
    let with_admin = token.event("mint", ["anchor".to_address(), "bob".to_address()], val::amount(1));
    let impostor = ContractEvent { contract_id: Some(contract("c")), ..token.mint("bob", 2) };
    let call = op::invoke(contract("c"), "f", []).events([with_admin, impostor]);
    let meta = ledger(SEQUENCE).protocol(21).tx(tx("alice").op(call).diagnostics([token.burn("bob", 3)])).build();

    let changes = details(&meta)[0]["asset_balance_changes"].as_array().unwrap().clone();
    assert_rows(&changes, json!([{ "type": "mint", "to": address("bob"), "amount": "0.0000001" }]));
    assert_rows(
        &files(&meta, TableId::EFFECTS),
        json!([{ "type_string": "account_credited", "address": address("bob") }]),
    );
}

#[test]
fn every_version_of_the_meta_gives_the_same_rows() {
    let create = op::create_account("bob", 1).creates(entry::account("bob").sponsor("carol"));
    let transaction = tx("alice").op(create).without_unified_events();
    for table in [TableId::OPERATIONS, TableId::EFFECTS, TableId::TOKEN_TRANSFER, TableId::ACCOUNTS] {
        let rows =
            |version| files(&ledger(SEQUENCE).protocol(9).tx(transaction.clone().meta_version(version)).build(), table);
        assert!(!rows(4).is_empty());
        (0..4).for_each(|version| assert_eq!(rows(version), rows(4), "{table} of version {version}"));
    }
}

#[test]
fn a_meta_that_lacks_a_change_is_an_error_that_names_the_operation() {
    let pool = pool_id(&native(), &usd());
    let operations = [op::bump_sequence(1), op::pool_deposit(&pool, 1, 1)];
    let meta = with_tx(tx("alice").ops(operations).without_unified_events());
    let hash = files(&meta, TableId::TRANSACTIONS)[0]["transaction_hash"].as_str().unwrap().to_owned();
    for table in [TableId::OPERATIONS, TableId::EFFECTS, TableId::TOKEN_TRANSFER] {
        let error = failure(&meta, table);
        assert!(["operation 2", &hash, &address(&pool)].iter().all(|part| error.contains(part)), "{error}");
    }
}
