//! `balances` and `tokens`.

use serde_json::json;
use stellar_xdr::{ClaimPredicate, ContractDataEntry, ContractExecutable, LedgerEntry, ScVal};

use super::undo::undone;
use super::*;
use crate::sample::entry::Entry;
use crate::sample::{asset_contract, balance_id, change, contract, digest, entry, ledger, native, pool_id, usd, val};

fn created(table: TableId, entry: impl Into<LedgerEntry>) -> Vec<Value> {
    stream(&changing([change::created(entry)]), table)
}

fn usd_name() -> String {
    crate::ledger::Asset::from(&usd()).to_text()
}

fn custom_balance(amount: i128) -> Entry<ContractDataEntry> {
    entry::contract_data(&contract("coin"), val::balance_key("alice"), val::amount(amount))
}

fn instance(storage: impl IntoIterator<Item = (ScVal, ScVal)>) -> Entry<ContractDataEntry> {
    entry::contract_instance(&contract("coin"), ContractExecutable::Wasm(digest("wasm")), storage)
}

fn metadata(name: &str) -> (ScVal, ScVal) {
    let fields = [("decimal", ScVal::U32(18)), ("name", val::string(name)), ("symbol", val::string("USD"))];
    (val::symbol("METADATA"), val::record(fields))
}

#[test]
fn every_kind_of_holder_has_a_row_under_the_tokens_contract() {
    let lumens = address(asset_contract(&native()));
    let dollars = address(asset_contract(&usd()));
    let account = changing([change::created(entry::account("alice").balance(15_000_000).liabilities(0, 10_000_000))]);
    assert_eq!(output(&account, TableId::BALANCES, Form::Stream).keys(), [format!("{lumens}:{}", address("alice"))]);
    assert_rows(
        &stream(&account, TableId::BALANCES),
        json!([{
            "contract_id": lumens, "holder": address("alice"), "holder_type": "account", "token": "native",
            "amount_raw": "15000000", "amount": 1.5, "authorized": null, "buying_liabilities": 0, "selling_liabilities": 1,
        }]),
    );
    assert_rows(
        &created(TableId::BALANCES, entry::trustline("alice", &usd()).balance(3).flags(2)),
        json!([{ "contract_id": dollars, "token": usd_name(), "amount_raw": "3", "authorized": false }]),
    );
    assert_rows(
        &created(TableId::BALANCES, entry::pool(&native(), &usd()).reserves(4, 5)),
        json!([
            { "contract_id": lumens, "holder_type": "liquidity_pool", "amount_raw": "4", "buying_liabilities": null },
            { "contract_id": dollars, "holder_type": "liquidity_pool", "amount_raw": "5" },
        ]),
    );
    let claimants = [entry::claimant("bob", ClaimPredicate::Unconditional)];
    assert_rows(
        &created(TableId::BALANCES, entry::claimable_balance(&balance_id("gift"), &usd(), 6, claimants)),
        json!([{ "contract_id": dollars, "holder_type": "claimable_balance", "amount_raw": "6" }]),
    );
    assert!(created(TableId::BALANCES, entry::pool_shares("alice", &pool_id(&native(), &usd())).balance(7)).is_empty());
}

#[test]
fn a_contracts_entry_names_no_asset_unless_its_address_proves_lumens() {
    let held = |asset| entry::asset_balance(&asset_contract(&asset), contract("vault"), 20_000_000);
    assert_rows(
        &created(TableId::BALANCES, held(native())),
        json!([{ "token": "native", "amount": 2, "holder_type": "contract", "authorized": true }]),
    );
    assert_rows(
        &created(TableId::BALANCES, held(usd())),
        json!([{ "token": null, "amount": null, "amount_raw": "20000000" }]),
    );
    assert_rows(
        &created(TableId::BALANCES, custom_balance(i128::MAX)),
        json!([{ "token": null, "amount_raw": i128::MAX.to_string(), "holder_type": "account", "authorized": null }]),
    );
}

#[test]
fn a_temporary_entry_is_no_balance_in_the_stream() {
    let meta = changing([change::created(entry::asset_balance(&contract("coin"), contract("vault"), 9).temporary())]);

    assert!(stream(&meta, TableId::BALANCES).is_empty());
    assert_rows(&stream(&meta, TableId::CONTRACT_DATA), json!([{ "balance": null, "balance_holder": null }]));
    assert_rows(&files(&meta, TableId::CONTRACT_DATA), json!([{ "balance": "9" }]));
}

