//! `history`.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;

use super::fields::{self, ShownRow, shown};
use super::print_line;
use super::range::LookupRangeArgs;
use super::source::SourceArgs;
use crate::error::{Fault, fault};
use crate::observe::progress::suspend;
use crate::observe::text::printable_json;
use crate::ops::history::statement;
use crate::shutdown::Shutdown;
use crate::watch::Subject;

const HEADINGS: [&str; 8] = ["Closed at", "Ledger", "Kind", "Amount", "Balance", "Token", "Counterparty", "Memo"];

#[derive(Args)]
pub struct HistoryArgs {
    /// An account (G… or M…), a contract (C…) or a pool (L…)
    // Not parsed by clap, whose error would repeat a secret key.
    #[arg(value_name = "SUBJECT")]
    subject: String,

    /// Print JSON lines on a terminal too
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    range: LookupRangeArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl HistoryArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let holder = self.holder()?;
        let range = self.range.asked();
        range.check()?;
        let reader = self.source.reader(self.source.open_source(false, shutdown)?);
        let Some(ledgers) = range.or_last_day(&*reader.source, shutdown)? else { return Ok(()) };
        let title = format!("balance changes of {holder} in ledgers {} to {}", ledgers.start(), ledgers.end());
        if self.json || !std::io::stdout().is_terminal() {
            tracing::info!("reading the {title}");
            return statement(&holder, &reader, ledgers, shutdown, |row| suspend(|| print_line(&*printable_json(row))));
        }
        print_line(format!("The {title}\n"))?;
        let mut table = Table::default();
        statement(&holder, &reader, ledgers, shutdown, |row| {
            let lines = table.add(&serde_json::from_str(row)?);
            suspend(|| print_line(lines))
        })?;
        print_line(table.ending())
    }

    fn holder(&self) -> Result<Subject> {
        let text = self.subject.trim();
        let subject = text.parse().map_err(|why| Fault::usage(format!("the subject was refused: {why:#}")))?;
        if matches!(subject, Subject::Asset(_)) {
            fault!(
                Usage, "{subject} is an asset, and a statement is of one holder";
                "for all its holders, run: ledgertap export_parquet --tables balance_changes --watch {subject}"
            );
        }
        if matches!(subject, Subject::Code(_)) {
            fault!(Usage, "{subject} is a hash, and a statement is of one holder"; "for a transaction, run: ledgertap show {subject}");
        }
        if text.starts_with(['M', 'm']) {
            tracing::warn!("a muxed address has no balance of its own, so this is the statement of all of {subject}");
        }
        Ok(subject)
    }
}

/// The rows come one by one, so the columns have fixed widths.
#[derive(Default)]
struct Table {
    /// By each token's full name, its balance after the last row, if that is known.
    balances: BTreeMap<String, Option<String>>,
}

impl Table {
    /// The row's line, after the headings if it is the first.
    fn add(&mut self, row: &ShownRow) -> String {
        let headings = if self.balances.is_empty() { line(HEADINGS.map(str::to_owned)) + "\n" } else { String::new() };
        let text = |column| shown(row, column).unwrap_or_default();
        let (token, balance) = (fields::token(row), fields::amount(row, "balance"));
        let muxed_id = shown(row, "muxed_id").filter(|id| *id != text("memo")).map(|id| format!("muxed id {id}"));
        let cells = [
            format!("{:.19}Z", text("closed_at")),
            text("ledger_sequence"),
            text("kind"),
            fields::amount(row, "amount").unwrap_or_default(),
            balance.clone().unwrap_or_default(),
            shortened(&token),
            text("counterparty"),
            Vec::from_iter(muxed_id.into_iter().chain(shown(row, "memo"))).join(", "),
        ];
        let last = self.balances.entry(token).or_default();
        *last = balance.or(last.take());
        headings + &line(cells)
    }

    /// Anyone can issue a token of the same code, so it names each in full.
    fn ending(&self) -> String {
        if self.balances.is_empty() {
            return "None. To look further back, give --start-time, such as 7d.".to_owned();
        }
        let balance = |(token, balance): (_, &Option<String>)| {
            format!("\n{:>22}  {token}", balance.as_deref().unwrap_or("not known"))
        };
        "\nBalances after these changes".to_owned() + &String::from_iter(self.balances.iter().map(balance))
    }
}

fn line([time, ledger, kind, amount, balance, token, counterparty, memo]: [String; 8]) -> String {
    let line = format!(
        "{time:20}  {ledger:>8}  {kind:17}  {amount:>18}  {balance:>18}  {token:14}  {counterparty:56}  {memo}"
    );
    line.trim_end().to_owned()
}

/// With only the two ends of its issuer's or its contract's address.
fn shortened(token: &str) -> String {
    let start = token.rfind(':').map_or(0, |colon| colon + 1);
    match token.get(start + 4..).and_then(|rest| rest.get(rest.len().checked_sub(4)?..)) {
        Some(end) => format!("{}…{end}", &token[..start + 4]),
        None => token.to_owned(),
    }
}
