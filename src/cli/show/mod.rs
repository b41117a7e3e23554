//! `show`.

mod layout;
mod summary;

use std::io::{BufWriter, IsTerminal, Write};

use anyhow::Result;
use clap::Args;

use super::decode::DecodeArgs;
use super::range::LookupRangeArgs;
use super::source::SourceArgs;
use super::values::{self, Tables};
use crate::engine::Reader;
use crate::error::{fault, stdout_error};
use crate::observe::text::printable_json;
use crate::ops::find;
use crate::ops::show::{Report, ShowRequest, is_by_transaction, show};
use crate::shutdown::Shutdown;
use crate::source::bounds;
use crate::tables::{Decoder, Group, TableId, with_declared};

#[derive(Clone, Copy)]
enum Wanted {
    Ledger(u32),
    Latest,
    Transaction([u8; 32]),
}

#[derive(Args)]
pub struct ShowArgs {
    /// A ledger's number, latest, or a transaction's hash. A hash is looked up in RPC, or else searched for
    #[arg(value_parser = wanted, value_name = "LEDGER|HASH")]
    wanted: Wanted,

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
    range: LookupRangeArgs,
    #[command(flatten)]
    decode: DecodeArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl ShowArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let is_for_reading = !self.json && std::io::stdout().is_terminal();
        self.check()?;
        let decoder = self.decode.read()?;
        if decoder.as_ref().is_some_and(|decoder| decoder.code().next().is_some()) {
            tracing::warn!(
                "by its code, show knows a contract only if this ledger writes its instance: list it under addresses"
            );
        }
        let asked = self.tables(decoder.as_deref())?;
        let transaction = self.transaction();
        let mut tables = asked.clone();
        if is_for_reading && transaction.is_some() {
            tables.extend(summary::TABLES.iter().filter(|table| !asked.contains(table)));
        }
        let reader = self.source.reader(self.source.open_source(false, shutdown)?);
        let request = ShowRequest { ledger: self.ledger(&reader, shutdown)?, transaction, tables, decoder };
        let report = shutdown.block_on(show(&*reader.source, &request))?;

        let mut out = BufWriter::new(std::io::stdout().lock());
        let mut left_out = asked.clone();
        left_out.retain(|table| self.tables.is_empty() && table.profile().is_bulky);
        let written = if is_for_reading {
            layout::write(&report, &asked, &left_out, &mut out)
        } else {
            json_lines(&report, &mut out)
        };
        written.and_then(|()| out.flush()).map_err(stdout_error)
    }

    fn transaction(&self) -> Option<[u8; 32]> {
        if let Wanted::Transaction(hash) = self.wanted { Some(hash) } else { self.tx }
    }

    fn check(&self) -> Result<()> {
        let range = self.range.asked();
        match self.wanted {
            Wanted::Transaction(_) if self.tx.is_some() => fault!(Usage, "--tx goes with a ledger, not with a hash"),
            Wanted::Transaction(_) => range.check(),
            _ if range.is_bounded() || range.start.is_some() || range.start_time.is_some() => {
                fault!(Usage, "a range is for the search for a hash"; "leave it out to show a ledger")
            }
            _ => Ok(()),
        }
    }

    fn ledger(&self, reader: &Reader, shutdown: &Shutdown) -> Result<u32> {
        match self.wanted {
            Wanted::Ledger(ledger) => Ok(ledger),
            Wanted::Latest => Ok(shutdown.block_on(bounds(&*reader.source))?.1),
            Wanted::Transaction(hash) => find::ledger_of(hash, reader, &self.range.asked(), shutdown),
        }
    }

    fn tables(&self, decoder: Option<&Decoder>) -> Result<Vec<TableId>> {
        let chosen = Tables::joined_or(&self.tables, TableId::BUILT_IN);
        let mut tables = with_declared(&chosen, decoder)?;
        if !self.tables.is_empty() && !self.tables.iter().any(|list| list.groups.contains(&Group::All)) {
            tables.retain(|table| chosen.contains(table));
        }
        if self.transaction().is_some() {
            let named = self.tables.iter().flat_map(|list| &list.named).find(|&&table| !is_by_transaction(table));
            let has_none = !tables.iter().any(|&table| is_by_transaction(table));
            if let Some(table) = named.or(tables.first().filter(|_| has_none)) {
                fault!(Usage, "the rows of {table} belong to the whole ledger"; "show its number, without --tx, to see them");
            }
            tables.retain(|&table| is_by_transaction(table));
        }
        Ok(tables)
    }
}

fn wanted(text: &str) -> Result<Wanted, String> {
    let latest = text.trim().eq_ignore_ascii_case("latest").then_some(Wanted::Latest);
    let found = latest.or(hash(text).map(Wanted::Transaction).ok()).or(values::number(text).map(Wanted::Ledger).ok());
    found.ok_or_else(|| {
        "expected a ledger's number, latest, or a transaction's hash of 64 hexadecimal digits".to_owned()
    })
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
