//! The traces here have the shapes that the host writes.

use serde_json::json;
use stellar_xdr::{ContractEvent, InvokeHostFunctionResult, OperationResultTr, ScError, ScErrorCode, ScVal};

use super::*;
use crate::sample::{Token, contract, digest, event, muxed, op, tx, usd, val};

const DENIED: ScError = ScError::Auth(ScErrorCode::InvalidAction);

/// `caller` is empty for the operation.
fn call(caller: &str, callee: &str, function: &str) -> ContractEvent {
    event::fn_call(Some(&contract(caller)).filter(|_| !caller.is_empty()), &contract(callee), function, &[])
}

fn returns(callee: &str, function: &str, value: u32) -> ContractEvent {
    event::fn_return(&contract(callee), function, ScVal::U32(value))
}

fn error(running: &str, error: ScError, message: &str) -> ContractEvent {
    event::error(Some(&contract(running)).filter(|_| !running.is_empty()), error, message)
}

fn invoking() -> Op {
    op::invoke(contract("a"), "f", [])
}

fn failing(result: InvokeHostFunctionResult) -> Op {
    invoking().fails(OperationResultTr::InvokeHostFunction(result))
}

fn calls(operation: Op, trace: impl IntoIterator<Item = ContractEvent>) -> Vec<Value> {
    stream(&with_tx(tx(muxed("alice", 1)).op(operation).diagnostics(trace)), TableId::CONTRACT_CALLS)
}

#[test]
fn calls_nest_under_their_callers() {
    let trace = [
        call("", "a", "f"),
        call("a", "b", "g"),
        call("b", "c", "h"),
        returns("c", "h", 3),
        returns("b", "g", 2),
        call("a", "c", "h"),
        returns("c", "h", 4),
        returns("a", "f", 1),
    ];
    assert_rows(
        &calls(invoking(), trace),
        json!([
            {
                "transaction_id": TRANSACTION, "operation_id": OPERATION, "call_index": 0, "parent_index": null,
                "depth": 0, "caller": address("alice"), "contract_id": address(contract("a")), "function_name": "f",
                "arguments": [], "result": 1, "error": null, "call_successful": true, "successful": true,
                "rolled_back": false, "nested_calls_known": true,
            },
            { "call_index": 1, "parent_index": 0, "depth": 1, "caller": address(contract("a")), "result": 2 },
            { "parent_index": 1, "depth": 2, "caller": address(contract("b")), "result": 3 },
            { "parent_index": 0, "depth": 1, "result": 4 },
        ]),
    );
}

#[test]
fn a_caught_failure_takes_back_only_its_own_calls() {
    let trace = [
        call("", "a", "f"),
        call("a", "b", "g"),
        call("b", "c", "h"),
        returns("c", "h", 3),
        call("b", "c", "h"),
        error("c", ScError::Contract(13), "no trustline"),
        error("b", ScError::Contract(13), "contract call failed"),
        error("a", ScError::Contract(13), "contract try_call failed"),
        call("a", "b", "g"),
        returns("b", "g", 2),
        returns("a", "f", 1),
    ];
    let failed = |parent| {
        json!({
            "parent_index": parent, "call_successful": false, "successful": true, "rolled_back": true, "result": null,
            "error": { "contract": 13 }, "error_message": "no trustline",
        })
    };
    assert_rows(
        &calls(invoking(), trace),
        json!([
            { "call_successful": true, "rolled_back": false, "error": null },
            failed(0),
            { "parent_index": 1, "call_successful": true, "rolled_back": true, "result": 3 },
            failed(1),
            { "parent_index": 0, "depth": 1, "call_successful": true, "rolled_back": false },
        ]),
    );
}

#[test]
fn a_failure_without_an_event_of_its_own_still_ends_its_call() {
    let missing = ScError::Storage(ScErrorCode::MissingValue);
    let trace = [
        call("", "a", "f"),
        call("a", "gone", "g"),
        error("a", missing, "no such contract"),
        call("a", "b", "g"),
        call("a", "b", "g"),
        returns("a", "f", 1),
    ];
    let silent = json!({ "depth": 1, "call_successful": false, "error": { "call": "unknown" } });
    assert_rows(
        &calls(invoking(), trace),
        json!([{ "result": 1 }, { "depth": 1, "error": { "storage": "missing_value" } }, silent, silent]),
    );
}

