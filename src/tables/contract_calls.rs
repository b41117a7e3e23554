use anyhow::Result;
use stellar_xdr as xdr;

use super::decoded::error_name;
use super::plain::{plain_column, write_plain_array};
use super::scval::write_error;
use super::{Numbered, Out, Profile, SnakeName, Table, TraceCode, Varies};
use crate::ledger::{CallOutcome, Ledger, Needs, Operation, Strkey, Toid};
use crate::schema::{Hex, Json, JsonWriter, Lossy, Time, table};

table! {
    /// One row for each call of a contract's function, nested and failed ones too, in the order in which they began.
    /// Values are plain JSON. Nested calls are known only from diagnostic events, which are outside consensus.
    pub table ContractCalls("contract_calls", History);

    /// `<transaction_id>-<call_index>`
    key = |row| Numbered(row.transaction_id, row.call_index);

    pub struct ContractCallRow<'a> {
        /// The transaction's id.
        transaction_id: Toid,
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]>,
        /// The operation's id.
        operation_id: Toid,
        /// Its place among its transaction's calls, from 0.
        call_index: u32,
        /// The `call_index` of the call that made it. No value at depth 0.
        parent_index: Option<u32>,
        /// 0 for the operation's own call, 1 for the calls that this one made, and so on.
        depth: u32,
        /// The contract that made the call. At depth 0, the operation's source account.
        caller: Strkey<'a>,
        /// The contract that was called.
        contract_id: Strkey<'a>,
        /// The function. The host itself calls `__constructor` and `__check_auth`.
        function_name: Lossy<'a>,
        /// The arguments, as an array. Of a nested call, the host reports a lone void as none, and a lone vector of two
        /// or more as its items.
        arguments: Json<'a>,
        /// What it returned. No value if that is void, or if it failed.
        result: Option<Json<'a>>,
        /// Why it failed: `{"contract":10}` for a contract's own code, and such as `{"auth":"invalid_action"}` for the
        /// host's. Where the meta does not say, the operation's result: `{"operation":"trapped"}`. No value if it
        /// returned.
        error: Option<Json<'a>>,
        /// What the host said where that error arose. No value if it said nothing.
        error_message: Option<Lossy<'a>>,
        /// Whether the call returned. A failure that its caller caught leaves the transaction successful.
        call_successful: bool,
        /// Whether the transaction took effect.
        successful: bool,
        /// Whether what it did was undone, by its own failure, an outer call's or the transaction's.
        rolled_back: bool,
        /// False if the meta lacks the diagnostic events of the transaction's calls, so that deeper ones are unknown.
        nested_calls_known: bool,
        /// How the operation went, as in `operations`. It can fail after its call has returned.
        operation_trace_code: Option<TraceCode>,
        /// The arguments as an object, by the names in the contract's spec. No value unless `--decode` names the contract
        /// and they fit its spec.
        named_arguments: Option<Json<'a>> => since(3),
        /// The name of the code in `error`, by the contract that raised it, which may be one that this one called. No
        /// value unless `--decode` names that contract, or the transaction shows it to be an asset's.
        error_name: Option<&'a str> => since(3),
        /// The ledger's number.
        ledger_sequence: u32,
        /// When the ledger closed.
        closed_at: Time,
    }
}

impl Table for ContractCalls {
    const PROFILE: Profile = Profile {
        needs: Needs { diagnostics: true, ..Needs::TRANSACTIONS },
        varies: Some(Varies::Traces),
        ..Profile::HISTORY.derived((0, 2))
    };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut arguments = JsonWriter::default();
        let mut named = JsonWriter::default();
        let mut ending = JsonWriter::default();
        let decoder = out.filter.decoder;
        out.each_transaction(ledger, |out, transaction| {
            // A Soroban transaction has only one operation.
            let Some(operation) = transaction.operations().next() else { return Ok(()) };
            let calls = operation.calls(ledger.network);
            for (call_index, call) in (0..).zip(&calls.list) {
                let (result, error, error_message) = match call.outcome {
                    CallOutcome::Returned(value) => {
                        (value.and_then(|value| plain_column(&mut ending, value)), None, None)
                    }
                    CallOutcome::Failed(failure) => {
                        let error = ending.build(|json| write_failure(json, failure.map(|it| it.error), &operation)).0;
                        (None, Some(error), failure.and_then(|failure| failure.message))
                    }
                };
                let error_name = error_name(decoder, ledger, &operation, &calls.list, call_index as usize);
                out.push(&ContractCallRow {
                    transaction_id: transaction.id,
                    transaction_hash: Hex(transaction.hash),
                    operation_id: operation.id,
                    call_index,
                    parent_index: call.parent,
                    depth: call.depth,
                    caller: call.caller,
                    contract_id: Strkey::from(&call.contract),
                    function_name: Lossy(call.function),
                    arguments: arguments.build(|json| write_plain_array(json, call.arguments)).0,
                    result,
                    error,
                    error_message: error_message.map(Lossy),
                    call_successful: matches!(call.outcome, CallOutcome::Returned(_)),
                    successful: transaction.successful,
                    rolled_back: call.rolled_back,
                    nested_calls_known: calls.is_complete,
                    operation_trace_code: operation.outcome().map(TraceCode::from),
                    named_arguments: decoder.and_then(|decoder| decoder.named_arguments(call, &mut named)),
                    error_name: error_name.as_deref(),
                    ledger_sequence: ledger.position.sequence,
                    closed_at: ledger.closed_at(),
                });
            }
            Ok(())
        })
    }
}

/// Appends a call's error, or if no event gives one, what the results say.
pub(super) fn write_failure(json: &mut JsonWriter, error: Option<&xdr::ScError>, operation: &Operation) {
    if let Some(error) = error {
        return write_error(json, error);
    }
    let transaction = operation.transaction;
    let (level, code) = match operation.result() {
        _ if transaction.successful => ("call", "Unknown"),
        Some(xdr::OperationResult::OpInner(outcome)) => ("operation", TraceCode::from(outcome).code),
        Some(refusal) => ("operation", refusal.name()),
        None => {
            let outer = transaction.result.value.result.result.name();
            ("transaction", transaction.inner_result().map_or(outer, |inner| inner.result.result.name()))
        }
    };
    json.object(|object| object.field(level, SnakeName(code)));
}