#[test]
fn only_a_change_of_a_balances_own_values_gives_a_row() {
    let alice = || entry::account("alice");
    let rows = |changes| stream(&changing([changes]), TableId::BALANCES);
    assert!(
        rows(change::updated(alice(), alice().sequence(99).home_domain("example.org").liabilities(0, 0))).is_empty()
    );
    assert_rows(
        &rows(change::updated(alice(), alice().liabilities(10_000_000, 0))),
        json!([{ "buying_liabilities": 1 }]),
    );

    let pool = |b| entry::pool(&native(), &usd()).reserves(4, b);
    assert_rows(&rows(change::updated(pool(5), pool(6))), json!([{ "token": usd_name(), "amount_raw": "6" }]));
}

#[test]
fn a_balance_that_is_removed_or_becomes_something_else_ends_in_a_tombstone() {
    let other = custom_balance(0).value(ScVal::Void);
    for changes in [change::removed(custom_balance(5)), change::updated(custom_balance(5), other)] {
        let meta = changing([changes]);
        let written = output(&meta, TableId::BALANCES, Form::Stream);
        assert!(written.records[0].removal);
        assert_rows(&written.rows(), json!([{ "amount_raw": "5", "deleted": true }]));
        assert_rows(&undone(&meta, TableId::BALANCES).rows(), json!([{ "amount_raw": "5", "deleted": false }]));
    }
}

#[test]
fn archiving_and_restoring_change_nothing() {
    let token = instance([metadata("Coin")]);
    let evicting = ledger(SEQUENCE).evict(custom_balance(5).key()).evict(token.key()).build();
    let restoring = changing([change::restored(custom_balance(5)), change::restored(token)]);
    for table in [TableId::BALANCES, TableId::TOKENS] {
        for meta in [&evicting, &restoring] {
            for written in [output(meta, table, Form::Stream), undone(meta, table)] {
                assert!(written.records.is_empty() && written.evictions.is_empty(), "{written:?}");
            }
        }
    }
}

#[test]
fn an_undo_writes_back_the_value_that_was_restored() {
    let spent = changing([change::restored_and_updated(custom_balance(5), custom_balance(2))]);
    let emptied = changing([
        change::restored_and_updated(custom_balance(5), custom_balance(2)),
        change::removed(custom_balance(2)),
    ]);
    assert_rows(&stream(&spent, TableId::BALANCES), json!([{ "amount_raw": "2", "ledger_entry_change": 1 }]));
    assert_rows(&stream(&emptied, TableId::BALANCES), json!([{ "amount_raw": "5", "deleted": true }]));
    for meta in [spent, emptied] {
        assert_rows(&undone(&meta, TableId::BALANCES).rows(), json!([{ "amount_raw": "5", "deleted": false }]));
    }
}

#[test]
fn only_an_assets_own_contract_gets_its_token() {
    assert_rows(
        &created(TableId::TOKENS, entry::asset_instance(&asset_contract(&usd()), &usd())),
        json!([{ "token": usd_name(), "name": usd_name(), "symbol": "USD", "decimals": 7 }]),
    );
    assert_rows(
        &created(TableId::TOKENS, entry::asset_instance(&contract("impostor"), &usd())),
        json!([{ "token": null, "name": usd_name(), "symbol": "USD" }]),
    );
}

#[test]
fn a_custom_token_has_a_row_when_its_metadata_changes() {
    let supply = |amount| (val::symbol("SUPPLY"), val::amount(amount));
    let rows = |before, after| stream(&changing([change::updated(instance(before), instance(after))]), TableId::TOKENS);

    assert!(created(TableId::TOKENS, instance([supply(1)])).is_empty());
    assert!(rows(vec![metadata("Coin"), supply(1)], vec![metadata("Coin"), supply(2)]).is_empty());
    assert_rows(
        &rows(vec![supply(1)], vec![metadata("Co\0in")]),
        json!([{ "contract_id": address(contract("coin")), "token": null, "name": "Co\u{fffd}in", "decimals": 18 }]),
    );
    assert_rows(&rows(vec![metadata("Coin")], vec![]), json!([{ "name": "Coin", "deleted": true }]));

    let fields = [("decimals", ScVal::U32(6)), ("name", val::string("Other")), ("symbol", val::string("OTH"))];
    let under_a_variant = (val::vec([val::symbol("Meta")]), val::record(fields));
    assert_rows(&created(TableId::TOKENS, instance([under_a_variant])), json!([{ "symbol": "OTH", "decimals": 6 }]));
}
