//! Comparing the compacted topics with a history archive, whose entries the validators have agreed on.
//!
//! The archive is in the order of its keys and the topics are not, so both are noted in a [`Spill`], and judged there.

mod judge;
mod state;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use stellar_xdr as xdr;

use self::judge::Judge;
use self::state::{Fingerprint, StateColumns};
use super::VerifyRequest;
use super::actual::{Actual, TopicReader};
use super::record::Role;
use super::report::{Folded, Report};
use super::row::{JsonRow, Rows};
use super::scope::{Part, Scope};
use super::spill::Spill;
use super::survey::Survey;
use super::tombstones::{self, Later};
use crate::engine::pool;
use crate::format::{Encoder, Encoding, Records};
use crate::kafka::Topic;
use crate::ledger::Position;
use crate::observe::progress::Task;
use crate::schema::Revision;
use crate::source::archive::{Archive, Chunk, entries_for, proven_header};
use crate::tables::{Snapshot, TableId, keeps_stored};
use crate::watch::Watchlist;

/// What a record leaves under its key.
#[derive(Serialize, Deserialize)]
enum State {
    Absent,
    Row(Fingerprint),
    /// A row that need not be the archive's.
    Unjudged,
    /// A row that the watchlist excludes, and that should have been swept.
    Stale,
}

#[derive(Serialize, Deserialize)]
struct Written {
    role: Role,
    ledger: u32,
    /// The ledger from which on its state held, as far as it is known.
    holds_from: u32,
    /// False for a snapshot's row that does not say so in `ledger_entry_change`.
    is_marked: bool,
    state: State,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    checkpoint: u32,
    is_archived: bool,
    fingerprint: Fingerprint,
}

#[derive(Serialize, Deserialize)]
enum Note {
    Written(Written),
    Entry(Entry),
    /// A ledger after the checkpoint gives the key a tombstone, or gave it one and was undone.
    LaterTombstone,
}

/// What is compared.
struct Plan<'p> {
    part: &'p Part,
    /// The newest checkpoint that the pipeline has passed.
    checkpoint: u32,
    /// The checkpoint of the last snapshot.
    snapshot: Option<u32>,
    tables: BTreeMap<TableId, StateColumns>,
    /// The subjects whose entries the topics must have had at the checkpoint, and still must.
    watchlist: Option<Arc<Watchlist>>,
}

pub fn compare(
    request: &VerifyRequest,
    archive: &dyn Archive,
    scope: &Scope,
    survey: &Survey,
    report: &mut Report,
) -> Result<()> {
    let Some(plan) = Plan::new(request, archive, scope)? else {
        tracing::warn!("no table of entries is compared, so --archive has nothing to check");
        return Ok(());
    };
    let mut notes = Spill::new();
    plan.add_entries(request, archive, plan.checkpoint, &mut notes)?;
    if let Some(snapshot) = plan.snapshot.filter(|snapshot| *snapshot != plan.checkpoint) {
        plan.add_entries(request, archive, snapshot, &mut notes)?;
    }
    for &table in plan.tables.keys() {
        plan.add_written(request, scope, table, &mut notes)?;
    }
    let cleaned = judge::cleaned_tables(&plan, survey);
    let forked = tombstones::of_undone(request, &survey.commits, &cleaned, |table, key, ledger| {
        if ledger > plan.checkpoint { notes.push(table, key, &Note::LaterTombstone) } else { Ok(()) }
    })?;
    let later = Later::after(request, scope, cleaned, |part| (part.name == plan.part.name).then_some(plan.checkpoint))?;
    later.for_each(request, |table, key| notes.push(table, key, &Note::LaterTombstone))?;

    let folded = Folded {
        checkpoint: plan.checkpoint,
        partial: plan.tables.keys().copied().filter(|&table| !plan.is_complete_at(table, plan.checkpoint)).collect(),
        snapshot: plan.snapshot.map(|checkpoint| (checkpoint, 0)),
        ..Folded::default()
    };
    let mut judge = Judge::new(&plan, survey, forked, later.has_new_list, folded, report);
    notes.for_each_key(request.shutdown, |table, key, notes| judge.key(table, key, notes))?;
    report.folded = Some(judge.folded);
    Ok(())
}

impl<'p> Plan<'p> {
    fn new(request: &VerifyRequest, archive: &dyn Archive, scope: &'p Scope) -> Result<Option<Self>> {
        let has =
            |part: &Part, table: &TableId| table.has_snapshot() && part.checkpoint().tables.contains_key(table.name());
        let with_entries = scope.parts.iter().filter(|part| scope.tables.iter().any(|table| has(part, table)));
        let Some(part) = with_entries.max_by_key(|part| *part.ledgers.end()) else { return Ok(None) };
        let stored = part.checkpoint();
        let first = stored.start_ledger.saturating_sub(1);
        let last = *part.ledgers.end();
        let checkpoint = archive.newest(first..=last, request.shutdown)?.with_context(|| {
            format!(
                "the archive has no checkpoint from ledger {first} to {last}, so the topics cannot be compared with it"
            )
        })?;

        // A table that was added after the checkpoint has nothing to say of it.
        let mut tables = scope.tables.clone();
        tables.retain(|table| has(part, table) && stored.tables[table.name()].first_ledger <= checkpoint + 1);
        // The other tables are not loaded again for a subject that joins.
        let filtered = tables.iter().filter(|table| table.has_owners());
        let complete_for = filtered.filter_map(|table| stored.tables[table.name()].complete_for).min();
        let watchlist = part.timeline.first_watched().map(|first_watched| {
            let joined_by = (checkpoint + 1).max(first_watched);
            part.timeline.list_of(|span| {
                span.is_open() && span.joined <= joined_by && complete_for.is_none_or(|serial| span.serial <= serial)
            })
        });
        let tables = tables.into_iter().map(|table| (table, StateColumns::new(table))).collect();
        let snapshot = stored.snapshot_floor().filter(|snapshot| *snapshot <= checkpoint);
        Ok(Some(Self { part, checkpoint, snapshot, tables, watchlist }))
    }

