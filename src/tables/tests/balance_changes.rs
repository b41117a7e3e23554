use serde_json::json;
use stellar_xdr::{ContractDataEntry, LedgerEntryChange, Memo};

use super::*;
use crate::sample::entry::Entry;
use crate::sample::{
    Token, asset_contract, atom, change, contract, entry, eur, event, ledger, muxed, native, op, tx, usd, val,
};
use crate::watch::Watchlist;

const TABLE: TableId = TableId::BALANCE_CHANGES;

/// The rows of a transaction's operations. Those of classic ones are derived.
fn rows_of(transaction: Tx) -> Vec<Value> {
    let mut rows = stream(&with_tx(transaction.without_unified_events()), TABLE);
    rows.retain(|row| row["kind"] != "fee");
    rows
}

fn rows(operation: Op) -> Vec<Value> {
    rows_of(tx("alice").op(operation))
}

fn dollars(holder: &str, before: i64, after: i64) -> Vec<LedgerEntryChange> {
    let line = entry::trustline(holder, &usd());
    change::updated(line.clone().balance(before), line.balance(after))
}

fn coin() -> Token {
    Token::custom(&contract("coin"))
}

fn coins(holder: &str, amount: i128) -> Entry<ContractDataEntry> {
    entry::contract_data(&contract("coin"), val::balance_key(holder), val::amount(amount))
}

fn line(holder: impl Holder, kind: &str, amount: i128, balance: Option<i128>) -> Value {
    let balance = balance.map(|balance| balance.to_string());
    json!({ "holder": address(holder), "kind": kind, "amount_raw": amount.to_string(), "balance_raw": balance })
}

#[test]
fn a_payment_is_a_withdrawal_and_a_deposit_that_names_the_customer() {
    let payment = op::payment(muxed("bob", 7), &usd(), 25_000_000)
        .changes(dollars("bob", 0, 25_000_000))
        .changes(dollars("alice", 30_000_000, 5_000_000));
    assert_rows(
        &rows_of(tx(muxed("alice", 3)).memo_text("rent").op(payment)),
        json!([
            {
                "holder": address("alice"), "holder_type": "account", "contract_id": address(asset_contract(&usd())),
                "token": format!("USD:{}", address("anchor")), "amount_raw": "-25000000", "amount": -2.5,
                "balance_raw": "5000000", "balance": 0.5, "kind": "withdrawal", "counterparty": address("bob"),
                "muxed_id": "3", "transaction_id": TRANSACTION, "operation_id": OPERATION,
            },
            {
                "holder": address("bob"), "amount": 2.5, "balance": 2.5, "kind": "deposit",
                "counterparty": address("alice"), "muxed_id": "7", "memo_type": "MemoTypeMemoText", "memo": "rent",
            },
        ]),
    );
}

#[test]
fn an_issuer_holds_none_of_its_own_asset() {
    let by_anchor = |to| rows_of(tx("anchor").memo(Memo::Id(9)).op(op::payment(to, &usd(), 5)));
    assert_rows(
        &by_anchor("bob"),
        json!([{ "holder": address("bob"), "kind": "deposit", "counterparty": null, "muxed_id": "9" }]),
    );
    assert!(by_anchor("anchor").is_empty());
    assert_rows(&rows(op::payment("anchor", &usd(), 5)), json!([line("alice", "withdrawal", -5, None)]));
}

#[test]
fn a_swap_by_a_path_payment_is_no_deposit_and_what_it_passes_through_has_no_balance() {
    let swap = op::strict_send("alice", (&usd(), 10), (&eur(), 8))
        .crossing([atom::pool((&native(), 40), (&usd(), 10)), atom::offer("bob", 1, (&eur(), 8), (&native(), 40))])
        .changes(dollars("alice", 10, 0))
        .updates(entry::trustline("alice", &eur()), entry::trustline("alice", &eur()).balance(8));
    let mut rows = rows(swap);
    rows.retain(|row| row["holder"] == address("alice"));
    let alice = |kind, amount, balance| line("alice", kind, amount, balance);
    assert_rows(
        &rows,
        json!([
            alice("trade", -10, Some(0)),
            alice("trade", 40, None),
            alice("trade", -40, None),
            alice("trade", 8, Some(8)),
            alice("self", -8, Some(0)),
            alice("self", 8, Some(8)),
        ]),
    );
}

#[test]
fn a_call_that_takes_from_a_holder_and_gives_to_it_is_its_trade() {
    let usd = Token::asset(&usd());
    let call = emitting([
        usd.transfer("alice", contract("pool"), 10),
        coin().transfer(contract("pool"), "alice", 4),
        usd.transfer("bob", "carol", 0),
        event::with_muxed_id(coin().transfer(contract("pool"), "bob", 1), val::string("tip")),
        usd.clawback("dave", 2),
    ]);
    let rows = rows(call);
    let kinds = ["trade", "trade", "trade", "trade", "trade", "deposit", "trade", "deposit", "clawback"];
    assert_eq!(column(&rows, "kind"), json!(kinds));
    assert_rows(
        &rows[7..8],
        json!([{ "holder": address("bob"), "token": null, "amount": null, "memo_type": "MemoTypeMemoText", "memo": "tip" }]),
    );
}

