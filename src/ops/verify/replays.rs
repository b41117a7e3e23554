//! Comparing the rows that replays have written, which are out of ledger order and in no ledger's counts.
//!
//! A ledger must have each row that its replayed subjects bring beyond those that were streamed, once. Which replay
//! wrote a row decides only its `position`, so those are compared as a set.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::actual::TopicReader;
use super::expected::{self, Expected};
use super::record::{Role, hash};
use super::report::{Allowance, Place, Problem, Report};
use super::row::{JsonRow, Rows};
use super::scope::{Part, Scope};
use super::spill::Spill;
use super::{VerifyRequest, exporters};
use crate::format::{Encoder, Encoding, Records};
use crate::kafka::{Topic, partition_of};
use crate::schema::{Column, Form, Revision};
use crate::tables::TableId;

#[derive(Serialize, Deserialize)]
enum Note {
    Expected(Digest),
    Actual(Digest),
    Retraction,
}

/// A row, short enough to keep for every key.
#[derive(Serialize, Deserialize)]
struct Digest {
    ledger: u32,
    position: u64,
    /// A hash of each other column. A replay writes the revision of its own time, which has some first ones of these.
    columns: Vec<u32>,
}

/// The columns of a table without `position`.
fn columns(table: TableId) -> Vec<Column> {
    table.schema().columns(Form::Stream, Revision::LATEST).split_off(1)
}

impl Digest {
    fn of(ledger: u32, row: &JsonRow, columns: &[Column]) -> Self {
        let has = |column: &&Column| column.revision() == Revision::FIRST || row.canonical(column.name).is_some();
        let columns = columns.iter().take_while(has).map(|column| hash(row.canonical(column.name)) as u32).collect();
        Self { ledger, position: hash(row.get::<i64>("position")), columns }
    }

    fn differing(&self, other: &Self, table: TableId) -> BTreeSet<String> {
        if self.columns.iter().zip(&other.columns).all(|(one, other)| one == other) {
            return BTreeSet::new();
        }
        let pairs = columns(table).into_iter().zip(self.columns.iter().zip(&other.columns));
        pairs.filter(|(_, (one, other))| one != other).map(|(column, _)| column.name.to_owned()).collect()
    }
}

pub fn compare(request: &VerifyRequest, scope: &Scope, report: &mut Report) -> Result<()> {
    let mut notes = Spill::new();
    let mut has_any = report.has_replayed_rows;
    for part in &scope.parts {
        has_any |= add_expected(request, scope, part, &mut notes)?;
    }
    if !has_any {
        return Ok(());
    }
    let mut starts = BTreeMap::new();
    for &table in scope.tables.iter().filter(|table| !table.kind().is_compacted()) {
        starts.insert(table, add_actual(request, scope, table, &mut notes)?);
    }
    let may_have_expired = |table: TableId, key: &[u8]| {
        let starts = &starts[&table];
        starts.get(partition_of(key, starts.len() as u32) as usize).is_some_and(|&start| start > 0)
    };
    let has_moved_on = has_moved_on(request, scope)?;
    let has_other_exporter = report.allowances.keys().any(|(allowance, _)| matches!(allowance, Allowance::Exporter(_)));

    // The hashes of the expected positions, less those of the actual ones, with a key. `None` if a row is lacking.
    let mut positions = BTreeMap::<(TableId, u32), (Option<u64>, Vec<u8>)>::new();
    notes.for_each_key(request.shutdown, |table, key, notes| {
        let (mut expected, mut actual) = (None, Vec::new());
        for note in notes {
            match note {
                Note::Expected(digest) => expected = Some(digest),
                Note::Actual(digest) => actual.push(digest),
                Note::Retraction => actual.clear(),
            }
        }
        let Some(ledger) = expected.as_ref().or(actual.first()).map(|digest| digest.ledger) else { return };
        report.expected += u64::from(expected.is_some());
        let (sum, _) = positions.entry((table, ledger)).or_insert_with(|| (Some(0), key.to_vec()));
        let (problem, columns) = match (&expected, &actual[..]) {
            (None, [_]) if has_moved_on => return,
            (None, _) => (Problem::Unexpected, BTreeSet::new()),
            (Some(_), []) => (Problem::Missing, BTreeSet::new()),
            (Some(expected), [actual]) => {
                *sum = sum.map(|sum| sum.wrapping_add(expected.position).wrapping_sub(actual.position));
                match expected.differing(actual, table) {
                    columns if columns.is_empty() => return,
                    columns => (Problem::Differing, columns),
                }
            }
            (Some(_), _) => (Problem::Repeated, BTreeSet::new()),
        };
        sum.take_if(|_| problem != Problem::Differing);
        match exporters::of_rows(table).filter(|_| has_other_exporter && problem != Problem::Repeated) {
            _ if problem == Problem::Missing && may_have_expired(table, key) => report.removed += 1,
            Some(variation) => {
                report.allowed += u64::from(expected.is_some());
                report.allow(Allowance::Exporter(variation), table.name(), ledger, 1);
            }
            None => report.add(table.name(), Place::Replayed(ledger), problem, key).columns.extend(columns),
        }
    })?;
    for ((table, ledger), (sum, key)) in positions {
        if sum.is_some_and(|sum| sum != 0) && !(has_other_exporter && exporters::of_rows(table).is_some()) {
            report
                .add(table.name(), Place::Replayed(ledger), Problem::Differing, &key)
                .columns
                .insert("position".into());
        }
    }
    Ok(())
}

