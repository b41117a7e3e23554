use serde_json::json;
use stellar_xdr::*;

use super::*;
use crate::sample::{
    asset, asset_contract, balance_id, change, coffee, contract, digest, entry, hash_of, ledger, list, native, pool_id,
    signer_key, units, usd, val,
};

/// The key and the row, in both forms, that a table gives a new entry.
fn created(table: TableId, entry: impl Into<LedgerEntry>) -> (String, Vec<serde_json::Value>, Vec<serde_json::Value>) {
    let meta = changing([change::created(entry)]);
    let streamed = output(&meta, table, Form::Stream);
    (streamed.keys().concat(), files(&meta, table), streamed.rows())
}

#[test]
fn an_account_shows_its_extensions_if_it_has_them() {
    let full = entry::account("alice").liabilities(1, 2).sponsorships(3, 4).sequence_moved(5, 6).sponsor("bob");
    let (key, rows, _) =
        created(TableId::ACCOUNTS, full.home_domain(b"a\xff").thresholds(9, 1, 2, 3).balance(i64::MAX));
    assert_eq!(key, address("alice"));
    assert_rows(
        &rows,
        json!([{
            "balance": parse(b"922337203685.4775807"), "buying_liabilities": 1e-7, "selling_liabilities": 2e-7,
            "num_sponsored": 3, "num_sponsoring": 4, "sequence_ledger": 5, "sequence_time": 6,
            "sponsor": address("bob"),
            "home_domain": "a\u{fffd}", "master_weight": 9, "threshold_low": 1, "threshold_high": 3,
            "ledger_entry_change": 0, "deleted": false, "last_modified_ledger": 7, "ledger_sequence": 7,
        }]),
    );
    let (_, in_files, streamed) = created(TableId::ACCOUNTS, entry::account("alice"));
    assert_rows(&in_files, json!([{ "sequence_ledger": 0, "home_domain": "", "sponsor": null }]));
    assert_rows(&streamed, json!([{ "sequence_ledger": null, "home_domain": null }]));
}

#[test]
fn a_removed_entry_is_shown_as_the_ledger_found_it() {
    let alice = |whole| entry::account("alice").balance(units(whole));
    let meta = changing([change::updated(alice(5), alice(4)), change::removed(alice(4))]);
    let accounts = output(&meta, TableId::ACCOUNTS, Form::Stream);
    assert!(accounts.records[0].removal);
    assert_rows(
        &accounts.rows(),
        json!([{ "balance": 5, "deleted": true, "ledger_entry_change": 2, "last_modified_ledger": 6 }]),
    );
    assert_rows(&files(&meta, TableId::SIGNERS), json!([{ "signer": address("alice"), "weight": 1, "deleted": true }]));
}

#[test]
fn when_one_signer_changes_all_are_written_with_their_previous_weights() {
    let kept = || entry::account("alice").sponsored_signer(signer_key("bob"), 3, "erin");
    let before = kept().signer(signer_key("carol"), 2);
    let after = kept().thresholds(0, 0, 0, 0).signer(signer_key("carol"), 9).signer(signer_key("dave"), 4);
    let signers = output(&changing([change::updated(&before, after)]), TableId::SIGNERS, Form::Stream);

    assert_eq!(
        signers.keys(),
        ["alice", "bob", "dave", "carol"].map(|key| format!("{}:{}", address("alice"), address(key)))
    );
    assert_eq!(signers.records.iter().map(|record| record.removal).collect::<Vec<_>>(), [true, false, false, false]);
    assert_rows(
        &signers.rows(),
        json!([
            { "weight": 0, "previous_weight": 1, "ledger_entry_change": 2, "last_modified_ledger": 6 },
            { "weight": 3, "previous_weight": 3, "ledger_entry_change": 1, "sponsor": address("erin") },
            { "weight": 4, "previous_weight": null, "ledger_entry_change": 1, "last_modified_ledger": 7 },
            { "weight": 9, "previous_weight": 2, "sponsor": null },
        ]),
    );
    let count = |after| files(&changing([change::updated(&before, after)]), TableId::SIGNERS).len();
    assert_eq!(count(before.clone().balance(1)), 0);
    assert_eq!(count(before.clone().sponsored_signer(signer_key("carol"), 2, "erin")), 3);
}