    /// Whether the topic must have every entry of a checkpoint.
    fn is_complete_at(&self, table: TableId, checkpoint: u32) -> bool {
        let stored = self.part.checkpoint();
        stored.tables[table.name()].complete_for.is_some()
            && stored.loaded().is_some_and(|loaded| loaded.checkpoint <= checkpoint)
    }

    fn add_entries(
        &self,
        request: &VerifyRequest,
        archive: &dyn Archive,
        checkpoint: u32,
        notes: &mut Spill<Note>,
    ) -> Result<()> {
        let encoder = Encoder {
            revision: Revision::LATEST,
            watchlist: self.watchlist.clone(),
            ..Encoder::new(Encoding::Json, self.tables.keys().copied().collect())
        };
        let (_, header) = proven_header(request.source, archive, checkpoint, request.shutdown)?;
        let stop = request.shutdown.child();
        let chunks = entries_for(archive, &header, &encoder, None, &stop)?;
        let network = request.source.network();
        let worker = |chunk: Chunk| {
            let mut records = Records::default();
            let mut entries = Vec::new();
            for (live, archived) in [(&chunk.live[..], &[][..]), (&[], &chunk.archived)] {
                let part = Snapshot { live, archived, ..chunk.snapshot(network, Position::default()) };
                encoder.encode_entries(&part, &mut records)?;
                for table in records.tables() {
                    for record in table.iter() {
                        let row = JsonRow::parse(record.value.unwrap_or_default())?;
                        let fingerprint = self.tables[&table.table].fingerprint(&row);
                        let entry = Entry { checkpoint, is_archived: live.is_empty(), fingerprint };
                        entries.push((table.table, record.key.to_vec(), Note::Entry(entry)));
                    }
                }
            }
            Ok(((entries, chunk.done), 1))
        };
        let mut task = Task::new("reading the archive");
        pool::scoped(chunks, std::iter::repeat_n(worker, request.threads), request.threads, &stop, |results| {
            for result in results {
                let (entries, done) = result?;
                task.reached(done, format_args!("checkpoint {checkpoint}"));
                entries.iter().try_for_each(|(table, key, note)| notes.push(*table, key, note))?;
            }
            Ok(())
        })
    }

    fn add_written(
        &self,
        request: &VerifyRequest,
        scope: &Scope,
        table: TableId,
        notes: &mut Spill<Note>,
    ) -> Result<()> {
        let rows = Rows::new(table, scope.format());
        let stored = self.part.checkpoint();
        let is_swept = stored.watchlist.is_some() && !stored.owes_sweep();
        let present = is_swept.then(|| self.part.timeline.list_of(|span| span.is_open()));
        let state_of = |actual: &Actual, row: &JsonRow| {
            let excludes = |list: &Arc<Watchlist>| !keeps_stored(list, table, &row.to_value());
            match self.watchlist.as_ref().is_some_and(excludes) {
                true if present.as_ref().is_some_and(excludes) && actual.ledger < stored.next_ledger() => State::Stale,
                true => State::Unjudged,
                false => State::Row(self.tables[&table].fingerprint(row)),
            }
        };
        TopicReader::new(request, scope, Topic::Table(table)).read_all(|actual| {
            let Ok(actual) = actual else { return Ok(()) };
            let role = actual.record.role;
            // A value that cannot be read is a row that has no columns.
            let row = actual.record.value.as_deref().map(|value| rows.read(value).unwrap_or_default());
            let number = |column| row.as_ref().and_then(|row| row.get::<u32>(column));
            let holds_from = match role {
                // Its entry has not changed since its snapshot's checkpoint, which is at most the last one's.
                Role::Snapshot => actual.ledger.min(stored.snapshot_floor().unwrap_or(u32::MAX)),
                Role::Retraction => actual.ledger.min(number("last_modified_ledger").unwrap_or(u32::MAX)),
                _ => actual.ledger,
            };
            let is_marked = number("ledger_entry_change") == Some(xdr::LedgerEntryChangeType::State as u32);
            let state = row.as_ref().map_or(State::Absent, |row| state_of(&actual, row));
            let written = Written { role, ledger: actual.ledger, holds_from, is_marked, state };
            notes.push(table, &actual.record.key, &Note::Written(written))
        })
    }
}
