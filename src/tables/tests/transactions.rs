use serde_json::json;
use stellar_xdr::*;

use super::*;
use crate::sample::{Party, contract, digest, ledger, list, muxed, native, op, signer_key, tx};

fn payment() -> Tx {
    tx("alice").op(op::payment("bob", &native(), 1))
}

/// Bids 100 for inclusion and 5,000 for resources, and gets 1,200 back.
fn call(source: impl Party) -> Tx {
    tx(source).op(op::invoke(contract("c"), "f", [])).resource_fee(5_000).refund(1_200).payer_balance(1_000_000)
}

fn only_transaction(meta: &mut LedgerCloseMeta) -> &mut TransactionResultMetaV1 {
    let LedgerCloseMeta::V2(meta) = meta else { panic!("not version 2") };
    meta.tx_processing.iter_mut().next().unwrap()
}

#[test]
fn a_plain_transaction_has_fillers_in_files_and_nulls_in_the_stream() {
    let meta = with_tx(payment().sequence(42));
    let in_files = files(&meta, TableId::TRANSACTIONS);
    assert_rows(
        &in_files,
        json!([{
            "id": TRANSACTION, "account": address("alice"), "account_sequence": 42, "max_fee": 100, "fee_charged": 100,
            "operation_count": 1, "successful": true, "transaction_result_code": "TransactionResultCodeTxSuccess",
            "memo_type": "MemoTypeMemoNone", "memo": "", "time_bounds": "", "ledger_bounds": "", "extra_signers": null,
            "resource_fee": 0, "inclusion_fee_charged": 0, "soroban_resources_read_bytes": 0, "tx_fee_meta": "AAAAAA==",
            "created_at": "2026-12-01T00:00:25Z", "closed_at": "2026-12-01T00:00:25Z",
        }]),
    );
    assert_lacks(&in_files[0], &["account_muxed", "fee_account", "inner_transaction_hash", "new_max_fee", "fee_payer"]);

    let streamed = output(&meta, TableId::TRANSACTIONS, Form::Stream);
    assert_eq!(streamed.keys(), [TRANSACTION.to_string()]);
    let streamed = streamed.rows();
    assert_rows(
        &streamed,
        json!([{
            "memo": null, "time_bounds": null, "resource_fee": null, "fee_account": null, "inner_result_code": null,
            "fee_payer": address("alice"), "is_soroban": false,
        }]),
    );
    assert_lacks(&streamed[0], &["tx_envelope", "tx_result", "tx_meta", "tx_fee_meta", "tx_signers", "created_at"]);
}

#[test]
fn the_xdr_columns_hold_what_the_meta_does() {
    let mut meta = with_tx(payment().payer_balance(1_000));
    let applied = only_transaction(&mut meta).clone();
    let rows = files(&meta, TableId::TRANSACTIONS);
    let raw = output(&meta, TableId::LEDGER_TRANSACTION, Form::Stream);
    let hash = xdr_hex(&applied.result.transaction_hash);
    let tx_meta = xdr64(&applied.tx_apply_processing);

    assert_rows(
        &rows,
        json!([{ "transaction_hash": hash, "tx_result": xdr64(&applied.result.result), "tx_meta": tx_meta }]),
    );
    assert_eq!(raw.keys(), [TRANSACTION.to_string()]);
    assert_rows(
        &raw.rows(),
        json!([{
            "transaction_hash": hash, "tx_envelope": rows[0]["tx_envelope"], "tx_result": xdr64(&applied.result),
            "tx_meta": tx_meta, "tx_fee_meta": xdr64(&applied.fee_processing),
            "tx_ledger_history": xdr64(header_of(&meta)),
        }]),
    );
}

#[test]
fn results_find_their_envelopes_in_any_order_and_only_on_their_network() {
    let txs = [payment().v0_envelope().time_bounds(1, 0), call("bob"), call("carol"), tx("dave").fee_bump("erin", 200)];
    let meta = ledger(SEQUENCE).txs(txs).reversed_set().parallel(2, 1).build();
    let rows = files(&meta, TableId::TRANSACTIONS);
    assert_eq!(column(&rows, "account"), json!(["alice", "bob", "carol", "dave"].map(address)));
    assert_eq!(column(&rows, "id"), json!([0, 1, 2, 3].map(|place| TRANSACTION + (place << 12))));

    let elsewhere = ledger(SEQUENCE).passphrase("another").tx(payment()).build();
    assert!(failure(&elsewhere, TableId::TRANSACTIONS).contains("another network"));
}

#[test]
fn memos_of_every_kind_keep_their_bytes() {
    let hash = digest("invoice");
    let memos = [Memo::Id(u64::MAX), Memo::Hash(hash.clone()), Memo::Return(hash.clone())];
    let txs = [payment().memo_text(b"a\xe2\x82\0\"z"), payment().memo_text("")];
    let meta = ledger(SEQUENCE).txs(txs).txs(memos.map(|memo| payment().memo(memo))).build();
    assert_rows(
        &stream(&meta, TableId::TRANSACTIONS),
        json!([
            {
                "memo_type": "MemoTypeMemoText", "memo": "a\u{fffd}\u{fffd}\u{fffd}\"z",
                "memo_bytes": base64(b"a\xe2\x82\0\"z"),
            },
            { "memo_type": "MemoTypeMemoText", "memo": "", "memo_bytes": "" },
            { "memo_type": "MemoTypeMemoId", "memo": "18446744073709551615", "memo_bytes": null },
            { "memo_type": "MemoTypeMemoHash", "memo": base64(hash.0), "memo_bytes": base64(hash.0) },
            { "memo_type": "MemoTypeMemoReturn", "memo": base64(hash.0) },
        ]),
    );
}