#[test]
fn a_trustline_has_the_asset_id_of_every_other_table() {
    let line = entry::trustline("alice", &coffee()).balance(units(2)).limit(50).liabilities(units(1), 0);
    let (key, rows, _) = created(TableId::TRUSTLINES, &line);
    let (_, offers, _) = created(TableId::OFFERS, entry::offer("alice", 1, &coffee(), &native(), 1, (1, 1)));
    assert_eq!(key, format!("{}:COFFEE:{}", address("alice"), address("cafe")));
    assert_rows(
        &rows,
        json!([{
            "ledger_key": xdr64(&line.key()), "asset_type": "credit_alphanum12", "asset_code": "COFFEE",
            "asset_id": offers[0]["selling_asset_id"], "balance": 2, "trust_line_limit": 50, "buying_liabilities": 1,
            "flags": 1, "liquidity_pool_id": "",
        }]),
    );

    let pool = pool_id(&native(), &usd());
    let (key, rows, _) = created(TableId::TRUSTLINES, entry::pool_shares("alice", &pool));
    assert_eq!(key, format!("{}:{}", address("alice"), address(&pool)));
    let shares = json!([{
        "asset_type": "pool_share", "asset_code": "", "asset_id": -1967220342708457407_i64,
        "liquidity_pool_id": xdr_hex(&pool), "liquidity_pool_id_strkey": address(&pool),
    }]);
    assert_rows(&rows, shares);
}

#[test]
fn entries_whose_names_look_alike_have_different_keys() {
    let names: [&[u8]; 6] = [b"\xff", b"\xfe", br"\xff", "\u{fffd}".as_bytes(), b"A\0B", b"USD"];
    let data = names.map(|name| change::created(entry::data("alice", name, "v")));
    let long_usd = Asset::CreditAlphanum12(AlphaNum12 {
        asset_code: AssetCode12(*b"USD\0\0\0\0\0\0\0\0\0"),
        issuer: sample::account("anchor"),
    });
    let assets = names.map(|code| asset(code, "anchor")).into_iter().chain([long_usd]);
    let meta = changing(assets.map(|asset| change::created(entry::trustline("alice", &asset))).chain(data));
    for (table, count) in [(TableId::DATA_ENTRIES, 6), (TableId::TRUSTLINES, 7)] {
        let rows = output(&meta, table, Form::Stream);
        assert_eq!(rows.keys().into_iter().collect::<std::collections::BTreeSet<_>>().len(), count);
    }

    let (key, _, rows) = created(TableId::DATA_ENTRIES, entry::data("alice", b"k\xff", "hi").sponsor("bob"));
    assert_eq!(key, format!(r"{}:k\xff", address("alice")));
    assert_rows(&rows, json!([{ "name": "k\u{fffd}", "value": "aGk=", "sponsor": address("bob") }]));
}

#[test]
fn offers_pools_and_balances_show_their_assets_and_amounts() {
    let (key, rows, _) = created(TableId::OFFERS, entry::offer("alice", 12, &usd(), &native(), units(3), (1, 8)));
    assert_eq!(key, "12");
    let offer = json!([{
        "seller_id": address("alice"), "selling_asset_code": "USD", "buying_asset_type": "native",
        "buying_asset_issuer": "", "amount": 3, "pricen": 1, "priced": 8, "price": 0.125,
    }]);
    assert_rows(&rows, offer);

    let (key, rows, _) =
        created(TableId::LIQUIDITY_POOLS, entry::pool(&native(), &usd()).reserves(units(4), units(9)).shares(units(6)));
    assert_eq!(key, xdr_hex(&pool_id(&native(), &usd())));
    let pool = json!([{
        "type": "constant_product", "fee": 30, "trustline_count": 1, "pool_share_count": 6, "asset_a_type": "native",
        "asset_a_amount": 4, "asset_b_code": "USD", "asset_b_amount": 9,
    }]);
    assert_rows(&rows, pool);

    let id = balance_id("gift");
    let claimant = entry::claimant("bob", ClaimPredicate::BeforeAbsoluteTime(1_702_971_600));
    let (key, rows, _) =
        created(TableId::CLAIMABLE_BALANCES, entry::claimable_balance(&id, &usd(), (1 << 53) + 1, [claimant]).flags(1));
    assert_eq!(key, xdr_hex(&id));
    let predicate = json!({ "abs_before": "2023-12-19T07:40:00Z", "abs_before_epoch": "1702971600" });
    let balance = json!([{
        "balance_id_strkey": address(&id), "asset_amount": parse(b"900719925.4740993"), "flags": 1,
        "claimants": [{ "destination": address("bob"), "predicate": predicate }],
    }]);
    assert_rows(&rows, balance);
}

