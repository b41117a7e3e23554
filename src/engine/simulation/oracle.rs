//! What a schedule must have left, worked out from the surviving chain alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::state::{Fold, fold_ledger, state_after, text};
use super::{Backend, START, Simulation, TABLES, markers, network};
use crate::format::{Encoder, Encoding};
use crate::ledger::Position;
use crate::schema::Kind;
use crate::sink::Stored;
use crate::state::{Span, row_key};
use crate::tables::TableId;
use crate::watch::Watchlist;

pub fn check(simulation: &Simulation) -> Result<()> {
    let stored = simulation.stored();
    let last = stored.checkpoint.as_ref().and_then(|checkpoint| checkpoint.ledger).context("nothing is committed")?;
    let node = simulation.world.node(simulation.world.tip()).context("the tip")?;
    ensure!(last.hash == node.header.hash.0, "the pipeline ends at {}, off the chain", last.sequence);
    let asked = simulation.settings.lock().list.as_ref().map_or(Vec::new(), |list| list.subjects().to_vec());
    ensure!(
        stored.spans.open().map(|span| &span.subject).eq(&asked),
        "the stored list is not the one that was asked for"
    );

    let mut actual = Fold::new();
    match &simulation.backend {
        Backend::Cluster(cluster) => {
            let folded = markers::fold(&cluster.log(), simulation.settings.lock().is_growing)?;
            ensure!(folded.at == Some(last.sequence), "the last commit is of {:?}", folded.at);
            check_replayed(simulation, &stored, &folded.streamed, &folded.replayed)?;
            actual = folded.streamed;
        }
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

/// The history tables have exactly the rows that the spans claim, each at a position of its own. The spans leave out no
/// ledger for which a subject was away or that it looks back on, unless the checkpoint names it as missing.
fn check_replayed(simulation: &Simulation, stored: &Stored, streamed: &Fold, replayed: &Fold) -> Result<()> {
    let checkpoint = stored.checkpoint.as_ref().context("a checkpoint")?;
    ensure!(checkpoint.watchlist.is_some() || replayed.is_empty(), "a replay without a list");
    let Some(mark) = &checkpoint.watchlist else { return Ok(()) };
    let first_watched = stored.spans.iter().map(|span| span.joined).min().context("a span")?;
    let mut tables = checkpoint.table_ids()?;
    tables.retain(|table| table.kind() == Kind::History && table.has_owners());
    let is_unbroken =
        |table: &TableId, ledger| checkpoint.tables.get(table.name()).is_some_and(|mark| mark.first_ledger <= ledger);
    let mut claimed = Fold::new();
    for sequence in first_watched.max(START)..=checkpoint.last_ledger() {
        let spans = stored.spans.iter().filter(|span| (span.first_ledger..span.end()).contains(&sequence));
        let watchlist = Some(Arc::new(Watchlist::new(&network(), spans.map(|span| span.subject.clone()))));
        let tables = tables.iter().copied().filter(|table| is_unbroken(table, sequence)).collect();
        let encoder = Encoder { watchlist, ..Encoder::new(Encoding::Json, tables) };
        fold_ledger(&mut claimed, &*simulation.world.node(sequence).context("a ledger")?, &encoder)?;
    }
    let lacking =
        Vec::from_iter(claimed.keys().filter(|key| !streamed.contains_key(key) && !replayed.contains_key(key)));
    ensure!(lacking.is_empty(), "the spans claim rows that are not there: {lacking:?}");

    let mut positions = BTreeSet::new();
    for (key, row) in streamed.iter().chain(replayed).filter(|((table, _), _)| table.kind() == Kind::History) {
        let mut row: BTreeMap<String, Value> = serde_json::from_slice(row)?;
        let position = row.remove("position").and_then(|position| position.as_u64()).context("a position")?;
        ensure!(positions.insert((key.0, position)), "{key:?} has another row's position");
        if replayed.contains_key(key) && is_unbroken(&key.0, (position >> 32) as u32) {
            let right: Value =
                serde_json::from_slice(claimed.get(key).with_context(|| format!("no span claims {key:?}"))?)?;
            ensure!(row.iter().all(|(column, value)| right[column] == *value), "{key:?} is replayed wrongly");
        }
    }

    for (span, earlier) in stored.spans.with_earlier() {
        let wanted_from = earlier.map_or(span.joined - 1, Span::end).max(first_watched).max(START);
        let is_excused = |ledger| {
            mark.missing.iter().any(|&(first, last)| (first..=last).contains(&ledger))
                || !tables.iter().any(|table| is_unbroken(table, ledger))
        };
        // A rewind moves a join back, and not the time that it looks back to.
        let was_moved = earlier.is_none() && simulation.has_undone();
        ensure!(was_moved || (wanted_from..span.first_ledger).all(is_excused), "{span:?} lacks a replay");
    }
    Ok(())
}

/// The surviving ledgers' rows. History tables get each ledger under its own terms. Entry tables get only what they
/// cannot lack: what was written since the terms last changed.
fn derive(simulation: &Simulation, stored: &Stored, last: u32) -> Result<Fold> {
    let committed_under = simulation.committed_under.lock();
    let mut fold = Fold::new();
    let mut earlier = None;
    for sequence in START..=last {
        let settings = &committed_under[&sequence];
        let spans = Vec::from_iter(stored.spans.iter().filter(|span| span.covers(sequence)));
        let subjects = spans.iter().map(|span| span.subject.clone());
        let watchlist = settings.list.as_ref().map(|_| Arc::new(Watchlist::new(&network(), subjects)));
        // By spans, since a subject can leave and join again between two ledgers.
        let present = (&settings.tables, spans);
        if earlier.replace(present.clone()) != Some(present) {
            fold.retain(|(table, _), _| table.kind() == Kind::History);
        }
        let encoder =
            Encoder { watchlist, revision: settings.revision, ..Encoder::new(Encoding::Json, settings.tables.clone()) };
        fold_ledger(&mut fold, &*simulation.world.node(sequence).context("a ledger")?, &encoder)?;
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
    let settings = simulation.settings.lock().clone();
    let state = state_after(last, settings.tables.clone(), settings.list)?;

    for (key, row) in actual.iter().filter(|((table, _), _)| settings.tables.contains(table)) {
        let current: Value =
            serde_json::from_slice(state.get(key).with_context(|| format!("{key:?} should be gone: {}", text(row)))?)?;
        let stamps = ["closed_at", "ledger_sequence", "ledger_entry_change", "last_modified_ledger"];
        let row: BTreeMap<String, Value> = serde_json::from_slice(row)?;
        let stale = row
            .iter()
            .find(|(column, value)| !stamps.contains(&column.as_str()) && current[column.as_str()] != **value);
        ensure!(stale.is_none(), "{key:?} is stale in {stale:?}");
    }
    let needed = if settings.snapshot { &state } else { streamed };
    let missing: Vec<_> =
        needed.keys().filter(|key| key.0.kind() == Kind::Entry && !actual.contains_key(key)).collect();
    ensure!(missing.is_empty(), "these entries are missing: {missing:?}");
    let jobs = &stored.checkpoint.as_ref().context("a checkpoint")?.jobs;
    ensure!(jobs.iter().next().is_none(), "{jobs:?} are still owed");
    Ok(())
}