#[test]
fn preconditions_are_shown_as_stellar_etl_shows_them() {
    let all = PreconditionsV2 {
        time_bounds: Some(TimeBounds { min_time: TimePoint(5), max_time: TimePoint(u64::MAX) }),
        ledger_bounds: Some(LedgerBounds { min_ledger: 5, max_ledger: 0 }),
        min_seq_num: Some(SequenceNumber(9)),
        min_seq_age: Duration(60),
        min_seq_ledger_gap: 3,
        extra_signers: list([signer_key("bob")]),
    };
    let extended = [all, PreconditionsV2::default()].map(|each| payment().preconditions(Preconditions::V2(each)));
    assert_rows(
        &files(&ledger(SEQUENCE).tx(payment().time_bounds(0, 0)).txs(extended).build(), TableId::TRANSACTIONS),
        json!([
            { "time_bounds": "[0,)", "min_account_sequence_age": null },
            {
                "time_bounds": "[5,18446744073709551615)", "ledger_bounds": "[5,0)", "min_account_sequence": 9,
                "min_account_sequence_age": 60, "min_account_sequence_ledger_gap": 3, "extra_signers": [address("bob")],
            },
            { "time_bounds": "", "min_account_sequence": null, "min_account_sequence_age": 0, "extra_signers": null },
        ]),
    );
}

#[test]
fn a_fee_bump_shows_who_paid_and_why_it_failed() {
    let bumped = payment().rejected(TransactionResultCode::TxBadSeq).fee_bump(muxed("relayer", 3), 1 << 40);
    let meta = with_tx(bumped.charged(1 << 33));
    let rows = stream(&meta, TableId::TRANSACTIONS);
    assert_rows(
        &rows,
        json!([{
            "account": address("alice"), "fee_account": address("relayer"), "fee_payer": address("relayer"),
            "fee_account_muxed": address(muxed("relayer", 3)), "successful": false,
            "max_fee": 100, "new_max_fee": 1_i64 << 40, "fee_charged": 1_i64 << 33,
            "transaction_result_code": "TransactionResultCodeTxFeeBumpInnerFailed",
            "inner_result_code": "TransactionResultCodeTxBadSeq",
        }]),
    );
    assert_rows(rows[0]["signatures"].as_array().unwrap(), json!([{ "hint": base64(&"relayer".to_key().0[28..]) }]));
    let signature = files(&meta, TableId::TRANSACTIONS)[0]["tx_signers"][0].as_str().unwrap().to_owned();
    assert_eq!((&signature[..1], signature.len()), ("G", 108));
}

#[test]
fn a_fee_bump_without_an_inner_result_still_has_its_inner_hash() {
    let mut meta = with_tx(payment().fee_bump("relayer", 200));
    let reported = files(&meta, TableId::TRANSACTIONS)[0]["inner_transaction_hash"].clone();
    only_transaction(&mut meta).result.result.result = TransactionResultResult::TxInsufficientFee;
    crate::sample::seal(&mut meta);
    assert!(reported.is_string());
    assert_rows(
        &stream(&meta, TableId::TRANSACTIONS),
        json!([{ "inner_transaction_hash": reported, "inner_result_code": null }]),
    );
}

#[test]
fn soroban_fees_are_read_from_the_payers_balance_even_if_it_is_muxed() {
    for protocol in [21, 23] {
        let transaction =
            call(muxed("alice", 8)).resource_fees_charged(3_000, 800, 500).archived([2]).soroban(|data| {
                (data.resources.instructions, data.resources.disk_read_bytes, data.resources.write_bytes) = (1, 2, 3);
            });
        assert_rows(
            &files(&ledger(SEQUENCE).protocol(protocol).tx(transaction).build(), TableId::TRANSACTIONS),
            json!([{
                "account": address("alice"), "account_muxed": address(muxed("alice", 8)), "fee_charged": 3_900,
                "resource_fee": 5_000, "inclusion_fee_bid": 100, "inclusion_fee_charged": 100,
                "resource_fee_refund": 1_200, "non_refundable_resource_fee_charged": 3_000,
                "refundable_resource_fee_charged": 800, "rent_fee_charged": 500,
                "soroban_resources_instructions": 1, "soroban_resources_read_bytes": 2,
                "soroban_resources_disk_read_bytes": 2, "soroban_resources_write_bytes": 3,
                "soroban_resources_archived_entries": [2],
            }]),
        );
    }
}

#[test]
fn a_soroban_fee_bump_is_charged_net_of_its_refund_in_protocol_20_too() {
    for protocol in [20, 21, 23] {
        let meta = ledger(SEQUENCE).protocol(protocol).tx(call("alice").fee_bump(muxed("relayer", 1), 1 << 35)).build();
        assert_rows(
            &stream(&meta, TableId::TRANSACTIONS),
            json!([{
                "fee_charged": 4_000, "inclusion_fee_charged": 200, "inclusion_fee_bid": (1_i64 << 35) - 5_000,
                "is_soroban": true,
            }]),
        );
    }
}

#[test]
fn fees_that_no_ledger_could_have_are_an_error_that_names_the_transaction() {
    let error = failure(&with_tx(call("alice").resource_fee(i64::MIN)), TableId::TRANSACTIONS);
    assert!(error.starts_with("transaction ") && error.ends_with("its fees are out of range"), "{error}");
}
