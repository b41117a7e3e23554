//! The rows that a chain gives, worked out without the engine.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::network;
use super::source::{Node, built};
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Ledger, Position};
use crate::sink::KeyedRow;
use crate::source::Inflater;
use crate::tables::{Snapshot, TableId};
use crate::watch::Watchlist;

/// The last value of each key that has one.
pub type Fold = BTreeMap<(TableId, String), Vec<u8>>;

pub fn text(key: &[u8]) -> String {
    String::from_utf8_lossy(key).into_owned()
}

fn fold_into(fold: &mut Fold, records: &Records) {
    for KeyedRow { table, key, value } in KeyedRow::all(records) {
        match value {
            Some(value) => fold.insert((table, text(key)), value.to_vec()),
            None => fold.remove(&(table, text(key))),
        };
    }
}

pub fn fold_ledger(fold: &mut Fold, node: &Node, encoder: &Encoder) -> Result<()> {
    let mut records = Records::default();
    node.ledger.decode(&mut Inflater::new()?, |meta| encoder.encode(&Ledger::new(meta, &network()), &mut records))?;
    fold_into(fold, &records);
    Ok(())
}

/// The entries after `ledger`, even if a fork has replaced it since.
pub fn state_after(ledger: Position, tables: Vec<TableId>, watchlist: Option<Arc<Watchlist>>) -> Result<Fold> {
    let node = built(ledger.hash).context("a ledger of no chain")?;
    let live: Vec<_> = node.chain.live_entries().cloned().collect();
    let archived: Vec<_> = node.chain.archived_entries().cloned().collect();
    let encoder = Encoder { watchlist, ..Encoder::new(Encoding::Json, tables) };
    let mut records = Records::default();
    let deployed = &live.iter().chain(&archived).collect();
    let snapshot =
        Snapshot { network: &network(), stamp: ledger, live: &live, archived: &archived, deployed, lifetime_keys: &[] };
    encoder.encode_entries(&snapshot, &mut records)?;
    let mut state = Fold::new();
    fold_into(&mut state, &records);
    Ok(state)
}
