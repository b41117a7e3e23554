//! What the log shows by its order alone: ledgers follow each other, and each end marker is true when it is written.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::cluster::Entry;
use super::state::{Fold, state_after, text};
use crate::schema::Kind;
use crate::sink::Purpose;
use crate::tables::TableId;

#[derive(Default)]
pub struct Folded {
    pub streamed: Fold,
    pub replayed: Fold,
    /// The ledger that the pipeline stands at.
    pub at: Option<u32>,
    /// The keys that each table has got from the jobs which have not ended yet.
    unmarked: BTreeMap<(TableId, Purpose), Vec<String>>,
    /// The keys whose last row is a snapshot's.
    loaded: BTreeSet<(TableId, String)>,
}

/// `is_growing` says that no subject has left and no table was dropped, so that no entry needs to be loaded again.
pub fn fold(log: &[Entry], is_growing: bool) -> Result<Folded> {
    let mut folded = Folded::default();
    for entry in log {
        match entry {
            Entry::Record { table, key, value, purpose } => {
                folded.record((*table, text(key)), value.as_deref(), *purpose, is_growing)?;
            }
            Entry::Dropped(table) => folded.unmarked.retain(|(of, _), _| of != table),
            Entry::Commit { ledger, purpose: None, .. } => {
                let at = folded.at.replace(ledger.sequence);
                ensure!(at.is_none_or(|at| at + 1 == ledger.sequence), "{ledger:?} is committed after {at:?}");
            }
            Entry::Commit { ledger, purpose: Some(Purpose::Undo), .. } => {
                let at = folded.at.replace(ledger.sequence - 1);
                ensure!(at == Some(ledger.sequence), "{ledger:?} is undone after {at:?}");
            }
            Entry::Commit { ledger, purpose: Some(job), counts, subjects } => {
                let tables = Vec::from_iter(counts.keys().filter_map(|name| TableId::named(name)));
                for &table in &tables {
                    let keys = folded.unmarked.remove(&(table, *job)).unwrap_or_default();
                    let count = counts[table.name()] as usize;
                    ensure!(keys.len() == count, "a {job:?} counts {count} rows of {table}, and wrote {keys:?}");
                    ensure!(*job == Purpose::Replay || BTreeSet::from_iter(&keys).len() == count, "twice in {keys:?}");
                }
                ensure!(folded.unmarked.keys().all(|(_, of)| of != job), "a {job:?} leaves rows uncounted");
                if *job == Purpose::Snapshot {
                    let state = state_after(*ledger, tables, subjects.clone())?;
                    let missing = Vec::from_iter(state.keys().filter(|key| !folded.streamed.contains_key(key)));
                    ensure!(missing.is_empty(), "a snapshot ends at {} without {missing:?}", ledger.sequence);
                }
            }
        }
    }
    ensure!(folded.unmarked.is_empty(), "no end marker counts {:?}", folded.unmarked);
    Ok(folded)
}

impl Folded {
    fn record(
        &mut self,
        key: (TableId, String),
        value: Option<&[u8]>,
        purpose: Option<Purpose>,
        is_growing: bool,
    ) -> Result<()> {
        let had_row = self.streamed.remove(&key).or(self.replayed.remove(&key)).is_some();
        let was_loaded = self.loaded.remove(&key);
        let Some(value) = value else { return Ok(()) };
        ensure!(!had_row || key.0.kind() != Kind::History, "{key:?} is written twice");
        if let Some(job @ (Purpose::Snapshot | Purpose::Replay)) = purpose {
            self.unmarked.entry((key.0, job)).or_default().push(key.1.clone());
        }
        if purpose == Some(Purpose::Snapshot) {
            let stamp = serde_json::from_slice::<Value>(value)?["ledger_sequence"].as_u64().context("a stamp")? as u32;
            ensure!(self.at.is_none_or(|at| at == stamp), "{key:?} is loaded as of {stamp}, after {:?}", self.at);
            ensure!(!(was_loaded && is_growing), "{key:?} is loaded twice");
            self.loaded.insert(key.clone());
        }
        if purpose == Some(Purpose::Replay) { &mut self.replayed } else { &mut self.streamed }
            .insert(key, value.to_vec());
        Ok(())
    }
}
