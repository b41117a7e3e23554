//! The tables to which another exporter gives other keys, so that a ledger's rows are only comparable as a whole.

use std::collections::BTreeMap;

use super::super::row::JsonRow;
use super::Variation;
use crate::tables::{TableId, Varies};

/// Before this protocol, an exporter that adds classic events also rewrites asset contracts' events.
const UNIFIED_EVENTS: u32 = 23;
/// The columns of a call that its diagnostic events fill in, or move.
const TRACED: &[&str] = &[
    "position",
    "call_index",
    "nested_calls_known",
    "result",
    "error",
    "error_message",
    "call_successful",
    "rolled_back",
];

/// What can give a table other rows.
pub fn of_rows(table: TableId) -> Option<Variation> {
    table.profile().varies.map(|varies| match varies {
        Varies::Diagnostics | Varies::Traces => Variation::Diagnostics,
        Varies::ClassicEvents | Varies::FeeEvents => Variation::ClassicEvents,
    })
}

/// Whether [`of_rows`] accounts for the two sides of a table in one ledger: rows with their keys, of which none is lost.
pub fn explains_rows(table: TableId, protocol: u32, mut sides: [Vec<(&[u8], JsonRow)>; 2]) -> bool {
    sides.iter_mut().for_each(|rows| rows.sort_by_cached_key(|(_, row)| row.get::<i64>("position")));
    let has_other_count = sides[0].len() != sides[1].len();
    let rows = sides.each_ref().map(|rows| Vec::from_iter(rows.iter().map(|(_, row)| row)));
    match table.profile().varies {
        Some(Varies::Diagnostics) => has_other_count,
        Some(Varies::ClassicEvents) => {
            let is_call =
                |row: &&JsonRow| row.get::<String>("operation_type").is_some_and(|of| of == "invoke_host_function");
            let calls = rows.each_ref().map(|rows| Vec::from_iter(rows.iter().copied().filter(is_call)));
            let one_has_only_calls = calls.iter().zip(&rows).any(|(calls, all)| calls.len() == all.len());
            has_other_count && one_has_only_calls && are_same_events(protocol, &calls)
        }
        Some(Varies::FeeEvents) => {
            // A transaction's fee events take its first numbers.
            let lacks_fees = sides.each_ref().map(|rows| rows.iter().any(|(key, _)| key.ends_with(b"-0")));
            lacks_fees[0] != lacks_fees[1] && are_same_events(protocol, &rows)
        }
        Some(Varies::Traces) => are_same_calls(&rows),
        None => false,
    }
}

fn are_same_events(protocol: u32, [one, other]: &[Vec<&JsonRow>; 2]) -> bool {
    let is_content = |column: &str| {
        column.starts_with("topic")
            || column.starts_with("data")
            || ["event_name", "contract_event_xdr"].contains(&column)
    };
    let may_differ = |column: &String| column == "position" || (protocol < UNIFIED_EVENTS && is_content(column));
    one.len() == other.len() && one.iter().zip(other).all(|(one, other)| one.differing(other).iter().all(may_differ))
}

/// Whether some transactions were traced on one side only, and the calls of all others are the same.
fn are_same_calls(sides: &[Vec<&JsonRow>; 2]) -> bool {
    let mut transactions = BTreeMap::<Option<i64>, [Vec<&JsonRow>; 2]>::new();
    for (side, rows) in sides.iter().enumerate() {
        rows.iter().for_each(|row| transactions.entry(row.get("transaction_id")).or_default()[side].push(row));
    }
    let differ_only_in = |one: &JsonRow, other: &JsonRow, columns: &[&str]| {
        one.differing(other).iter().all(|column| columns.contains(&column.as_str()))
    };
    let is_blind =
        |rows: &[&JsonRow]| rows.len() <= 1 && rows.iter().all(|row| row.get("nested_calls_known") == Some(false));
    let is_traced =
        |rows: &[&JsonRow]| rows.len() > 1 || rows.iter().any(|row| row.get("nested_calls_known") == Some(true));
    // Only a trace shows whether a new contract has a constructor.
    let is_guess = |row: &JsonRow| row.get::<String>("function_name").is_some_and(|name| name == "__constructor");
    let is_part = |blind: &[&JsonRow], traced: &[&JsonRow]| {
        let is_in_trace =
            |row: &JsonRow| is_traced(traced) && traced.iter().any(|call| differ_only_in(row, call, TRACED));
        is_blind(blind) && blind.first().map_or(is_traced(traced), |row| is_in_trace(row) || is_guess(row))
    };
    transactions.retain(|_, [one, other]| {
        one.len() != other.len() || !one.iter().zip(other).all(|(one, other)| differ_only_in(one, other, &["position"]))
    });
    !transactions.is_empty() && transactions.values().all(|[one, other]| is_part(one, other) || is_part(other, one))
}
