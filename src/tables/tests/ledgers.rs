use proptest::prelude::*;
use serde_json::json;
use stellar_xdr::{OperationResult, ScVal};

use super::*;
use crate::ledger::{Asset, Toid};
use crate::sample::{asset, asset_contract, contract, entry, eur, ledger, native, op, tx, usd};

#[test]
fn a_ledger_counts_its_transactions_and_lists_its_evictions() {
    let evicted = entry::contract_data(&contract("c"), ScVal::U32(1), ScVal::Void).key();
    let pay = || op::payment("bob", &native(), 1);
    let meta = ledger(SEQUENCE)
        .tx(tx("alice").ops([pay(), pay()]))
        .tx(tx("carol").ops([pay(), pay(), pay().refused(OperationResult::OpBadAuth)]))
        .evict(evicted.clone())
        .soroban_state_bytes(u64::MAX)
        .build();

    let rows = files(&meta, TableId::LEDGERS);
    assert_rows(
        &rows,
        json!([{
            "sequence": 7, "id": 7_i64 << 32, "ledger_hash": xdr_hex(&header_of(&meta).hash),
            "ledger_header": xdr64(&header_of(&meta).header),
            "transaction_count": 1, "successful_transaction_count": 1, "failed_transaction_count": 1,
            "operation_count": 2, "tx_set_operation_count": "5", "soroban_fee_write_1kb": 3500,
            "total_byte_size_of_bucket_list": u64::MAX, "total_byte_size_of_live_soroban_state": u64::MAX,
            "evicted_ledger_keys_type": ["LedgerEntryTypeContractData", "LedgerEntryTypeTtl"],
        }]),
    );
    assert_eq!(rows[0]["evicted_ledger_keys_hash"][0], xdr64(&evicted));
}

#[test]
fn every_signed_kind_of_header_names_its_validator() {
    for (protocol, dropped) in [(16, false), (28, true), (30, false), (30, true)] {
        let builder = ledger(SEQUENCE).protocol(protocol);
        let rows = files(&if dropped { builder.dropped_set() } else { builder }.build(), TableId::LEDGERS);
        assert_rows(&rows, json!([{ "node_id": address("validator"), "protocol_version": protocol }]));
        assert_eq!(rows[0]["signature"].as_str().unwrap().len(), 88);
    }
}

#[test]
fn what_an_old_ledger_lacks_is_a_filler_in_files_and_null_in_the_stream() {
    let meta = ledger(SEQUENCE).protocol(13).build();
    let in_files = json!([{ "node_id": "", "soroban_fee_write_1kb": 0, "evicted_ledger_keys_type": null }]);
    assert_rows(&files(&meta, TableId::LEDGERS), in_files);
    assert_rows(&stream(&meta, TableId::LEDGERS), json!([{ "node_id": null, "soroban_fee_write_1kb": null }]));
}

#[test]
fn two_ledgers_in_one_second_differ_in_the_stream() {
    for (sequence, millis, exact) in [(7, 100, "2026-12-01T00:00:00.100Z"), (8, 999, "2026-12-01T00:00:00.999Z")] {
        let meta = ledger(sequence).closed_at(1_796_083_200_000 + millis).tx(tx("alice")).build();
        for table in [TableId::LEDGERS, TableId::TRANSACTIONS] {
            assert_rows(&files(&meta, table), json!([{ "closed_at": "2026-12-01T00:00:00Z" }]));
            assert_rows(&stream(&meta, table), json!([{ "closed_at": exact, "ledger_sequence": sequence }]));
        }
    }
}

#[test]
fn assets_are_sighted_once_a_ledger_and_files_have_only_those_that_are_sent_or_sold() {
    let meta = ledger(SEQUENCE)
        .tx(tx("alice").ops([op::payment("bob", &native(), 1), op::payment("bob", &usd(), 1)]))
        .tx(tx("bob").op(op::sell_offer(0, &usd(), &eur(), 1, (1, 1)).refused(OperationResult::OpBadAuth)))
        .tx(tx("carol").op(op::buy_offer(0, &eur(), &usd(), 1, (1, 1))))
        .reversed_set()
        .build();

    assert_rows(
        &files(&meta, TableId::ASSETS),
        json!([
            { "asset_code": "USD", "asset_issuer": address("anchor"), "asset_type": "credit_alphanum4" },
            { "asset_code": "", "asset_issuer": "", "asset_type": "native", "asset_id": -5706705804583548011_i64 },
        ]),
    );
    let sighted = output(&meta, TableId::ASSETS, Form::Stream);
    assert_eq!(sighted.keys()[2], "-5706705804583548011");
    assert_eq!(output(&meta, TableId::ASSETS, Form::Files).attempts, 3);
    assert_rows(
        &sighted.rows(),
        json!([
            { "asset_code": "EUR" },
            { "contract_id": address(asset_contract(&usd())) },
            { "asset_code": null, "asset_issuer": null },
        ]),
    );
}

#[test]
fn asset_ids_are_those_that_bigquery_users_have() {
    for (code, issuer, id) in [
        ("BRL", "GDVKY2GU2DRXWTBEYJJWSFXIGBZV6AZNBVVSUHEPZI54LIS6BA7DVVSP", -1545228899966542584),
        ("CENTUS", "GAKMVPHBET4T7DPN32ODVSI4AA3YEZX2GHGNNSBGFNRQ6QEVKFO4MNDZ", -7588046193393700331),
    ] {
        assert_eq!(Asset::from(&asset(code, issuer.parse::<stellar_xdr::AccountId>().unwrap())).id(), id);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn ids_sort_as_their_parts_do_and_give_them_back(
        places in prop::array::uniform2((0..1u32 << 30, 0..(1usize << 20) - 1, 0..100usize)),
    ) {
        let ids = places.map(|(ledger, place, index)| Toid::ledger(ledger).transaction(place).operation(index));
        prop_assert_eq!(ids[0].cmp(&ids[1]), places[0].cmp(&places[1]));

        let (ledger, transaction, index) = places[0];
        let Toid(id) = ids[0];
        let parts = (id / (1 << 32), id / (1 << 12) % (1 << 20), id % (1 << 12));
        prop_assert_eq!(parts, (ledger.into(), transaction as i64 + 1, index as i64 + 1));
        prop_assert_eq!(ids[0].synthetic_offer() - id, 1 << 62);
    }
}