#[test]
fn contract_data_and_code_join_their_lifetimes() {
    let data = entry::contract_data(&contract("c"), val::symbol("k"), val::vec([ScVal::U32(1)])).temporary();
    let (key, rows, _) = created(TableId::CONTRACT_DATA, &data);
    assert_rows(
        &rows,
        json!([{
            "contract_id": address(contract("c")), "contract_key_type": "ScValTypeScvSymbol", "ledger_key_hash": key,
            "contract_durability": "ContractDataDurabilityTemporary", "ledger_key_hash_base_64": xdr64(&data.key()),
            "key": xdr64(&data.body.key), "key_decoded": { "symbol": "k" }, "contract_data_xdr": xdr64(&data.body),
            "val": xdr64(&data.body.val), "val_decoded": { "vec": [{ "u32": 1 }] }, "asset_type": "", "balance": "",
        }]),
    );
    let (lifetime, rows, _) = created(TableId::TTL, entry::ttl(&data.key(), 99));
    assert_eq!(lifetime, key);
    assert_rows(&rows, json!([{ "key_hash": key, "live_until_ledger_seq": 99 }]));

    let code = entry::contract_code("wasm");
    let (key, rows, _) = created(TableId::CONTRACT_CODE, &code);
    assert_eq!(key, xdr_hex(&digest("wasm")));
    let counts = json!([{
        "ledger_key_hash": xdr_hex(&hash_of(&code.key())), "ledger_key_hash_base_64": xdr64(&code.key()),
        "contract_code_ext_v": 1, "n_instructions": 900, "n_functions": 40, "n_globals": 3, "n_table_entries": 4,
        "n_types": 18, "n_data_segments": 1, "n_elem_segments": 2, "n_imports": 16, "n_exports": 12,
        "n_data_segment_bytes": 250,
    }]);
    assert_rows(&rows, counts);
    let (_, in_files, streamed) =
        created(TableId::CONTRACT_CODE, code.with(|code| code.ext = ContractCodeEntryExt::V0));
    assert_eq!((&in_files[0]["n_types"], &streamed[0]["n_types"]), (&json!(0), &json!(null)));
}

#[test]
fn an_asset_contracts_instance_names_its_asset_and_an_impostors_does_not() {
    for (id, asset, expected) in [
        (asset_contract(&native()), native(), ["native", ""]),
        (asset_contract(&usd()), usd(), ["credit_alphanum4", "USD"]),
        (asset_contract(&coffee()), coffee(), ["credit_alphanum12", "COFFEE"]),
        (contract("c"), usd(), ["", ""]),
        (contract("c"), native(), ["", ""]),
    ] {
        let (_, rows, _) = created(TableId::CONTRACT_DATA, entry::asset_instance(&id, &asset));
        assert_rows(&rows, json!([{ "asset_type": expected[0], "asset_code": expected[1] }]));
    }
}

#[test]
fn only_a_contracts_balance_of_zero_or_more_fills_the_balance_columns() {
    let token = asset_contract(&usd());
    let vault = contract("vault");
    for (stored, holder, balance) in [
        (entry::asset_balance(&token, &vault, i128::MAX), json!(address(&vault)), json!(i128::MAX.to_string())),
        (entry::asset_balance(&token, &vault, -1), json!(null), json!(null)),
        (entry::asset_balance(&token, "alice", 1), json!(null), json!(null)),
        (entry::asset_balance(&token, &vault, 1).temporary(), json!(null), json!(null)),
    ] {
        let (_, in_files, streamed) = created(TableId::CONTRACT_DATA, stored);
        assert_rows(&streamed, json!([{ "balance_holder": holder, "balance": balance }]));
        assert_eq!(in_files[0]["balance"], balance.as_str().unwrap_or_default());
    }
}