#[test]
fn a_trap_unwinds_every_frame_and_each_keeps_its_own_error() {
    let trace = [
        call("", "a", "f"),
        call("a", "b", "g"),
        call("b", "wallet", "__check_auth"),
        error("wallet", ScError::Contract(5), "bad signature"),
        error("wallet", ScError::Contract(5), "escalating error"),
        error("b", DENIED, "failed account authentication"),
        error("a", DENIED, "contract call failed"),
        event::host_fn_failed(DENIED),
    ];
    let denied = json!({
        "call_successful": false, "successful": false, "error": { "auth": "invalid_action" },
        "error_message": "failed account authentication",
    });
    assert_rows(
        &calls(failing(InvokeHostFunctionResult::Trapped), trace),
        json!([denied, denied, { "depth": 2, "error": { "contract": 5 }, "error_message": "bad signature" }]),
    );
}

#[test]
fn a_wallet_that_refuses_its_own_call_keeps_its_own_error() {
    let refusal = ScError::Contract(4);
    let report = |running: Option<&_>| {
        let text = val::string("failed account authentication with error");
        let data = val::vec([text, val::address(contract("a")), ScVal::Error(refusal.clone())]);
        event::diagnostic(running, [val::symbol("error"), ScVal::Error(DENIED)], data)
    };
    let denied = json!({
        "function_name": "f", "error": { "auth": "invalid_action" },
        "error_message": "failed account authentication with error",
    });
    let refused =
        |message| json!({ "function_name": "__check_auth", "error": { "contract": 4 }, "error_message": message });
    for message in [Some("not a signer"), None] {
        let trace = [call("", "a", "f"), call("a", "a", "__check_auth")]
            .into_iter()
            .chain(message.map(|message| error("a", refusal.clone(), message)))
            .chain([
                report(Some(&contract("a"))),
                error("a", DENIED, "escalating error"),
                event::host_fn_failed(DENIED),
            ]);
        assert_rows(&calls(failing(InvokeHostFunctionResult::Trapped), trace), json!([denied, refused(message)]));
    }

    // The host itself asks before it creates a contract.
    let creation = op::create_contract("new", &digest("wasm"), [])
        .fails(OperationResultTr::InvokeHostFunction(InvokeHostFunctionResult::Trapped));
    let trace = [call("", "a", "__check_auth"), report(None), event::host_fn_failed(DENIED)];
    assert_rows(&calls(creation, trace), json!([refused(None)]));
}

#[test]
fn an_error_that_was_caught_is_not_why_the_catcher_failed() {
    let budget = ScError::Budget(ScErrorCode::ExceededLimit);
    let trace = [
        call("", "a", "f"),
        call("a", "b", "g"),
        call("b", "c", "h"),
        error("c", ScError::Contract(1), "no"),
        error("b", ScError::Contract(1), "contract try_call failed"),
        event::host_fn_failed(budget.clone()),
        error("", budget, "too many instructions"),
    ];
    let spent = json!({ "error": { "budget": "exceeded_limit" }, "error_message": "too many instructions" });
    let rows = calls(failing(InvokeHostFunctionResult::ResourceLimitExceeded), trace);
    assert_rows(&rows, json!([spent, spent, { "error": { "contract": 1 } }]));
}

#[test]
fn constructors_nest_like_other_calls() {
    let arguments = [val::vec([ScVal::U32(1), ScVal::U32(2)])];
    let trace = [
        call("", "wallet", "__check_auth"),
        returns("wallet", "__check_auth", 0),
        event::fn_call(None, &contract("a"), "__constructor", &arguments),
        call("a", "b", "__constructor"),
        returns("b", "__constructor", 0),
        returns("a", "__constructor", 0),
    ];
    assert_rows(
        &calls(op::create_contract("a", &digest("code"), arguments), trace),
        json!([
            { "depth": 0, "function_name": "__check_auth" },
            { "depth": 0, "parent_index": null, "function_name": "__constructor", "arguments": [[1, 2]] },
            { "depth": 1, "parent_index": 1, "call_successful": true },
        ]),
    );
}

#[test]
fn a_contract_cannot_forge_a_call_with_its_own_events() {
    let forged = |event| ContractEvent { type_: stellar_xdr::ContractEventType::Contract, ..event };
    let trace =
        [call("", "a", "f"), forged(call("a", "bank", "pay")), forged(returns("a", "f", 9)), returns("a", "f", 1)];
    assert_rows(&calls(invoking(), trace), json!([{ "result": 1 }]));
}

