//! Finds a ledger's events and calls that belong to declared contracts, and makes their rows.

use std::collections::BTreeSet;

use foldhash::HashMap;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use stellar_xdr as xdr;

use super::table::{DecodedRow, Place, returned};
use super::{Callable, Decoder, callee, error_name, shape, undeclared};
use crate::contracts::VOID;
use crate::ledger::{Call, CallOutcome, Ledger, Operation, Transaction};
use crate::observe::metrics::metric;
use crate::schema::{Datum, Hex, Text};
use crate::tables::contract_calls::write_failure;
use crate::tables::{Numbered, TableId};

metric!(
    pub(super) MISFITS: Family<[(&'static str, &'static str); 1], Counter> = "decode_misfits",
    "Events and calls that did not fit the declaration of a table, and are only in call_events or contract_calls"
);

/// One ledger's rows, by the name of their table.
#[derive(Default)]
pub(in crate::tables) struct DecodedRows(HashMap<&'static str, Vec<DecodedRow>>);

impl DecodedRows {
    pub fn of<'l, 'a: 'l>(
        decoder: &Decoder,
        ledger: &Ledger<'a>,
        transactions: impl Iterator<Item = &'l Transaction<'a>>,
    ) -> Self {
        let mut rows = Self::default();
        for transaction in transactions {
            // A Soroban transaction has only one operation.
            let is_call = |operation: &Operation| matches!(operation.body, xdr::OperationBody::InvokeHostFunction(_));
            let Some(operation) = transaction.operations().next().filter(is_call) else { continue };
            rows.add_events(decoder, ledger, &operation);
            if decoder.has_call_tables {
                rows.add_calls(decoder, ledger, &operation);
            }
        }
        rows
    }

    pub fn of_table(&self, name: &str) -> &[DecodedRow] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    fn add_events<'a>(&mut self, decoder: &Decoder, ledger: &Ledger<'a>, operation: &Operation<'_, 'a>) {
        for (index, event) in (0..).zip(operation.events()) {
            let Some(id) = event.contract_id.as_ref().filter(|_| event.type_ == xdr::ContractEventType::Contract)
            else {
                continue;
            };
            let number = operation.transaction.events().len() as u32 + index;
            self.add_event(decoder, &Place { ledger, operation, contract: &id.0.0, number }, index, event);
        }
    }

    /// In each group of its contract, an event goes to the declarations that it fits most closely.
    fn add_event(&mut self, decoder: &Decoder, place: &Place, index: u32, event: &xdr::ContractEvent) {
        let xdr::ContractEventBody::V0(body) = &event.body;
        let mut has_row = false;
        for group in decoder.groups_of(place.contract) {
            let matches =
                group.events.iter().filter_map(|(it, table)| Some((group.spec.event_match(it, body)?, table)));
            let matches: Vec<_> = matches.collect();
            let closest = matches.iter().map(|(found, _)| found.closeness).max();
            for (found, table) in matches.iter().filter(|(found, _)| Some(found.closeness) == closest) {
                let row = table.row(place, [Datum::Long(index.into())], None, found.values.iter().copied());
                self.0.entry(table.id.name()).or_default().push(row);
                has_row = true;
            }
        }
        if !has_row {
            let declared = decoder.groups_of(place.contract).flat_map(|group| &group.events);
            let meant = declared.filter(|(event, _)| event.after_prefix(&body.topics).is_some());
            match meant.max_by_key(|(event, _)| event.prefix.len()) {
                Some((_, table)) => count_misfit(table.id, TableId::CALL_EVENTS, place),
                None => decoder
                    .groups_of(place.contract)
                    .for_each(|it| undeclared::note(&it.events, place.contract, &body.topics)),
            }
        }
    }

    fn add_calls<'a>(&mut self, decoder: &Decoder, ledger: &Ledger<'a>, operation: &Operation<'_, 'a>) {
        let calls = operation.calls(ledger.network);
        for (number, call) in (0..).zip(&calls.list) {
            let Some(contract) = callee(call) else { continue };
            let place = Place { ledger, operation, contract, number };
            let mut misfit = None;
            let mut has_row = false;
            for group in decoder.groups_of(contract) {
                let Some(Callable { function, table: Some(table), .. }) = group.functions.get(call.function) else {
                    continue;
                };
                let result = if let CallOutcome::Returned(result) = call.outcome { result } else { None };
                let arguments = group.spec.arguments(function, call.arguments, call.depth > 0);
                let Some(arguments) =
                    arguments.filter(|_| result.is_none_or(|it| group.spec.fits(returned(function), it)))
                else {
                    misfit = Some(table.id);
                    continue;
                };
                let name = error_name(Some(decoder), ledger, operation, &calls.list, number as usize);
                let outcome = call_values(&place, call, name, calls.is_complete);
                let row = table.row(&place, outcome, Some(result.unwrap_or(VOID)), arguments.iter());
                self.0.entry(table.id.name()).or_default().push(row);
                has_row = true;
            }
            if let Some(table) = misfit.filter(|_| !has_row) {
                count_misfit(table, TableId::CONTRACT_CALLS, &place);
            }
        }
    }
}

/// For the columns that only the tables of calls have.
fn call_values(place: &Place, call: &Call, error_name: Option<String>, is_traced: bool) -> [Datum<'static>; 9] {
    let error = match call.outcome {
        CallOutcome::Returned(_) => Datum::Null,
        CallOutcome::Failed(failure) => {
            shape::json(|json| write_failure(json, failure.map(|it| it.error), place.operation))
        }
    };
    [
        Datum::Long(place.number.into()),
        Datum::Long(call.depth.into()),
        shape::owned(call.caller),
        error,
        error_name.map_or(Datum::Null, |name| Datum::Text(name.into())),
        Datum::Bool(matches!(call.outcome, CallOutcome::Returned(_))),
        Datum::Bool(place.operation.transaction.successful),
        Datum::Bool(call.rolled_back),
        Datum::Bool(is_traced),
    ]
}

fn count_misfit(table: TableId, generic: TableId, place: &Place) {
    static LOGGED: Mutex<BTreeSet<TableId>> = Mutex::new(BTreeSet::new());
    MISFITS.get_or_create(&[("table", table.name())]).inc();
    if LOGGED.lock().insert(table) {
        let transaction = place.operation.transaction;
        tracing::warn!(
            "the row {} of {generic} does not fit the declaration of {table}, and so is not in that table. To see it: \
             ledgertap show {} --tx {} --tables {generic}. Further ones are only counted, in \
             ledgertap_decode_misfits_total",
            Numbered(transaction.id, place.number).to_text(),
            place.ledger.meta.position.sequence,
            Hex(transaction.hash).to_text(),
        );
    }
}
