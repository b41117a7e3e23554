//! One ledger's rows, straight from the source.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;

use crate::contracts::code::Pointer;
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Ledger, Meta, Network, Position};
use crate::source::{self, Source};
use crate::state::Links;
use crate::tables::{Decoder, TableId};

/// What to show.
#[derive(Clone, Debug)]
pub struct ShowRequest {
    pub ledger: u32,
    /// A transaction's hash, or that of the one inside a fee bump.
    pub transaction: Option<[u8; 32]>,
    pub tables: Vec<TableId>,
    pub decoder: Option<Arc<Decoder>>,
}

#[derive(Debug)]
pub struct Report {
    pub position: Position,
    pub protocol: u32,
    /// The hash under which rows have the transaction that was asked for.
    pub transaction: Option<[u8; 32]>,
    /// Each table's rows in order, as the JSON of a topic at the latest revision. An eviction has one too.
    pub tables: Vec<(TableId, Vec<String>)>,
}

/// Whether each of a table's rows belongs to one transaction. An entry's row is the net change of a whole ledger.
pub fn is_by_transaction(table: TableId) -> bool {
    table.schema().has_column("transaction_hash")
}

pub async fn show(source: &dyn Source, request: &ShowRequest) -> Result<Report> {
    match source::inspect(source, request.ledger, |meta| report(meta, source.network(), request)).await? {
        Some(report) => report,
        None => Err(why_missing(source, request.ledger).await),
    }
}

/// Beyond its ends, a source's own explanation would advise flags of a range, which `show` does not have.
async fn why_missing(source: &dyn Source, ledger: u32) -> anyhow::Error {
    match source::bounds(source).await {
        Ok((oldest, newest)) if !(oldest..=newest).contains(&ledger) => {
            anyhow!("ledger {ledger} is not in {}, which has ledgers {oldest} to {newest}", source.name())
        }
        _ => source.explain_missing(ledger).await,
    }
}

fn report(meta: &Meta, network: &Network, request: &ShowRequest) -> Result<Report> {
    let ledger = Ledger::new(meta, network);
    let transaction = request.transaction.map(|hash| outer_hash(&ledger, hash)).transpose()?;
    let wanted = transaction.map(const_hex::encode);

    let mut records = Records::default();
    // Of the contracts that are declared by their code, one ledger shows only those whose instance it writes.
    let pointers = Pointer::all_in(meta);
    let code = request.decoder.iter().flat_map(|decoder| decoder.code().copied()).collect();
    let links = Links::default().after(meta.position.sequence, &pointers, &code, false);
    let decoder = request.decoder.as_ref().map(|decoder| decoder.with_found(links.found_by(u32::MAX)));
    let encoder = Encoder { decoder, shows_evictions: true, ..Encoder::new(Encoding::Json, request.tables.clone()) };
    encoder.encode(&ledger, &mut records)?;
    let mut tables = Vec::new();
    for table in records.tables() {
        let mut rows = Vec::new();
        for row in table.iter().filter_map(|record| record.value) {
            if wanted.is_none() || serde_json::from_slice::<Owner>(row)?.transaction_hash == wanted.as_deref() {
                rows.push(str::from_utf8(row)?.to_owned());
            }
        }
        tables.push((table.table, rows));
    }
    Ok(Report { position: meta.position, protocol: ledger.header().ledger_version, transaction, tables })
}

#[derive(Deserialize)]
struct Owner<'a> {
    transaction_hash: Option<&'a str>,
}

fn outer_hash(ledger: &Ledger, hash: [u8; 32]) -> Result<[u8; 32]> {
    let mut transactions = ledger.transactions()?.iter();
    match transactions.find(|each| *each.hash == hash || each.inner_hash(ledger.network) == Some(hash)) {
        Some(transaction) => Ok(*transaction.hash),
        None => bail!(
            "ledger {} has no transaction {}: check the ledger's number and the network",
            ledger.position.sequence,
            const_hex::encode(hash)
        ),
    }
}
