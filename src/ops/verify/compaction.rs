//! The third round: what only the whole story of a key in a compacted topic can settle.
//!
//! A cleaner removes a record only for a later one of its key, and a tombstone only after all before it. So a missing
//! record passes if it is old enough, and either the key's last record was written after it, or the key has no record
//! left and a tombstone is known to have followed. The topic is read after the record was missed, so what has
//! displaced it is seen, however busy the cleaner is.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::VerifyRequest;
use super::actual::TopicReader;
use super::earlier::{Absent, Unwritten};
use super::record::{ActualRecord, Record, Role};
use super::report::{Place, Problem, Report};
use super::row::{JsonRow, Rows};
use super::scope::Scope;
use super::spill::Spill;
use super::survey::Survey;
use super::sweeps::Sweeps;
use super::tombstones::{self, Forked};
use crate::kafka::Topic;
use crate::schema::Kind;
use crate::tables::TableId;

/// A record of an undone ledger that nothing was seen to take back.
#[derive(Serialize, Deserialize)]
pub struct Leftover {
    pub ledger: u32,
    pub offset: i64,
    pub problem: Problem,
    pub columns: BTreeSet<String>,
    /// Whether it stands in the place of an expected record.
    pub is_expected: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Missing {
    ledger: u32,
    is_tombstone: bool,
    is_key_there: bool,
    may_be_swept: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Present {
    ledger: u32,
    offset: i64,
    role: Role,
    is_tombstone: bool,
    /// Set if it is a row that every watchlist since has kept.
    is_watched: bool,
}

#[derive(Serialize, Deserialize)]
enum Note {
    Missing(Missing),
    Leftover(Leftover),
    /// An `unwatched` tombstone that its ledger does not give.
    Sweep {
        ledger: u32,
        offset: i64,
    },
    Present(Present),
    /// A tombstone that a ledger after the compared ones gives.
    LaterTombstone,
    /// One that an undone ledger gave, or its undo.
    UndoneTombstone {
        ledger: u32,
    },
}

/// What the second round could not settle.
pub struct Doubts {
    pub unwritten: Unwritten,
    notes: Spill<Note>,
    tables: BTreeSet<TableId>,
    with_missing: BTreeSet<TableId>,
    with_sweeps: BTreeSet<TableId>,
    /// For each part.
    sweeps: Vec<Option<Sweeps>>,
}

impl Doubts {
    pub fn new(scope: &Scope) -> Self {
        Self {
            unwritten: Unwritten::default(),
            notes: Spill::new(),
            tables: BTreeSet::new(),
            with_missing: BTreeSet::new(),
            with_sweeps: BTreeSet::new(),
            sweeps: scope.parts.iter().map(|part| Sweeps::new(&part.timeline)).collect(),
        }
    }

    pub fn sweeps_of(&self, scope: &Scope, table: TableId, ledger: u32) -> Option<&Sweeps> {
        self.sweeps[scope.run_at(ledger)?.writer_of(Topic::Table(table))?].as_ref()
    }

    fn add(&mut self, table: TableId, key: &[u8], note: &Note) -> Result<()> {
        self.tables.insert(table);
        self.notes.push(table, key, note)
    }

    pub fn add_missing(&mut self, scope: &Scope, absent: &Absent, row: impl FnOnce() -> Option<JsonRow>) -> Result<()> {
        let &Absent { table, ledger, key, is_tombstone, is_key_there } = absent;
        let sweeps = self.sweeps_of(scope, table, ledger);
        let may_be_swept = sweeps.and_then(|sweeps| Some(sweeps.may_remove(table, ledger, &row()?))) == Some(true);
        self.with_missing.insert(table);
        self.add(table, key, &Note::Missing(Missing { ledger, is_tombstone, is_key_there, may_be_swept }))
    }

    pub fn add_leftover(&mut self, table: TableId, key: &[u8], leftover: Leftover) -> Result<()> {
        self.add(table, key, &Note::Leftover(leftover))
    }

    /// Returns whether the tombstone can be a sweep's at all.
    pub fn add_sweep(&mut self, scope: &Scope, table: TableId, ledger: u32, stored: &ActualRecord) -> Result<bool> {
        if table.kind() != Kind::Entry || self.sweeps_of(scope, table, ledger).is_none() {
            return Ok(false);
        }
        self.with_sweeps.insert(table);
        self.add(table, &stored.record.key, &Note::Sweep { ledger, offset: stored.offset }).map(|()| true)
    }

    pub fn settle(
        mut self,
        request: &VerifyRequest,
        scope: &Scope,
        survey: &Survey,
        report: &mut Report,
    ) -> Result<()> {
        if self.tables.is_empty() {
            return Ok(());
        }
        for table in self.tables.clone() {
            self.add_present(request, scope, table)?;
        }
        let tables = Vec::from_iter(self.with_missing.iter().copied());
        let later = tombstones::Later::after(request, scope, tables.clone(), |part| {
            (part.ledgers.end() == part.committed().end()).then(|| *part.ledgers.end())
        })?;
        later.for_each(request, |table, key| self.notes.push(table, key, &Note::LaterTombstone))?;
        let forked = tombstones::of_undone(request, &survey.commits, &tables, |table, key, ledger| {
            self.notes.push(table, key, &Note::UndoneTombstone { ledger })
        })?;
        let mut judge = Judge { scope, survey, forked, unwritten: self.unwritten, has_new_list: later.has_new_list };
        self.notes.for_each_key(request.shutdown, |table, key, notes| judge.key(table, key, &notes, report))
    }

    fn add_present(&mut self, request: &VerifyRequest, scope: &Scope, table: TableId) -> Result<()> {
        let rows = Rows::new(table, scope.format());
        let writer = scope.parts.iter().position(|part| part.checkpoint().tables.contains_key(table.name()));
        let sweeps = writer.and_then(|part| self.sweeps[part].as_ref()).filter(|_| self.with_sweeps.contains(&table));
        TopicReader::new(request, scope, Topic::Table(table)).read_all(|actual| {
            let Ok(actual) = actual else { return Ok(()) };
            let Record { key, role, value } = &actual.record;
            let is_watched = sweeps.zip(value.as_deref()).is_some_and(|(sweeps, value)| {
                rows.read(value).is_ok_and(|row| !sweeps.may_remove(table, actual.ledger, &row))
            });
            let is_tombstone = value.is_none();
            let present =
                Present { ledger: actual.ledger, offset: actual.offset, role: *role, is_tombstone, is_watched };
            self.notes.push(table, key, &Note::Present(present))
        })
    }
}

struct Judge<'j> {
    scope: &'j Scope,
    survey: &'j Survey,
    forked: Forked,
    unwritten: Unwritten,
    /// Whether the watchlist changed during the comparison.
    has_new_list: bool,
}

impl Judge<'_> {
    fn key(&mut self, table: TableId, key: &[u8], notes: &[Note], report: &mut Report) {
        let present =
            notes.iter().filter_map(|note| if let Note::Present(present) = note { Some(present) } else { None });
        for note in notes {
            match *note {
                Note::Missing(missing) if self.may_be_compacted(table, missing, present.clone().next_back(), notes) => {
                    report.removed += 1;
                }
                Note::Missing(Missing { ledger, is_tombstone, is_key_there, .. }) => {
                    self.unwritten.judge(
                        self.scope,
                        &Absent { table, ledger, key, is_tombstone, is_key_there },
                        report,
                    );
                }
                Note::Leftover(Leftover { ledger, offset, problem, ref columns, is_expected }) => {
                    // The cleaner can remove a retraction just after the record that it took back was read. And an
                    // undo writes nothing for a key that a sweep has removed.
                    let mut from_it = present.clone().skip_while(|present| present.offset != offset);
                    if from_it.next().is_some() && from_it.all(|later| later.role != Role::Unwatched) {
                        report.add(table.name(), Place::Ledger(ledger), problem, key).columns.extend(columns.clone());
                    } else {
                        report.removed += u64::from(is_expected);
                    }
                }
                Note::Sweep { ledger, offset } => {
                    let before = present.clone().rfind(|present| present.offset < offset);
                    let has_other_list = self.has_new_list || self.survey.commits.may_be_undone(ledger);
                    if before.is_some_and(|before| before.is_watched) && !has_other_list {
                        report.add(table.name(), Place::Ledger(ledger), Problem::Unexpected, key);
                    }
                }
                Note::Present(_) | Note::LaterTombstone | Note::UndoneTombstone { .. } => {}
            }
        }
    }

