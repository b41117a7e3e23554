//! What a schedule must have left, worked out from the surviving chain alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::cluster::Entry;
use super::{Backend, START, Simulation, TABLES, network};
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Ledger, Position};
use crate::schema::{Kind, Revision};
use crate::sink::{Interest, Purpose, Row, Stored};
use crate::source::Inflater;
use crate::state::row_key;
use crate::tables::TableId;
use crate::watch::Watchlist;

/// The last value of each key that has one.
type Fold = BTreeMap<(TableId, String), Vec<u8>>;

fn text(key: &[u8]) -> String {
    String::from_utf8_lossy(key).into_owned()
}

fn fold_into(fold: &mut Fold, records: &Records) {
    for Row { table, key, value } in Row::all(records) {
        match value {
            Some(value) => fold.insert((table, text(key)), value.to_vec()),
            None => fold.remove(&(table, text(key))),
        };
    }
}

pub fn check(simulation: &Simulation) -> Result<()> {
    let stored = simulation.sink().inspect(&Interest::default())?;
    let last = stored.checkpoint.as_ref().and_then(|checkpoint| checkpoint.ledger).context("nothing is committed")?;
    let node = simulation.world.node(simulation.world.tip()).context("the tip")?;
    ensure!(last.hash == node.header.hash.0, "the pipeline ends at {}, off the chain", last.sequence);
    let asked = simulation.terms.lock().list.as_ref().map_or(Vec::new(), |list| list.subjects().to_vec());
    ensure!(
        stored.spans.open().map(|span| &span.subject).eq(&asked),
        "the stored list is not the one that was asked for"
    );

    let mut actual = Fold::new();
    match &simulation.backend {
        Backend::Cluster(cluster) => actual = replay(&cluster.log(), last.sequence)?,
        Backend::Store(local, _) => {
            for table in TABLES {
                let prefix = row_key(table.name(), b"");
                for entry in local.held()?.scan(&prefix, None) {
                    let (key, value) = entry?;
                    actual.insert((table, text(&key[prefix.len()..])), value.to_vec());
                }
            }
        }
    }
    let (history, entries): (Fold, Fold) =
        actual.into_iter().partition(|((table, _), _)| table.kind() == Kind::History);
    let streamed = derive(simulation, &stored, last.sequence)?;
    let expected: Fold = streamed
        .iter()
        .filter(|((table, _), _)| table.kind() == Kind::History)
        .map(|(key, row)| (key.clone(), row.clone()))
        .collect();
    let differs = |key: &&(TableId, String)| history.get(key) != expected.get(key);
    let differing: Vec<_> = history.keys().chain(expected.keys()).filter(differs).collect();
    ensure!(differing.is_empty(), "these history rows are wrong: {differing:?}");
    check_entries(simulation, &stored, &entries, &streamed, last)
}

/// Folds the log, and checks what only its order shows.
fn replay(log: &[Entry], last: u32) -> Result<Fold> {
    let mut fold = Fold::new();
    let mut at = None;
    let mut loaded = BTreeMap::<&str, BTreeSet<&[u8]>>::new();
    for entry in log {
        match entry {
            Entry::Record { table, key, value: None, .. } => drop(fold.remove(&(*table, text(key)))),
            Entry::Record { table, key, value: Some(value), purpose } => {
                let earlier = fold.insert((*table, text(key)), value.clone());
                ensure!(
                    earlier.is_none() || table.kind() != Kind::History,
                    "{} of {table} is written twice",
                    text(key)
                );
                let stamp =
                    serde_json::from_slice::<Value>(value)?["ledger_sequence"].as_u64().context("a stamp")? as u32;
                if *purpose == Some(Purpose::Snapshot) {
                    ensure!(
                        at.is_none_or(|at| at == stamp),
                        "a snapshot's row of {table} has ledger {stamp}, after {at:?}"
                    );
                    loaded.entry(table.name()).or_default().insert(key);
                }
            }
            Entry::Commit { ledger, purpose: None, .. } => {
                ensure!(at.is_none_or(|at| at + 1 == *ledger), "ledger {ledger} is committed after {at:?}");
                at = Some(*ledger);
            }
            Entry::Commit { ledger, purpose: Some(Purpose::Undo), .. } => {
                ensure!(at == Some(*ledger), "ledger {ledger} is undone after {at:?}");
                at = Some(ledger - 1);
            }
            Entry::Commit { counts, .. } => {
                // A table that was dropped during a load has rows that no marker counts.
                for (table, &count) in counts {
                    let keys = loaded.remove(table.as_str()).unwrap_or_default().len();
                    ensure!(
                        keys >= count as usize,
                        "a snapshot counts {count} rows of {table}, which has {keys} keys of it"
                    );
                }
            }
        }
    }
    ensure!(at == Some(last), "the last commit is of {at:?}");
    Ok(fold)
}

