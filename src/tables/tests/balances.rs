//! `balances` and `tokens`.

use serde_json::json;
use stellar_xdr::{ClaimPredicate, ContractDataEntry, ContractExecutable, ContractId, LedgerEntry, ScVal};

use super::undo::undone;
use super::*;
use crate::sample::entry::Entry;
use crate::sample::{
    Token, asset_contract, balance_id, change, contract, digest, entry, ledger, native, op, pool_id, tx, usd, val,
};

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
fn a_contracts_entry_alone_names_no_asset_unless_its_address_proves_lumens() {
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
fn a_contracts_balance_has_the_asset_that_the_ledger_proves_and_keeps_it_when_undone() {
    let (dollars, vault) = (asset_contract(&usd()), contract("vault"));
    let paying = |token: &ContractId, call: Op| {
        with_op(call.updates(entry::asset_balance(token, &vault, 10_000_000), entry::asset_balance(token, &vault, 0)))
    };
    let event = Token::asset(&usd()).transfer(&vault, "anchor", 10_000_000);
    for call in [
        emitting([event.clone()]),
        emitting([Token::asset(&usd()).event("set_authorized", [vault.to_address()], ScVal::Bool(true))]),
        emitting([]).creates(entry::offer("bob", 1, &usd(), &native(), 1, (1, 1))),
        emitting([]).restores(entry::asset_instance(&dollars, &usd())),
    ] {
        let meta = paying(&dollars, call);
        assert_rows(&stream(&meta, TableId::BALANCES), json!([{ "token": usd_name(), "amount": 0 }]));
        assert_rows(&undone(&meta, TableId::BALANCES).rows(), json!([{ "token": usd_name(), "amount": 1 }]));
    }

    let impostor = contract("impostor");
    let meta = paying(&impostor, emitting([ContractEvent { contract_id: Some(impostor.clone()), ..event }]));
    assert_rows(&stream(&meta, TableId::BALANCES), json!([{ "token": null, "amount": null }]));
}

#[test]
fn a_temporary_entry_is_no_balance() {
    let meta = changing([change::created(entry::asset_balance(&contract("coin"), contract("vault"), 9).temporary())]);

    assert!(stream(&meta, TableId::BALANCES).is_empty());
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
fn archiving_changes_nothing_and_a_restored_value_is_written_again() {
    let token = instance([metadata("Coin")]);
    let evicting = ledger(SEQUENCE).evict(custom_balance(5).key()).evict(token.key()).build();
    let restoring = changing([change::restored(custom_balance(5)), change::restored(token)]);
    for table in [TableId::BALANCES, TableId::TOKENS] {
        for written in [output(&evicting, table, Form::Stream), undone(&evicting, table)] {
            assert!(written.records.is_empty() && written.evictions.is_empty(), "{written:?}");
        }
        assert_rows(&stream(&restoring, table), json!([{ "ledger_entry_change": 4, "deleted": false }]));
        assert_rows(&undone(&restoring, table).rows(), json!([{ "ledger_entry_change": 1, "deleted": false }]));
    }
}

#[test]
fn a_balance_that_comes_back_with_another_value_has_that_until_its_repair_is_undone() {
    let (dollars, vault) = (Token::asset(&usd()), contract("vault"));
    let held = |amount: i128| entry::asset_balance(&asset_contract(&usd()), &vault, amount);
    let restored_and_spent = || change::restored_and_updated(held(10), held(6));
    for (operation, after, before) in [
        (op::restore_footprint().restores(held(10)).event(dollars.mint(&vault, 9)), "10", "1"),
        (emitting([dollars.burn(&vault, 2), dollars.burn(&vault, 4)]).changes(restored_and_spent()), "6", "12"),
        (emitting([dollars.burn(&vault, 4)]).changes(restored_and_spent()), "6", "10"),
    ] {
        let meta = ledger(SEQUENCE).protocol(23).tx(tx("alice").op(operation)).build();
        assert_rows(&stream(&meta, TableId::BALANCES), json!([{ "amount_raw": after, "token": usd_name() }]));
        assert_rows(&undone(&meta, TableId::BALANCES).rows(), json!([{ "amount_raw": before, "token": usd_name() }]));
    }
}

#[test]
fn a_restore_that_does_not_name_the_asset_has_a_row_only_if_the_value_can_differ() {
    let held = entry::asset_balance(&asset_contract(&usd()), contract("vault"), 10);
    let under = |protocol| {
        ledger(SEQUENCE).protocol(protocol).tx(tx("alice").op(op::restore_footprint().restores(held.clone()))).build()
    };

    assert_rows(&stream(&under(23), TableId::BALANCES), json!([{ "amount_raw": "10", "token": null }]));
    assert!(stream(&under(24), TableId::BALANCES).is_empty());
    assert!(undone(&under(24), TableId::BALANCES).records.is_empty());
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
fn a_custom_token_has_a_row_whenever_its_instance_is_written() {
    let supply = |amount| (val::symbol("SUPPLY"), val::amount(amount));
    let rows = |before, after| stream(&changing([change::updated(instance(before), instance(after))]), TableId::TOKENS);

    assert!(created(TableId::TOKENS, instance([supply(1)])).is_empty());
    assert_rows(
        &rows(vec![metadata("Coin"), supply(1)], vec![metadata("Coin"), supply(2)]),
        json!([{ "name": "Coin", "decimals": 18, "deleted": false }]),
    );
    assert_rows(
        &rows(vec![supply(1)], vec![metadata("Co\0in")]),
        json!([{ "contract_id": address(contract("coin")), "token": null, "name": "Co\u{fffd}in", "decimals": 18 }]),
    );
    assert_rows(&rows(vec![metadata("Coin")], vec![]), json!([{ "name": "Coin", "deleted": true }]));

    let fields = [("decimals", ScVal::U32(6)), ("name", val::string("Other")), ("symbol", val::string("OTH"))];
    let under_a_variant = (val::vec([val::symbol("Meta")]), val::record(fields));
    assert_rows(&created(TableId::TOKENS, instance([under_a_variant])), json!([{ "symbol": "OTH", "decimals": 6 }]));
}

#[test]
fn metadata_is_read_from_separate_keys_of_any_spelling() {
    let variant = |name| val::vec([val::symbol(name)]);
    let values = [val::string("Harbour Share"), val::symbol("HRB"), ScVal::U32(9)];
    for keys in [
        ["Name", "Symbol", "Decimals"].map(variant),
        ["TokenName", "TokenSymbol", "TokenDecimal"].map(variant),
        ["NAME", "SYMBOL", "DECIMALS"].map(val::symbol),
        ["token_name", "token_symbol", "decimals"].map(val::string),
    ] {
        assert_rows(
            &created(TableId::TOKENS, instance(keys.into_iter().zip(values.clone()))),
            json!([{ "name": "Harbour Share", "symbol": "HRB", "decimals": 9 }]),
        );
    }
    let oracle = [(variant("Decimals"), ScVal::U32(14)), (variant("BaseSymbol"), val::symbol("USD"))];
    assert!(created(TableId::TOKENS, instance(oracle)).is_empty());
}