    fn may_be_compacted(&self, table: TableId, missing: Missing, last: Option<&Present>, notes: &[Note]) -> bool {
        let commits = &self.survey.commits;
        let topic = Topic::Table(table);
        let (Some(cleaner), Some(part)) = (self.survey.of(topic).cleaner, self.scope.writer_of(topic, missing.ledger))
        else {
            return false;
        };
        if !commits.may_be_older(missing.ledger, cleaner.lag) {
            return false;
        }
        let is_sighting = table.kind() == Kind::Sighting;
        if let Some(last) = last {
            return match last.role {
                Role::Retraction => commits.may_be_undone_after(last.ledger, missing.ledger),
                Role::Snapshot => last.ledger >= missing.ledger,
                Role::Unwatched => last.ledger > missing.ledger,
                // A backfill writes older ledgers later.
                _ if is_sighting => last.ledger >= missing.ledger || !part.committed().contains(&last.ledger),
                _ => {
                    last.ledger > missing.ledger
                        || (last.ledger == missing.ledger && last.is_tombstone && !missing.is_tombstone)
                }
            };
        }
        let has_tombstone = notes.iter().any(|note| match *note {
            Note::Missing(other) => other.ledger >= missing.ledger && (other.is_tombstone || other.may_be_swept),
            Note::LaterTombstone => true,
            Note::UndoneTombstone { ledger } => commits.may_be_undone_after(ledger, missing.ledger),
            _ => false,
        });
        let may_have_unknown_tombstone =
            self.has_new_list || self.forked.may_have_ended(commits, table, missing.ledger);
        // The ledgers between the compared ones and the checkpoint may be millions, and are not derived.
        let ends_early = part.ledgers.end() < part.committed().end();
        table.kind() == Kind::Entry
            && (has_tombstone
                || ends_early
                || (may_have_unknown_tombstone && commits.may_be_older(missing.ledger, cleaner.tombstones)))
    }
}