/// Returns whether any of the compared ledgers was replayed.
fn add_expected(request: &VerifyRequest, scope: &Scope, part: &Part, notes: &mut Spill<Note>) -> Result<bool> {
    let timeline = &part.timeline;
    let has_replayed = timeline.spans.iter().any(|span| span.first_ledger < span.joined);
    let mut runs = timeline.runs_up_to(*part.ledgers.end());
    runs.retain(|run| (has_replayed || timeline.checkpoint.jobs.pass().is_some()) && run.end() >= part.ledgers.start());
    let mut has_any = false;
    for run in runs {
        let first = *run.start().max(part.ledgers.start());
        let served = timeline.served_at(first);
        let Some(streamed) = timeline.at(first)?.watchlist.filter(|streamed| *streamed != served) else { continue };
        let mut tables = timeline.replayed_tables(first)?;
        tables.retain(|table| scope.tables.contains(table));
        let terms = timeline.with_list(first, || served)?;
        let encoder =
            Encoder { tables, beyond: Some(streamed), revision: Revision::LATEST, ..terms.encoder(Encoding::Json) };
        let work = |expected: Expected| {
            let mut records = Records::default();
            encoder.encode(expected.ledger, &mut records)?;
            let mut rows = Vec::new();
            for table in records.tables() {
                let columns = columns(table.table);
                for record in table.iter() {
                    let row = JsonRow::parse(record.value.unwrap_or_default())?;
                    let digest = Digest::of(expected.ledger.position.sequence, &row, &columns);
                    rows.push((table.table, record.key.to_vec(), Note::Expected(digest)));
                }
            }
            Ok(rows)
        };
        expected::derive(request, scope, first..=*run.end(), work, |_, rows| {
            rows.iter().try_for_each(|(table, key, note)| notes.push(*table, key, note))
        })?;
        has_any = true;
    }
    Ok(has_any)
}

/// Returns each partition's first offset after the reading.
fn add_actual(request: &VerifyRequest, scope: &Scope, table: TableId, notes: &mut Spill<Note>) -> Result<Vec<i64>> {
    let topic = Topic::Table(table);
    let (rows, columns) = (Rows::new(table, scope.format()), columns(table));
    let reader = TopicReader::new(request, scope, topic);
    reader.read_all(|actual| {
        let Ok(actual) = actual else { return Ok(()) };
        let note = match (actual.record.role, actual.record.value.as_deref()) {
            (Role::Retraction, _) => Note::Retraction,
            // The checkpoint does not say which replays a table has had before it was dropped.
            (Role::Replay, Some(value)) if scope.mark_since(topic, actual.ledger).is_some() => {
                Note::Actual(Digest::of(actual.ledger, &rows.read(value).unwrap_or_default(), &columns))
            }
            _ => return Ok(()),
        };
        notes.push(table, &actual.record.key, &note)
    })?;
    Ok(reader.offsets()?.into_iter().map(|(first, _)| first).collect())
}

/// Whether a replay can have written more since the comparison began.
fn has_moved_on(request: &VerifyRequest, scope: &Scope) -> Result<bool> {
    Ok((request.timelines)()?.iter().any(|(name, now)| {
        let mut before = scope.parts.iter().filter(|part| part.name == *name).map(|part| &part.timeline);
        before.any(|before| before.spans != now.spans || before.checkpoint.jobs.pass() != now.checkpoint.jobs.pass())
    }))
}
