//! The records of one ledger, key by key and value by value.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;

use super::compaction::Leftover;
use super::detail::Outcome;
use super::explain::{Explanation, explain_commit, explain_row};
use super::exporters;
use super::record::{Commit, Record, Role};
use super::report::{Allowance, Place, Problem, Report};
use super::row::{Row, Rows};
use super::scope::Scope;
use super::survey::{Retention, Survey};
use crate::kafka::Topic;
use crate::schema::Kind;
use crate::tables::TableId;
use crate::tables::corrections::Corrected;

/// An actual record.
pub struct Stored {
    pub record: Record<'static>,
    pub offset: i64,
}

/// The expected side of one ledger.
#[derive(Default)]
pub struct Derived {
    pub protocol: u32,
    pub records: HashMap<&'static str, Vec<Record<'static>>>,
    /// For the tables that an earlier release wrote.
    pub corrected: HashMap<TableId, Corrected>,
}

/// The records of one key that stand.
#[derive(Default)]
struct Versions {
    expected: Vec<Record<'static>>,
    actual: Vec<Stored>,
}

type Keys = BTreeMap<Vec<u8>, Versions>;

fn by_key(expected: Option<Vec<Record<'static>>>, actual: Option<Vec<Stored>>) -> Keys {
    let mut keys = Keys::new();
    for record in expected.into_iter().flatten() {
        keys.entry(record.key.to_vec()).or_default().expected.push(record);
    }
    for stored in actual.into_iter().flatten() {
        let actual = &mut keys.entry(stored.record.key.to_vec()).or_default().actual;
        if stored.record.role == Role::Retraction { actual.clear() } else { actual.push(stored) }
    }
    keys
}

pub struct Comparison<'c> {
    pub scope: &'c Scope,
    pub survey: &'c Survey,
    pub retentions: &'c HashMap<&'static str, Retention>,
    pub ledger: u32,
    pub report: &'c mut Report,
    pub outcome: &'c mut Outcome,
    /// The tables to which another exporter has given other rows.
    pub explained_counts: BTreeSet<TableId>,
}

