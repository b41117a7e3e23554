//! What holds for every table.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;
use crate::sample::Chain;
use crate::schema::{Kind, Type};

fn names(table: TableId, form: Form) -> BTreeSet<&'static str> {
    let columns = table.schema().columns(form, Revision::FIRST);
    let twins = columns.iter().filter_map(|column| column.twin).filter(|_| form == Form::Files);
    columns.iter().map(|column| column.name).chain(twins).collect()
}

#[test]
fn the_stream_differs_from_the_files_in_exactly_these_columns() {
    let events = "event_name operation_type position stage";
    let expected = json!({
        "ledgers": ["ledger_sequence position", "total_byte_size_of_bucket_list"],
        "transactions": [
            "fee_payer inner_result_code is_soroban memo_bytes position signatures",
            "created_at soroban_resources_read_bytes tx_envelope tx_fee_meta tx_meta tx_result tx_signers",
        ],
        "ledger_transaction": ["position transaction_hash", ""],
        "operations": ["contract_id function_name position successful transaction_hash", "details_json"],
        "effects": ["position transaction_hash", ""],
        "trades": [
            "base_amount base_asset closed_at counter_amount counter_asset ledger_sequence position transaction_hash",
            "",
        ],
        "assets": ["contract_id", ""],
        "contract_events": [events, ""],
        "diagnostic_events": [events, ""],
        "token_transfer": ["memo memo_bytes memo_type movement operation_type position to_memo", ""],
        "signers": ["previous_weight", ""],
        "config_settings": ["", "bucket_list_size_window bucket_list_size_window_sample_size \
            bucket_list_target_size_bytes bucket_list_write_fee_growth_factor fee_read_1kb fee_read_ledger_entry \
            ledger_max_read_bytes ledger_max_read_ledger_entries tx_max_read_bytes tx_max_read_ledger_entries \
            write_fee_1kb_bucket_list_high write_fee_1kb_bucket_list_low"],
    });
    for &table in TableId::BUILT_IN.iter().filter(|table| table.is_in(Form::Files)) {
        let streamed = names(table, Form::Stream);
        let in_files = names(table, Form::Files);
        let differences = [&streamed - &in_files, &in_files - &streamed].map(|names| Vec::from_iter(names).join(" "));
        assert_eq!(&json!(differences), expected.get(table.name()).unwrap_or(&json!(["", ""])), "{table}");
    }
}

#[test]
fn every_table_has_a_time_and_a_ledger_in_the_stream_and_no_name_twice() {
    for &table in TableId::BUILT_IN {
        let columns = table.schema().columns(Form::Stream, Revision::LATEST);
        let required =
            |name| columns.iter().find(|column| column.name == name && !column.nullable).map(|column| column.ty);
        assert!(
            matches!((required("closed_at"), required("ledger_sequence")), (Some(Type::Time), Some(Type::Long))),
            "{table}"
        );
        assert_eq!(BTreeSet::from_iter(columns.iter().map(|column| column.name)).len(), columns.len(), "{table}");
    }
}

#[test]
fn a_chain_gives_every_table_rows_and_never_repeats_a_key_of_history() {
    let ledgers: Vec<_> = Chain::new(1).take(12).collect();
    for &table in TableId::BUILT_IN {
        let mut keys = BTreeSet::new();
        for meta in &ledgers {
            let records = output(meta, table, Form::Stream).records;
            assert!(records.iter().map(|record| record.rank as usize).is_sorted_by(|a, b| a < b), "{table}");
            let own: BTreeSet<_> = records.iter().map(|record| record.key.clone()).collect();
            assert_eq!(own.len(), records.len(), "{table} repeats a key within a ledger");
            assert!(table.kind() != Kind::History || keys.is_disjoint(&own), "{table} repeats a key");
            keys.extend(own);
        }
        assert!(!keys.is_empty(), "{table} has no rows");
    }
}

#[test]
fn no_damage_to_a_ledger_makes_a_table_panic() {
    let network = Network::new(sample::PASSPHRASE);
    let mut random = fastrand::Rng::with_seed(1);
    let extremes = [i64::MIN, i64::MAX, -1, 0].map(i64::to_be_bytes);
    let mut converted = 0;
    let mut refused = 0;
    for meta in Chain::new(2).take(12) {
        let intact = batch_of(&meta);
        for _ in 0..60 {
            let mut batch = intact.clone();
            let at = random.usize(..intact.len() / 4 - 1) * 4;
            batch[at..at + 8].copy_from_slice(&extremes[random.usize(..extremes.len())]);
            let Some(Ok(decoded)) = Batch::open(&batch).ok().and_then(|mut batch| batch.next()) else { continue };
            let ledger = Ledger::new(&decoded, &network);
            let sound = TableId::BUILT_IN.iter().filter(|&&table| Output::of(&ledger, table, Form::Stream).is_ok());
            *(if sound.count() == TableId::BUILT_IN.len() { &mut converted } else { &mut refused }) += 1;
        }
    }
    assert!(converted > 50 && refused > 5, "{converted} converted, {refused} refused");
}
