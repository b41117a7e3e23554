//! A ledger's rows, laid out for reading.

use std::io::{Result, Write};

use crate::cli::fields::{ShownRow, shown};
use crate::observe::counted;
use crate::ops::show::Report;
use crate::schema::{Civil, Column, Form, Revision, Text, Type};
use crate::tables::{EntryState, TableId};

/// The heading says these, or the order of the rows does.
const IMPLIED: [&str; 4] = ["position", "ledger_sequence", "closed_at", "ledger_closed_at"];

/// And these too, when there is one transaction.
const OF_THE_TRANSACTION: [&str; 2] = ["transaction_hash", "transaction_id"];

/// Longer base64 is no use to the eye.
const MOST_BASE64: usize = 90;

/// Writes each of the `asked` tables that has rows. Of those that are `left_out`, it only says how many.
pub fn write(report: &Report, asked: &[TableId], left_out: &[TableId], out: &mut impl Write) -> Result<()> {
    let closed_at = Civil::from_unix(report.position.closed_at.div_euclid(1000)).to_text();
    writeln!(out, "Ledger {}, closed at {closed_at}Z, protocol {}", report.position.sequence, report.protocol)?;
    if let Some(hash) = report.transaction {
        writeln!(out, "Transaction {}\n", const_hex::encode(hash))?;
        super::summary::write(report, out)?;
    }
    let tables = Vec::from_iter(report.tables.iter().filter(|(table, rows)| asked.contains(table) && !rows.is_empty()));
    for (table, rows) in &tables {
        let heading = format!("{table}: {}", counted(rows.len(), "row"));
        if left_out.contains(table) {
            writeln!(out, "\n{heading}, shown with --tables {table}")?;
            continue;
        }
        writeln!(out, "\n{heading}")?;
        let mut columns = table.schema().columns(Form::Stream, Revision::LATEST);
        columns.retain(|column| {
            let is_said = report.transaction.is_some() && OF_THE_TRANSACTION.contains(&column.name);
            !IMPLIED.contains(&column.name) && !is_said
        });
        for (index, row) in rows.iter().enumerate() {
            let row: ShownRow = serde_json::from_str(row)?;
            match table.schema().has_column("parent_index") {
                true => write_call(&row, report.transaction.is_none(), out)?,
                false => write_row(&row, &columns, index == 0, out)?,
            }
        }
    }
    if tables.is_empty() {
        writeln!(out, "\nNo rows in these tables.")?;
    }
    Ok(())
}

fn write_row(row: &ShownRow, columns: &[Column], is_first: bool, out: &mut impl Write) -> Result<()> {
    if !is_first {
        writeln!(out)?;
    }
    let width = columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
    for column in columns {
        let Some(value) = shown(row, column.name) else { continue };
        let value = match column.ty {
            Type::Bytes if value.len() > MOST_BASE64 => {
                format!("({} bytes)", value.trim_end_matches('=').len() * 3 / 4)
            }
            Type::Int if column.name == "ledger_entry_change" && value.parse() == Ok(EntryState::EVICTED) => {
                value + " (evicted)"
            }
            _ => value,
        };
        writeln!(out, "  {:width$}  {value}", column.name)?;
    }
    Ok(())
}

/// A call is one line, indented under the call that made it.
fn write_call(row: &ShownRow, names_transaction: bool, out: &mut impl Write) -> Result<()> {
    let text = |name| shown(row, name).unwrap_or_default();
    if text("call_index") == "0" {
        let transaction = if names_transaction { format!(" in {}", text("transaction_hash")) } else { String::new() };
        let caveat = if text("nested_calls_known") == "true" { "" } else { " (nested calls are unknown)" };
        writeln!(out, "  by {}{transaction}{caveat}", text("caller"))?;
    }
    let ending = match (shown(row, "error_name").or_else(|| shown(row, "error")), shown(row, "error_message")) {
        (Some(error), Some(message)) => format!(" failed with {error}: {message}"),
        (Some(error), None) => format!(" failed with {error}"),
        (None, _) => {
            let result = shown(row, "result").map(|result| format!(" = {result}")).unwrap_or_default();
            result + if text("rolled_back") == "true" { " (rolled back)" } else { "" }
        }
    };
    // The host allows 100 frames, but a lake can say anything.
    let indent = 4 + 2 * text("depth").parse().unwrap_or(0).min(100);
    let arguments = shown(row, "named_arguments").unwrap_or_else(|| text("arguments"));
    writeln!(out, "{:indent$}{}.{} {arguments}{ending}", "", text("contract_id"), text("function_name"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Position;

    fn laid_out(tables: Vec<(TableId, Vec<&str>)>) -> String {
        let owned = |(table, rows): (_, Vec<&str>)| (table, rows.into_iter().map(str::to_owned).collect());
        let position = Position { sequence: 7, ..Position::default() };
        let report =
            Report { position, protocol: 23, transaction: None, tables: tables.into_iter().map(owned).collect() };
        let mut out = Vec::new();
        write(&report, TableId::BUILT_IN, &[TableId::DIAGNOSTIC_EVENTS], &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_row_has_a_line_for_each_value_and_text_cannot_steer_the_terminal() {
        let row = r#"{"position":1,"amount":922337203685.4775807,"to":null,"memo":"a\u001b[2J\nb\u009b"}"#;
        let text = laid_out(vec![(TableId::TOKEN_TRANSFER, vec![row]), (TableId::DIAGNOSTIC_EVENTS, vec!["{}", "{}"])]);

        let lines: Vec<_> = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        assert_eq!(
            lines[..4],
            [
                "Ledger 7, closed at 1970-01-01T00:00:00Z, protocol 23",
                "",
                "token_transfer: 1 row",
                "amount 922337203685.4775807"
            ]
        );
        assert!(lines[4].starts_with("memo a") && lines[4].contains("[2J"), "{text}");
        assert_eq!(lines[5..], ["", "diagnostic_events: 2 rows, shown with --tables diagnostic_events"]);
        assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n'));
    }

    #[test]
    fn calls_are_a_tree() {
        let outer = r#"{"call_index":0,"depth":0,"caller":"G","transaction_hash":"ab","nested_calls_known":true,"contract_id":"C1","function_name":"f","arguments":[1],"result":"5"}"#;
        let inner = r#"{"call_index":1,"depth":1,"contract_id":"C2","function_name":"g","arguments":[],"error":{"contract":3},"error_message":"no"}"#;
        let text = laid_out(vec![(TableId::CONTRACT_CALLS, vec![outer, inner])]);

        assert!(
            text.ends_with("  by G in ab\n    C1.f [1] = 5\n      C2.g [] failed with {\"contract\":3}: no\n"),
            "{text}"
        );
    }
}