impl Comparison<'_> {
    pub fn run(mut self, topics: &[Topic], mut derived: Derived, mut actual: HashMap<&str, Vec<Stored>>) -> Result<()> {
        let mut keys_of = |topic: Topic| by_key(derived.records.remove(topic.suffix()), actual.remove(topic.suffix()));
        let commits = keys_of(Topic::Commits);
        for &topic in topics {
            let Topic::Table(table) = topic else { continue };
            let keys = keys_of(topic);
            let rows = Rows::new(table, self.scope.format());
            if !self.allow_other_rows(table, &rows, &keys, &commits, derived.protocol) {
                let corrected = derived.corrected.get(&table);
                let read = |value: &[u8]| rows.read(value);
                let explain = |key: &[u8], expected: &Row, actual: Option<&Row>| {
                    explain_row(table, corrected, key, expected, actual)
                };
                self.compare(topic, keys, read, explain, corrected)?;
            }
        }
        let counts = std::mem::take(&mut self.explained_counts);
        let survey = self.survey;
        let ledger = self.ledger;
        // If a table's rows are gone, nothing tells a wrong count from another exporter's.
        let may_vary = |table| {
            counts.contains(&table)
                || (!topics.contains(&Topic::Table(table)) && survey.lacks(Topic::Table(table), ledger))
        };
        let explain = |_: &[u8], expected: &Row, actual: Option<&Row>| {
            explain_commit(&derived.corrected, may_vary, expected, actual?)
        };
        self.compare(Topic::Commits, commits, Row::parse, explain, None)
    }

    /// Allows a table's rows as a whole, if the writer's exporter gave other ones, and none is lost.
    fn allow_other_rows(&mut self, table: TableId, rows: &Rows, keys: &Keys, commits: &Keys, protocol: u32) -> bool {
        let Some(variation) = exporters::of_rows(table) else { return false };
        let expected = Vec::from_iter(keys.values().flat_map(|versions| &versions.expected));
        let actual = Vec::from_iter(keys.values().flat_map(|versions| &versions.actual).map(|stored| &stored.record));
        let counted = commits.values().flat_map(|versions| &versions.actual).find_map(|stored| {
            let commit: Commit = serde_json::from_slice(stored.record.value.as_deref()?).ok()?;
            commit.row_counts.get(table.name()).map(|&count| count as usize)
        });
        let is_trimmed = self.retentions[table.name()].reach(self.scope, self.ledger).any(|is_reached| is_reached);
        let has_expired = self.survey.commits.is_trimmed && !self.survey.commits.has(self.ledger);
        let written = counted.unwrap_or(if has_expired && !is_trimmed { actual.len() } else { expected.len() });
        let are_comparable = || {
            let [expected, actual] = [&expected, &actual].map(|records| {
                let read =
                    records.iter().map(|record| Some((&record.key[..], rows.read(record.value.as_deref()?).ok()?)));
                read.collect::<Option<Vec<_>>>()
            });
            expected.zip(actual).is_some_and(|sides| exporters::explains_rows(table, protocol, sides.into()))
        };
        let is_explained = keys.values().all(|versions| versions.actual.len() <= 1)
            && match actual.len().cmp(&written) {
                Ordering::Less => is_trimmed && written != expected.len(),
                Ordering::Equal => are_comparable(),
                Ordering::Greater => false,
            };
        if is_explained {
            self.explained_counts.insert(table);
            self.report.allowed += expected.len() as u64;
            let records = expected.len().max(actual.len()) as u64;
            self.report.allow(Allowance::Exporter(variation), table.name(), self.ledger, records);
        }
        is_explained
    }

    fn compare(
        &mut self,
        topic: Topic,
        keys: Keys,
        read: impl Fn(&[u8]) -> Result<Row>,
        explain: impl Fn(&[u8], &Row, Option<&Row>) -> Option<Explanation>,
        corrected: Option<&Corrected>,
    ) -> Result<()> {
        let row_of = |record: &Record| read(record.value.as_deref()?).ok();
        // Where a release misread a ledger, it can have written any record, or none.
        let misread =
            || corrected?.misread().map(|correction| vec![(Allowance::Corrected(correction), BTreeSet::new())]);
        for (key, Versions { expected, actual }) in keys {
            let mut seen: Vec<_> = expected.iter().map(Record::hash).collect();
            let is_expected = !expected.is_empty();
            let mut absent = expected;
            let mut extra = Vec::new();
            for stored in actual {
                let hash = stored.record.hash();
                match absent.iter().position(|record| record.hash() == hash) {
                    Some(at) => drop(absent.remove(at)),
                    None => extra.push(stored),
                }
            }
            extra.retain(|stored| !self.may_survive_undo(topic, &stored.record, row_of));

            for stored in extra {
                let hash = stored.record.hash();
                if let (Topic::Table(table), Role::Unwatched) = (topic, stored.record.role)
                    && self.outcome.doubts.add_sweep(self.scope, table, self.ledger, &stored)?
                {
                    continue;
                }
                if seen.contains(&hash) {
                    self.leftover(topic, &stored, Problem::Repeated, BTreeSet::new(), false)?;
                    continue;
                }
                seen.push(hash);
                let same_role = absent.iter().position(|record| record.role == stored.record.role);
                let partner = same_role.or((!absent.is_empty()).then_some(0)).map(|at| absent.remove(at));
                let rows = partner.as_ref().and_then(row_of).zip(row_of(&stored.record));
                let columns = rows.as_ref().map(|(expected, actual)| expected.differing(actual));
                if columns.as_ref().is_some_and(BTreeSet::is_empty) {
                    continue;
                }
                match rows.and_then(|(expected, actual)| explain(&key, &expected, Some(&actual))).or_else(misread) {
                    Some(explanation) => self.allow(topic, explanation, partner.is_some()),
                    None => {
                        let problem = if is_expected { Problem::Differing } else { Problem::Unexpected };
                        self.leftover(topic, &stored, problem, columns.unwrap_or_default(), partner.is_some())?;
                    }
                }
            }
            for record in absent {
                let explained = || explain(&key, &row_of(&record)?, None);
                match corrected.and_then(|_| explained().or_else(misread)) {
                    Some(explanation) => self.allow(topic, explanation, true),
                    None => self.missing(topic, &record, || row_of(&record))?,
                }
            }
        }
        Ok(())
    }

    /// An undo takes back neither sightings nor evictions, nor entries that the watchlist has come to exclude.
    fn may_survive_undo(&self, topic: Topic, record: &Record, row_of: impl Fn(&Record) -> Option<Row>) -> bool {
        let Topic::Table(table) = topic else { return false };
        let may_be_excluded = || {
            self.outcome.doubts.sweeps_of(self.scope, table, self.ledger).is_some_and(|sweeps| {
                let may_remove = |row| sweeps.may_remove(table, self.ledger, &row);
                record.value.is_none() || row_of(record).is_some_and(may_remove)
            })
        };
        self.survey.commits.may_be_undone(self.ledger)
            && match table.kind() {
                Kind::Sighting => true,
                Kind::Entry => record.role == Role::Eviction || may_be_excluded(),
                Kind::History | Kind::Progress => false,
            }
    }

    fn allow(&mut self, topic: Topic, explanation: Explanation, is_expected: bool) {
        self.report.allowed += u64::from(is_expected);
        for (allowance, columns) in explanation {
            if let (Topic::Table(table), Allowance::Corrected(_), true) = (topic, allowance, topic.is_compacted()) {
                self.outcome.corrected.insert((table, self.ledger));
            }
            self.report.allow(allowance, topic.suffix(), self.ledger, 1).columns.extend(columns);
        }
    }

    fn leftover(
        &mut self,
        topic: Topic,
        stored: &Stored,
        problem: Problem,
        columns: BTreeSet<String>,
        is_expected: bool,
    ) -> Result<()> {
        let key = &stored.record.key;
        match topic {
            Topic::Table(table) if topic.is_compacted() && self.survey.commits.may_be_undone(self.ledger) => {
                let leftover = Leftover { ledger: self.ledger, offset: stored.offset, problem, columns, is_expected };
                self.outcome.doubts.add_leftover(table, key, leftover)?;
            }
            _ => self.report.add(topic.suffix(), Place::Ledger(self.ledger), problem, key).columns.extend(columns),
        }
        Ok(())
    }

    fn missing(&mut self, topic: Topic, record: &Record, row: impl FnOnce() -> Option<Row>) -> Result<()> {
        match topic {
            _ if self.retentions[topic.suffix()].may_have_removed(self.scope, self.ledger, &record.key) => {
                self.report.removed += 1;
            }
            Topic::Table(table) if self.survey.of(topic).cleaner.is_some() => {
                return self.outcome.doubts.add_missing(self.scope, table, self.ledger, record, row);
            }
            _ => drop(self.report.add(topic.suffix(), Place::Ledger(self.ledger), Problem::Missing, &record.key)),
        }
        Ok(())
    }
}
