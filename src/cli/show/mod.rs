//! `show`.

mod layout;

use std::io::{BufWriter, IsTerminal, Write};

use anyhow::Result;
use clap::Args;

use super::source::SourceArgs;
use super::values::{self, Tables};
use crate::error::{fault, stdout_error};
use crate::observe::text::printable_json;
use crate::ops::show::{Report, Request, is_by_transaction, show};
use crate::shutdown::Shutdown;
use crate::tables::TableId;

#[derive(Args)]
pub struct ShowArgs {
    /// The ledger's number
    #[arg(value_parser = values::number, value_name = "LEDGER")]
    ledger: u32,

    /// Only the rows of the transaction with this hash, or of the fee bump that wraps it
    #[arg(long, value_parser = hash, value_name = "HASH")]
    tx: Option<[u8; 32]>,

    /// Tables, or the groups all, history, entries and derived [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// Print JSON lines on a terminal too
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: SourceArgs,
}

impl ShowArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let is_for_reading = !self.json && std::io::stdout().is_terminal();
        let request = Request { ledger: self.ledger, transaction: self.tx, tables: self.tables()? };
        let source = self.source.open_source(false, shutdown)?;
        let report = shutdown.block_on(show(&*source, &request))?;

        let mut out = BufWriter::new(std::io::stdout().lock());
        let mut left_out = request.tables.clone();
        left_out.retain(|table| self.tables.is_empty() && table.profile().is_bulky);
        let written =
            if is_for_reading { layout::write(&report, &left_out, &mut out) } else { json_lines(&report, &mut out) };
        written.and_then(|()| out.flush()).map_err(stdout_error)
    }

    fn tables(&self) -> Result<Vec<TableId>> {
        let mut tables = Tables::joined_or(&self.tables, TableId::BUILT_IN);
        if self.tx.is_some() {
            let named = self.tables.iter().flat_map(|list| &list.named).find(|&&table| !is_by_transaction(table));
            let has_none = !tables.iter().any(|&table| is_by_transaction(table));
            if let Some(table) = named.or(tables.first().filter(|_| has_none)) {
                fault!(Usage, "the rows of {table} belong to the whole ledger"; "leave out --tx to see them");
            }
            tables.retain(|&table| is_by_transaction(table));
        }
        Ok(tables)
    }
}

fn hash(text: &str) -> Result<[u8; 32], String> {
    const_hex::decode_to_array(text.trim())
        .map_err(|_| "expected a transaction's hash: 64 hexadecimal digits".to_owned())
}

/// Each row as `tail` prints it, with its table's name ahead of its columns.
fn json_lines(report: &Report, out: &mut impl Write) -> std::io::Result<()> {
    for (table, rows) in &report.tables {
        for columns in rows.iter().filter_map(|row| row.strip_prefix('{')) {
            writeln!(out, "{{\"table\":\"{table}\",{}", printable_json(columns))?;
        }
    }
    Ok(())
}