#[test]
fn only_the_stream_hears_of_evictions_and_no_form_of_nonces() {
    let data = entry::contract_data(&contract("c"), ScVal::Void, ScVal::Void);
    let code = entry::contract_code("wasm");
    let keys = [data.key(), code.key(), entry::nonce("alice", 1).key()];
    let meta = keys.iter().cloned().fold(ledger(SEQUENCE), sample::LedgerBuilder::evict).build();
    let hashes = keys.each_ref().map(|key| xdr_hex(&hash_of(key)));
    for (table, evicted) in [
        (TableId::CONTRACT_DATA, &hashes[..1]),
        (TableId::CONTRACT_CODE, &[xdr_hex(&digest("wasm"))]),
        (TableId::TTL, &hashes),
    ] {
        assert_eq!(output(&meta, table, Form::Stream).evictions, evicted);
        assert!(output(&meta, table, Form::Files).evictions.is_empty());
    }
    assert!(created(TableId::CONTRACT_DATA, entry::nonce("alice", 1)).1.is_empty());
}

#[test]
fn a_restored_entry_has_a_key_row_unless_it_is_removed_again() {
    let data = |key| entry::contract_data(&contract("c"), ScVal::U32(key), ScVal::Void).modified_in(3);
    let lifetime = |until| entry::ttl(&data(1).key(), until);
    let meta = changing([
        change::restored(data(1)),
        change::restored_and_updated(lifetime(50), lifetime(90)),
        change::updated(lifetime(50), lifetime(70)),
        change::restored_and_removed(data(2)),
    ]);
    let restored = output(&meta, TableId::RESTORED_KEY, Form::Stream);
    assert_eq!(restored.keys(), [xdr64(&data(1).key()), xdr64(&lifetime(0).key())]);
    assert_rows(
        &restored.rows(),
        json!([
            {
                "ledger_key_hash": xdr64(&data(1).key()), "ledger_entry_type": "LedgerEntryTypeContractData",
                "last_modified_ledger": 3,
            },
            { "ledger_entry_type": "LedgerEntryTypeTtl", "last_modified_ledger": 7 },
        ]),
    );
    assert_eq!(column(&files(&meta, TableId::CONTRACT_DATA), "ledger_entry_change"), json!([4, 2]));
    assert_rows(&files(&meta, TableId::TTL), json!([{ "live_until_ledger_seq": 90, "ledger_entry_change": 4 }]));
}

#[test]
fn a_setting_fills_only_its_own_columns() {
    let cost = ContractCostParamEntry { ext: ExtensionPoint::V0, const_term: 4, linear_term: -1 };
    let frozen = entry::account("alice").key();
    let reading = ConfigSettingContractLedgerCostV0 { fee_disk_read1_kb: 5, ..Default::default() };
    let settings = [
        ConfigSettingEntry::ContractLedgerCostV0(reading),
        ConfigSettingEntry::ContractCostParamsCpuInstructions(ContractCostParams(list([cost]))),
        ConfigSettingEntry::LiveSorobanStateSizeWindow(list([u64::MAX])),
        ConfigSettingEntry::FrozenLedgerKeys(FrozenLedgerKeys { keys: list([to_xdr(&frozen).try_into().unwrap()]) }),
        ConfigSettingEntry::FreezeBypassTxs(FreezeBypassTxs { tx_hashes: list([digest("tx")]) }),
    ];
    let meta = changing(settings.map(|setting| change::created(entry::config_setting(setting))));
    let in_files = files(&meta, TableId::CONFIG_SETTINGS);
    assert_rows(
        &in_files,
        json!([
            {
                "fee_disk_read_1kb": 5, "fee_read_1kb": 5, "contract_cost_params_cpu_insns": [],
                "bucket_list_size_window": [],
            },
            {
                "contract_cost_params_cpu_insns": [{ "ConstTerm": "4", "ExtV": "0", "LinearTerm": "-1" }],
                "fee_read_1kb": 0,
            },
            { "live_soroban_state_size_window": [u64::MAX], "bucket_list_size_window": [u64::MAX] },
            { "frozen_ledger_keys": [xdr64(&frozen)] },
            { "freeze_bypass_txs": [xdr_hex(&digest("tx"))], "auto_bump_ledgers": 0 },
        ]),
    );
    assert_eq!(in_files[0].as_object().unwrap().len(), 75);

    let streamed = output(&meta, TableId::CONFIG_SETTINGS, Form::Stream);
    assert_eq!(streamed.keys(), ["2", "6", "12", "17", "19"]);
    assert_rows(
        &streamed.rows()[..1],
        json!([{ "tx_max_write_bytes": 0, "max_entry_ttl": null, "frozen_ledger_keys": null }]),
    );
}