#[test]
fn a_fee_is_taken_from_its_payer_first_and_refunded_when_the_protocol_does() {
    let call =
        |source| tx(source).op(emitting([coin().mint(source, 1)])).fee_bump("relayer", 9_000).charged(900).refund(200);
    for (protocol, expected) in
        [(22, json!(["-900", "-900", "1", "200", "1", "200"])), (23, json!(["-900", "-900", "1", "1", "200", "200"]))]
    {
        let calls = ["alice", "bob"].map(|source| call(source).payer_balance(1_000));
        let rows = stream(&ledger(SEQUENCE).protocol(protocol).txs(calls).build(), TABLE);
        assert_eq!(column(&rows, "amount_raw"), expected);
        let fees = [line("relayer", "fee", -900, Some(100)), line("relayer", "fee", 200, Some(300))];
        assert_rows(&[rows[0].clone(), rows[5].clone()], json!(fees));
    }
}

#[test]
fn what_no_event_explains_is_an_adjustment() {
    let call = emitting([coin().transfer("alice", "bob", 200)])
        .creates(coins("alice", 300))
        .updates(coins("bob", 10), coins("bob", 160));
    assert_rows(
        &rows(call),
        json!([
            line("alice", "adjustment", 500, Some(500)),
            line("alice", "withdrawal", -200, Some(300)),
            line("bob", "deposit", 200, Some(210)),
            line("bob", "adjustment", -50, Some(160)),
        ]),
    );
    assert_rows(&rows(emitting([]).removes(coins("bob", 7))), json!([line("bob", "adjustment", -7, Some(0))]));

    let upgrade = output(&changing([dollars("bob", 1, 3)]), TABLE, Form::Stream);
    assert_eq!(upgrade.keys(), [format!("{}-0", 7u64 << 32)]);
    assert_rows(&upgrade.rows(), json!([{ "kind": "adjustment", "balance_raw": "3", "transaction_id": null }]));
}

#[test]
fn the_repair_of_a_restored_balance_is_an_adjustment_from_the_value_that_left() {
    let (lumens, vault) = (Token::asset(&native()), contract("vault"));
    let held = |amount: i128| entry::asset_balance(&asset_contract(&native()), &vault, amount);
    assert!(rows(op::restore_footprint().restores(held(10))).is_empty());
    assert_rows(
        &rows(op::restore_footprint().restores(held(10)).event(lumens.mint(&vault, 9))),
        json!([line(&vault, "adjustment", 9, Some(10))]),
    );

    let spending =
        |events: &[_]| rows(emitting(events.to_vec()).changes(change::restored_and_updated(held(10), held(6))));
    assert_rows(&spending(&[lumens.burn(&vault, 4)]), json!([line(&vault, "withdrawal", -4, Some(6))]));
    assert_rows(
        &spending(&[lumens.mint(&vault, 9), lumens.burn(&vault, 4)]),
        json!([line(&vault, "adjustment", 9, Some(10)), line(&vault, "withdrawal", -4, Some(6))]),
    );
}

#[test]
fn no_amount_that_a_token_reports_overflows() {
    let call = emitting([coin().mint("bob", i128::MAX), coin().burn("bob", i128::MIN)]).creates(coins("bob", 1));
    let sum = (u128::MAX).to_string();
    assert_rows(
        &rows(call),
        json!([
            line("bob", "deposit", i128::MAX, Some(i128::MAX)),
            { "kind": "deposit", "amount_raw": i128::MIN.unsigned_abs().to_string(), "balance_raw": sum },
            { "kind": "adjustment", "amount_raw": format!("-{}", u128::MAX - 1), "balance_raw": "1" },
        ]),
    );
}

#[test]
fn a_watchlist_keeps_the_rows_of_its_holders_and_tokens_under_the_same_keys() {
    let meta = with_tx(tx("alice").without_unified_events().op(op::payment("bob", &usd(), 5)));
    let keys = |subject: String| {
        let list = Watchlist::new(&Network::new(sample::PASSPHRASE), [subject.parse().unwrap()]);
        let mut output = Output { form: Form::Stream, records: Vec::new(), evictions: Vec::new(), attempts: 0 };
        view(&meta, |ledger| TABLE.extract(ledger, &Filter::new(Some(&list)), &mut output)).unwrap();
        output.keys().join(" ").replace(&TRANSACTION.to_string(), "")
    };
    assert_eq!(keys(address("bob")), "-2");
    assert_eq!(keys(address(asset_contract(&usd()))), "-1 -2");
    assert_eq!(keys("native".to_owned()), "-0");
}
