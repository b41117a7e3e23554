use serde_json::json;
use stellar_xdr::{DiagnosticEvent, InvokeHostFunctionResult, OperationResultTr, ScVal};

use super::*;
use crate::sample::{asset_contract, contract, event, ledger, native, tx, val};

fn ping() -> ContractEvent {
    event::contract(&contract("c"), [val::symbol("ping"), ScVal::U32(1)], val::string("é"))
}

fn call() -> Op {
    emitting([ping()])
}

fn traced(operation: Op) -> Tx {
    tx("alice").op(operation).resource_fee(500).refund(20).diagnostics([event::diagnostic(None, [], ScVal::Void)])
}

#[test]
fn files_have_all_three_lists_of_events() {
    assert_rows(
        &files(&with_tx(traced(call())), TableId::CONTRACT_EVENTS),
        json!([
            {
                "operation_id": null, "data_decoded": { "i128": "600" },
                "contract_id": address(asset_contract(&native())),
            },
            { "operation_id": null, "data_decoded": { "i128": "-20" } },
            {
                "transaction_id": TRANSACTION, "operation_id": OPERATION, "successful": true,
                "contract_id": address(contract("c")), "type": 1, "type_string": "ContractEventTypeContract",
                "topics": [xdr64(&val::symbol("ping")), xdr64(&ScVal::U32(1))], "data": xdr64(&val::string("é")),
                "topics_decoded": [{ "symbol": "ping" }, { "u32": 1 }], "data_decoded": { "string": "\\xc3\\xa9" },
                "contract_event_xdr": xdr64(&DiagnosticEvent { in_successful_contract_call: true, event: ping() }),
            },
            {
                "operation_id": null, "contract_id": "", "type": 2, "topics": [], "topics_decoded": [],
                "data_decoded": "void",
            },
        ]),
    );
}

#[test]
fn the_stream_keeps_diagnostics_apart() {
    let meta = with_tx(traced(call()));
    let events = output(&meta, TableId::CONTRACT_EVENTS, Form::Stream);
    let diagnostics = output(&meta, TableId::DIAGNOSTIC_EVENTS, Form::Stream);
    assert_eq!(events.keys(), [0, 2, 1].map(|number| format!("{TRANSACTION}-{number}")));
    assert_eq!(diagnostics.keys(), [format!("{TRANSACTION}-0")]);
    assert_rows(
        &events.rows(),
        json!([
            { "event_name": "fee", "operation_type": null, "stage": "before_all_txs" },
            { "event_name": "ping", "operation_type": "invoke_host_function", "stage": null },
            { "event_name": "fee", "stage": "after_all_txs" },
        ]),
    );
    let expected = json!([{ "event_name": null, "operation_type": "invoke_host_function", "contract_id": null }]);
    assert_rows(&diagnostics.rows(), expected);
    assert_eq!(files(&meta, TableId::DIAGNOSTIC_EVENTS), files(&meta, TableId::CONTRACT_EVENTS)[3..]);
}

#[test]
fn the_stream_has_events_in_the_order_in_which_they_happened() {
    let early = [(0, 0), (1, 0), (0, 2), (0, 1), (1, 2), (1, 1)];
    let late = [(0, 0), (1, 0), (0, 2), (1, 2), (0, 1), (1, 1)];
    for (protocol, keys) in [(22, early), (23, late)] {
        let txs = [traced(call()), traced(call())].map(|tx| tx.meta_version(4));
        let events =
            output(&ledger(SEQUENCE).protocol(protocol).txs(txs).build(), TableId::CONTRACT_EVENTS, Form::Stream);
        assert_eq!(events.keys(), keys.map(|(place, number)| format!("{}-{number}", TRANSACTION + (place << 12))));
        assert!(events.records.iter().map(|record| record.rank).eq(0..6));
    }
}

#[test]
fn a_failed_call_keeps_its_fees_and_diagnostics() {
    let trapped = call().fails(OperationResultTr::InvokeHostFunction(InvokeHostFunctionResult::Trapped));
    let rows = files(&with_tx(traced(trapped)), TableId::CONTRACT_EVENTS);
    assert_eq!(column(&rows, "successful"), json!([false, false, false]));
    assert_eq!(column(&rows, "in_successful_contract_call"), json!([true, true, false]));
}

#[test]
fn meta_v3_has_the_calls_events_and_diagnostics() {
    let rows = files(&ledger(SEQUENCE).protocol(21).tx(traced(call())).build(), TableId::CONTRACT_EVENTS);
    assert_eq!(column(&rows, "operation_id"), json!([OPERATION, null]));
}