#[test]
fn without_a_trace_the_operation_gives_the_top_call() {
    let asked = op::invoke(contract("a"), "f", [val::amount(5)]).returning(val::symbol("ok"));
    assert_rows(
        &calls(asked, []),
        json!([{ "depth": 0, "arguments": ["5"], "result": "ok", "call_successful": true, "nested_calls_known": false }]),
    );
    assert_rows(
        &calls(failing(InvokeHostFunctionResult::EntryArchived), []),
        json!([{ "call_successful": false, "error": { "operation": "entry_archived" }, "nested_calls_known": false }]),
    );
    let never_begun = [error("", ScError::Value(ScErrorCode::InvalidInput), "archived")];
    assert_rows(
        &calls(failing(InvokeHostFunctionResult::EntryArchived), never_begun),
        json!([{ "function_name": "f", "error": { "value": "invalid_input" }, "error_message": "archived" }]),
    );
    assert_rows(
        &calls(op::create_contract("a", &digest("code"), []).returning(val::address(contract("a"))), []),
        json!([{ "contract_id": address(contract("a")), "function_name": "__constructor", "result": null }]),
    );
    for operation in
        [op::upload_wasm("code"), op::create_asset_contract(&usd()), op::extend_ttl(1), op::bump_sequence(1)]
    {
        assert_eq!(calls(operation, []).len(), 0);
    }
}

#[test]
fn a_trace_that_breaks_off_does_not_fail_a_call_that_succeeded() {
    assert_rows(
        &calls(invoking().returning(ScVal::U32(1)), [call("", "a", "f"), call("a", "b", "g")]),
        json!([
            { "call_successful": true, "result": 1, "nested_calls_known": false },
            { "call_successful": true, "result": null },
        ]),
    );
}

#[test]
fn call_events_are_the_calls_rows_of_contract_events_under_the_same_keys() {
    let swap = event::contract(
        &contract("a"),
        [
            val::string("SwapPair"),
            val::address("bob"),
            val::amount(-7),
            val::vec([val::symbol("x")]),
            ScVal::Bool(true),
        ],
        val::record([("amount", val::amount(1i128 << 100)), ("to", val::address(contract("b")))]),
    );
    let bare = event::contract(&contract("a"), [], ScVal::Void);
    let payment = op::payment("bob", &usd(), 1).event(Token::asset(&usd()).transfer("alice", "bob", 1));
    let txs = [tx("alice").op(payment), tx("alice").op(invoking().events([swap, bare])).resource_fee(500).refund(20)];
    let meta = sample::ledger(SEQUENCE).txs(txs).build();

    let events = output(&meta, TableId::CALL_EVENTS, Form::Stream);
    let mut all = output(&meta, TableId::CONTRACT_EVENTS, Form::Stream);
    all.records.retain(|record| record.row["operation_type"] == "invoke_host_function");
    assert_eq!(events.keys(), all.keys());
    assert_rows(
        &events.rows(),
        json!([
            {
                "event_name": "SwapPair", "topic_0": "SwapPair", "topic_1": address("bob"), "topic_2": "-7",
                "topic_3": "[\"x\"]", "topics": ["SwapPair", address("bob"), "-7", ["x"], true],
                "data": { "amount": (1i128 << 100).to_string(), "to": address(contract("b")) },
            },
            { "event_name": null, "topic_0": null, "topics": [], "data": null },
        ]),
    );
}

#[test]
fn a_map_is_an_object_only_if_no_key_can_hide_another() {
    let one = || ScVal::U32(1);
    let pairs = |key: Value| json!([{ "key": key, "value": 1 }, { "key": key, "value": 1 }]);
    for (value, expected) in [
        (val::map([(val::string("z\"\n"), one()), (val::symbol("a"), ScVal::Void)]), json!({ "z\"\n": 1, "a": null })),
        (val::map([]), json!({})),
        (val::map([(one(), val::bytes([0, 255]))]), json!([{ "key": 1, "value": "00ff" }])),
        (val::map([(val::string("a"), one()), (val::symbol("a"), one())]), pairs(json!("a"))),
        (val::map([(val::string(b"\0"), one()), (val::string(b"\xff"), one())]), pairs(json!("\u{fffd}"))),
        (
            val::vec([ScVal::U64(u64::MAX), ScVal::I64(-1), ScVal::from(u128::MAX)]),
            json!([u64::MAX, -1, u128::MAX.to_string()]),
        ),
        (ScVal::Error(DENIED), json!({ "error": { "auth": "invalid_action" } })),
    ] {
        let meta = with_op(invoking().event(event::contract(&contract("a"), [], value)));
        assert_eq!(stream(&meta, TableId::CALL_EVENTS)[0]["data"], expected);
    }
}