/// The surviving ledgers' rows. History tables get each ledger under its own terms. Entry tables get only what they
/// cannot lack: what was written since the terms last changed.
fn derive(simulation: &Simulation, stored: &Stored, last: u32) -> Result<Fold> {
    let committed_under = simulation.committed_under.lock();
    let mut fold = Fold::new();
    let mut earlier = None;
    for sequence in START..=last {
        let terms = &committed_under[&sequence];
        let spans = Vec::from_iter(stored.spans.iter().filter(|span| span.covers(sequence)));
        let subjects = spans.iter().map(|span| span.subject.clone());
        let watchlist = terms.list.as_ref().map(|_| Arc::new(Watchlist::new(&network(), subjects)));
        // By spans, since a subject can leave and join again between two ledgers.
        let present = (&terms.tables, spans);
        if earlier.replace(present.clone()) != Some(present) {
            fold.retain(|(table, _), _| table.kind() == Kind::History);
        }
        let encoder =
            Encoder { watchlist, revision: terms.revision, ..Encoder::new(Encoding::Json, terms.tables.clone()) };
        let mut records = Records::default();
        let node = simulation.world.node(sequence).context("a ledger")?;
        node.ledger
            .decode(&mut Inflater::new()?, |meta| encoder.encode(&Ledger::new(meta, &network()), &mut records))?;
        fold_into(&mut fold, &records);
    }
    Ok(fold)
}

/// No row is stale or excluded, none that the stream wrote lately is missing, and with a snapshot none at all is.
fn check_entries(
    simulation: &Simulation,
    stored: &Stored,
    actual: &Fold,
    streamed: &Fold,
    last: Position,
) -> Result<()> {
    let terms = simulation.terms.lock().clone();
    let node = simulation.world.node(last.sequence).context("the tip")?;
    let live: Vec<_> = node.chain.live_entries().cloned().collect();
    let archived: Vec<_> = node.chain.archived_entries().cloned().collect();
    let encoder = Encoder {
        watchlist: terms.list,
        revision: Revision::LATEST,
        ..Encoder::new(Encoding::Json, terms.tables.clone())
    };
    let mut records = Records::default();
    encoder.encode_entries(&network(), last, &live, &archived, &mut records)?;
    let mut state = Fold::new();
    fold_into(&mut state, &records);

    for (key, row) in actual.iter().filter(|((table, _), _)| terms.tables.contains(table)) {
        let current: Value =
            serde_json::from_slice(state.get(key).with_context(|| format!("{key:?} should be gone: {}", text(row)))?)?;
        let stamps = ["closed_at", "ledger_sequence", "ledger_entry_change", "last_modified_ledger"];
        let row: BTreeMap<String, Value> = serde_json::from_slice(row)?;
        let stale = row
            .iter()
            .find(|(column, value)| !stamps.contains(&column.as_str()) && current[column.as_str()] != **value);
        ensure!(stale.is_none(), "{key:?} is stale in {stale:?}");
    }
    let needed = if terms.snapshot { &state } else { streamed };
    let missing: Vec<_> =
        needed.keys().filter(|key| key.0.kind() == Kind::Entry && !actual.contains_key(key)).collect();
    ensure!(missing.is_empty(), "these entries are missing: {missing:?}");
    ensure!(!stored.checkpoint.as_ref().context("a checkpoint")?.lacks_entries()?, "a snapshot is still owed");
    Ok(())
}
