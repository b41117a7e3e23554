//! What a person first wants to know of a transaction: whether it succeeded, why not, who paid, and what moved.

use std::io::{Result, Write};

use crate::cli::fields::{self, ShownRow, shown};
use crate::ops::show::Report;
use crate::schema::{AmountText, Text};
use crate::tables::TableId;

/// Those that it is made from.
pub const TABLES: [TableId; 4] =
    [TableId::TRANSACTIONS, TableId::OPERATIONS, TableId::CONTRACT_CALLS, TableId::TOKEN_TRANSFER];

/// More would push the result off the screen.
const MOST_MOVEMENTS: usize = 12;

/// The `report` is of one transaction.
pub fn write(report: &Report, out: &mut impl Write) -> Result<()> {
    let [transactions, operations, calls, transfers] = TABLES.map(|wanted| {
        let rows = report.tables.iter().filter(|(table, _)| *table == wanted).flat_map(|(_, rows)| rows);
        rows.map(|row| serde_json::from_str(row)).collect::<serde_json::Result<Vec<ShownRow>>>()
    });
    let (transactions, operations, calls, transfers) = (transactions?, operations?, calls?, transfers?);
    let Some(transaction) = transactions.first() else { return Ok(()) };
    let text = |column| shown(transaction, column).unwrap_or_default();
    let mut say = |label: &str, lines: Vec<String>| {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        labels.zip(lines).try_for_each(|(label, line)| writeln!(out, "  {label:8}{line}"))
    };

    if text("successful") == "true" {
        say("Result", vec!["succeeded".to_owned()])?;
    } else {
        let code = shown(transaction, "inner_result_code").unwrap_or_else(|| text("transaction_result_code"));
        say("Result", vec![format!("failed: {}", bare(&code))])?;
        say("Cause", failed_operations(&operations).chain(failed_call(&calls)).collect())?;
    }
    say("Source", vec![text("account")])?;
    let fee = text("fee_charged").parse::<i128>().map(|stroops| AmountText(stroops).to_text()).unwrap_or_default();
    say("Fee", vec![format!("{fee} XLM, paid by {}", text("fee_payer"))])?;
    say("Memo", shown(transaction, "memo").into_iter().collect())?;
    say("Moved", movements(&transfers))
}

/// A result's code without the name of its type.
fn bare(code: &str) -> &str {
    code.split_once("ResultCode").map_or(code, |(_, bare)| bare)
}

fn failed_operations(operations: &[ShownRow]) -> impl Iterator<Item = String> {
    (1..).zip(operations).filter_map(|(number, operation)| {
        let code = shown(operation, "operation_trace_code").or_else(|| shown(operation, "operation_result_code"))?;
        let kind = shown(operation, "type_string")?;
        (!code.ends_with("Success")).then(|| format!("operation {number} ({kind}): {}", bare(&code)))
    })
}

/// The call in which the outermost one's error arose. A failure that its caller caught is not the cause.
fn failed_call(calls: &[ShownRow]) -> Option<String> {
    let mut culprit = calls.first().filter(|call| shown(call, "error").is_some())?;
    loop {
        let last_child = calls.iter().rfind(|call| shown(call, "parent_index") == shown(culprit, "call_index"));
        match last_child.filter(|child| shown(child, "error").is_some()) {
            Some(child) => culprit = child,
            None => break,
        }
    }
    let describe = |call: &ShownRow| {
        let error = shown(call, "error_name").or_else(|| shown(call, "error"))?;
        let message = shown(call, "error_message").map(|message| format!(": {message}")).unwrap_or_default();
        Some(format!("{}.{} failed with {error}{message}", shown(call, "contract_id")?, shown(call, "function_name")?))
    };
    match shown(culprit, "error") == shown(&calls[0], "error") {
        true => describe(culprit),
        false => Some(format!("{}, after {}", describe(&calls[0])?, describe(culprit)?)),
    }
}

fn movements(transfers: &[ShownRow]) -> Vec<String> {
    let describe = |row: &ShownRow| {
        let topic = shown(row, "event_topic").filter(|topic| topic != "fee")?;
        let mut line = format!("{} {}", fields::amount(row, "amount")?, fields::token(row));
        line.extend(["from", "to"].map(|side| Some(format!(" {side} {}", shown(row, side)?))).into_iter().flatten());
        Some(if topic == "transfer" { line } else { format!("{line} ({topic})") })
    };
    let mut lines = Vec::from_iter(transfers.iter().filter_map(describe));
    if lines.is_empty() {
        lines.push("nothing but the fee".to_owned());
    } else if lines.len() > MOST_MOVEMENTS {
        let more = lines.split_off(MOST_MOVEMENTS).len();
        lines.push(format!("and {more} more, in token_transfer"));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_the_deepest_call_whose_failure_was_not_caught() {
        let call = |index: u32, parent: &str, error: &str| {
            format!(
                r#"{{"call_index":{index},"parent_index":{parent},"contract_id":"C{index}","function_name":"f","error":{error}}}"#
            )
        };
        let cause = |calls: &[String]| {
            failed_call(&Vec::from_iter(calls.iter().map(|call| serde_json::from_str(call).unwrap())))
        };
        let (outer, caught) = (call(0, "null", "7"), call(1, "0", "3"));

        let passed_on = [outer.clone(), caught.clone(), call(2, "0", "7"), call(3, "2", "7")];
        assert_eq!(cause(&passed_on).unwrap(), "C3.f failed with 7");
        assert_eq!(cause(&[outer.clone(), caught.clone(), call(2, "0", "null")]).unwrap(), "C0.f failed with 7");
        assert_eq!(cause(&[outer, caught.clone()]).unwrap(), "C0.f failed with 7, after C1.f failed with 3");
        assert_eq!(cause(&[call(0, "null", "null"), caught]), None);
    }
}
