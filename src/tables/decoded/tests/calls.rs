use stellar_xdr::{ContractEvent, ContractId, InvokeHostFunctionResult, LedgerKey, OperationResultTr, ScError};

use super::*;
use crate::sample::{asset_contract, entry, native, usd};

fn pool() -> Arc<Decoder> {
    decoder_of(
        &spec()
            .errors("Error", &[("Frozen", 10)])
            .function("quote", &["amounts: Vec<i128>"], "Result<i128, Error>")
            .function("note", &["text: Option<String>"], "()")
            .function("pay", &["to: Address", "amount: i128"], "()"),
    )
}

#[test]
fn a_call_has_its_arguments_and_result_by_type_however_the_host_reported_them() {
    let (router, pool_id) = (contract("router"), contract("pool"));
    let nested = |function, argument: ScVal, result| {
        [event::fn_call(Some(&router), &pool_id, function, &[argument]), event::fn_return(&pool_id, function, result)]
    };
    let trace = [
        nested("quote", val::vec([val::amount(1), val::amount(2)]), val::amount(3)),
        nested("quote", val::vec([val::amount(4)]), val::amount(i128::MAX)),
        nested("quote", val::vec([5u32.into()]), val::amount(0)),
        nested("quote", val::vec([]), true.into()),
        nested("note", ScVal::Void, ScVal::Void),
    ];
    let trace = [event::fn_call(None, &router, "go", &[])].into_iter().chain(trace.concat());
    let trace = trace.chain([event::fn_return(&router, "go", ScVal::Void)]);
    let meta = ledger_of(tx("alice").op(op::invoke(&router, "go", [])).diagnostics(trace));

    assert_eq!(
        select(&pool(), &meta, "pool_call_quote", &["call_index", "caller", "amounts", "result", "call_successful"]),
        json!([[1, address(&router), [1, 2], 3, true], [2, address(&router), [4], null, true]])
    );
    assert_eq!(
        select(&pool(), &meta, "contract_calls", &["named_arguments"]),
        json!([[null], [{"amounts": ["1", "2"]}], [{"amounts": ["4"]}], [null], [{"amounts": []}], [{"text": null}]])
    );
}

/// `pool.pay` fails with code 10, which `raiser` gave it if there is one.
fn failing(raiser: Option<&ContractId>, footprint: Vec<LedgerKey>) -> LedgerCloseMeta {
    let pool = contract("pool");
    let arguments = [val::address("bob"), val::amount(5)];
    let inner =
        |id| [event::fn_call(Some(&pool), id, "transfer", &[]), event::error(Some(id), ScError::Contract(10), "no")];
    let mut trace: Vec<ContractEvent> = vec![event::fn_call(None, &pool, "pay", &arguments)];
    trace.extend(raiser.into_iter().flat_map(inner));
    trace.push(event::error(Some(&pool), ScError::Contract(10), "escalating"));
    let trapped = OperationResultTr::InvokeHostFunction(InvokeHostFunctionResult::Trapped);
    let footprint = footprint.into_iter().chain([entry::contract_code("pool").key()]);
    ledger_of(
        tx("alice").op(op::invoke(&pool, "pay", arguments).fails(trapped)).footprint(footprint, []).diagnostics(trace),
    )
}

#[test]
fn an_error_has_the_name_that_the_contract_which_raised_it_gives() {
    let names = |meta| select(&pool(), &meta, "contract_calls", &["error_name"]);
    let line = vec![entry::trustline("bob", &usd()).key()];

    assert_eq!(names(failing(None, vec![])), json!([["Frozen"]]));
    assert_eq!(names(failing(Some(&contract("stranger")), line.clone())), json!([[null], [null]]));
    assert_eq!(names(failing(Some(&asset_contract(&usd())), line)), json!([["BalanceError"], ["BalanceError"]]));
    assert_eq!(names(failing(Some(&asset_contract(&native())), vec![])), json!([["BalanceError"], ["BalanceError"]]));
    assert_eq!(
        select(&pool(), &failing(None, vec![]), "pool_call_pay", &["amount", "error", "error_name", "rolled_back"]),
        json!([[5, {"contract": 10}, "Frozen", true]])
    );
}
