//! The records of one ledger, key by key and value by value.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;

use super::compaction::{Doubts, Leftover};
use super::earlier::{Absent, Counts};
use super::explain::{Explanation, explain_commit, explain_row};
use super::exporters;
use super::record::{ActualRecord, Commit, Record, Role};
use super::report::{Allowance, Change, Place, Problem, Report};
use super::row::{JsonRow, Rows};
use super::scope::Scope;
use super::survey::{Retention, Survey};
use crate::kafka::Topic;
use crate::schema::Kind;
use crate::tables::TableId;

/// The expected side of one ledger.
#[derive(Default)]
pub struct Derived {
    pub protocol: u32,
    pub records: HashMap<&'static str, Vec<Record<'static>>>,
}

/// The records of one key that stand.
#[derive(Default)]
struct Versions {
    expected: Vec<Record<'static>>,
    actual: Vec<ActualRecord>,
}

type Keys = BTreeMap<Vec<u8>, Versions>;

fn by_key(expected: Option<Vec<Record<'static>>>, actual: Option<Vec<ActualRecord>>) -> Keys {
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
    pub doubts: &'c mut Doubts,
}

/// The rows of `table` that the ledger's `commits` record counts, if the record is there and was compared.
fn committed_rows(commits: &Keys, table: TableId) -> Option<usize> {
    commits.values().flat_map(|versions| &versions.actual).find_map(|stored| {
        let commit: Commit = serde_json::from_slice(stored.record.value.as_deref()?).ok()?;
        commit.row_counts.get(table.name()).map(|&count| count as usize)
    })
}

impl Comparison<'_> {
    pub fn run(
        mut self,
        topics: &[Topic],
        mut derived: Derived,
        mut actual: HashMap<&str, Vec<ActualRecord>>,
    ) -> Result<()> {
        let (scope, survey, ledger) = (self.scope, self.survey, self.ledger);
        let mut keys_of = |topic: Topic| by_key(derived.records.remove(topic.suffix()), actual.remove(topic.suffix()));
        let commits = keys_of(Topic::Commits);
        // Why the `commits` record may count other rows of a table than the source gives.
        let mut other_counts = HashMap::<TableId, Allowance>::default();
        for &topic in topics {
            let Topic::Table(table) = topic else { continue };
            let keys = keys_of(topic);
            let rows = Rows::new(table, scope.format());
            if self.allow_other_rows(table, &rows, &keys, &commits, derived.protocol) {
                other_counts.extend(exporters::of_rows(table).map(|variation| (table, Allowance::Exporter(variation))));
                continue;
            }
            let earlier = scope.earlier_release(topic, ledger);
            let mut retired = None;
            if let Some(release) = earlier {
                let counts = self.count(table, &keys, &commits);
                self.doubts.unwritten.expect(table, ledger, counts.unwritten().unwrap_or(0));
                other_counts
                    .extend(self.is_held(table, counts).then(|| (table, Allowance::earlier(release, Change::Count))));
                retired = (!counts.has_surplus()).then(|| Allowance::earlier(release, Change::Retired));
            }
            let explain = |expected: &JsonRow, actual: &JsonRow| explain_row(table, earlier, expected, actual);
            self.compare(topic, keys, |value| rows.read(value), explain, retired.as_ref())?;
        }
        let explain_count = |name: &str, expected: u32, actual: u32| {
            let table = *scope.tables.iter().find(|table| table.name() == name)?;
            let topic = Topic::Table(table);
            if topics.contains(&topic) {
                return other_counts.get(&table).cloned();
            }
            // If a table's rows are gone, nothing tells a wrong count from another exporter's or another release's.
            let is_gone = survey.lacks(topic, ledger);
            let may_be_gone = is_gone && expected > 0 || actual > expected && survey.may_have_lost(topic, ledger);
            let earlier = scope.earlier_release(topic, ledger).filter(|_| may_be_gone);
            let variation = exporters::of_rows(table).filter(|_| is_gone);
            variation.map(Allowance::Exporter).or(earlier.map(|release| Allowance::earlier(release, Change::Count)))
        };
        let explain = |expected: &JsonRow, actual: &JsonRow| explain_commit(explain_count, expected, actual);
        self.compare(Topic::Commits, commits, JsonRow::parse, explain, None)
    }

    fn count(&self, table: TableId, keys: &Keys, commits: &Keys) -> Counts {
        let mut counts = Counts::default();
        for Versions { expected, actual } in keys.values() {
            let is_expected = expected.iter().any(|record| record.role == Role::Row);
            let is_there = actual.iter().any(|stored| stored.record.role == Role::Row);
            counts.shared += usize::from(is_expected && is_there);
            counts.retired += usize::from(!is_expected && is_there);
            counts.absent += usize::from(is_expected && !is_there);
        }
        // A record that is there, and was not compared, is the expected one.
        let as_expected = self.survey.commits.has(self.ledger).then_some(counts.shared + counts.absent);
        Counts { committed: committed_rows(commits, table).or(as_expected), ..counts }
    }

    /// Whether all that the topic has too much or too little of shows in its single records.
    fn is_held(&self, table: TableId, counts: Counts) -> bool {
        let may_have_leftovers = table.kind().is_compacted() && self.survey.commits.may_be_undone(self.ledger);
        (!counts.has_surplus() || counts.retired > 0 || may_have_leftovers)
            && (counts.unwritten().is_some() || self.survey.may_have_lost(Topic::Table(table), self.ledger))
    }

    /// Allows a table's rows as a whole, if the writer's exporter gave other ones, and none is lost.
    fn allow_other_rows(&mut self, table: TableId, rows: &Rows, keys: &Keys, commits: &Keys, protocol: u32) -> bool {
        let Some(variation) = exporters::of_rows(table) else { return false };
        let expected = Vec::from_iter(keys.values().flat_map(|versions| &versions.expected));
        let actual = Vec::from_iter(keys.values().flat_map(|versions| &versions.actual).map(|stored| &stored.record));
        let counted = committed_rows(commits, table);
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
            self.report.allowed += expected.len() as u64;
            let records = expected.len().max(actual.len()) as u64;
            self.report.allow(Allowance::Exporter(variation), table.name(), self.ledger, records);
        }
        is_explained
    }

    /// `retired` allows a key that has a row, and that the source does not give.
    fn compare(
        &mut self,
        topic: Topic,
        keys: Keys,
        read: impl Fn(&[u8]) -> Result<JsonRow>,
        explain: impl Fn(&JsonRow, &JsonRow) -> Option<Explanation>,
        retired: Option<&Allowance>,
    ) -> Result<()> {
        let row_of = |record: &Record| read(record.value.as_deref()?).ok();
        for Versions { expected, actual } in keys.into_values() {
            let mut seen: Vec<_> = expected.iter().map(Record::hash).collect();
            let is_expected = !expected.is_empty();
            let is_key_there = !actual.is_empty();
            let has_row = || actual.iter().any(|stored| row_of(&stored.record).is_some());
            let retired = retired.filter(|_| !expected.iter().any(|record| record.role == Role::Row) && has_row());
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
                    && self.doubts.add_sweep(self.scope, table, self.ledger, &stored)?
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
                let explanation = rows.and_then(|(expected, actual)| explain(&expected, &actual));
                match explanation.or_else(|| Some(vec![(retired?.clone(), BTreeSet::new())])) {
                    Some(explanation) => self.allow(topic, explanation, partner.is_some()),
                    None => {
                        let problem = if is_expected { Problem::Differing } else { Problem::Unexpected };
                        self.leftover(topic, &stored, problem, columns.unwrap_or_default(), partner.is_some())?;
                    }
                }
            }
            for record in absent {
                self.missing(topic, &record, is_key_there, || row_of(&record))?;
            }
        }
        Ok(())
    }

    /// An undo takes back neither sightings nor evictions, nor entries that the watchlist has come to exclude.
    fn may_survive_undo(&self, topic: Topic, record: &Record, row_of: impl Fn(&Record) -> Option<JsonRow>) -> bool {
        let Topic::Table(table) = topic else { return false };
        let may_be_excluded = || {
            self.doubts.sweeps_of(self.scope, table, self.ledger).is_some_and(|sweeps| {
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
            self.report.allow(allowance, topic.suffix(), self.ledger, 1).columns.extend(columns);
        }
    }

    fn leftover(
        &mut self,
        topic: Topic,
        stored: &ActualRecord,
        problem: Problem,
        columns: BTreeSet<String>,
        is_expected: bool,
    ) -> Result<()> {
        let key = &stored.record.key;
        match topic {
            Topic::Table(table) if topic.is_compacted() && self.survey.commits.may_be_undone(self.ledger) => {
                let leftover = Leftover { ledger: self.ledger, offset: stored.offset, problem, columns, is_expected };
                self.doubts.add_leftover(table, key, leftover)?;
            }
            _ => self.report.add(topic.suffix(), Place::Ledger(self.ledger), problem, key).columns.extend(columns),
        }
        Ok(())
    }

    fn missing(
        &mut self,
        topic: Topic,
        record: &Record,
        is_key_there: bool,
        row: impl FnOnce() -> Option<JsonRow>,
    ) -> Result<()> {
        let (ledger, key) = (self.ledger, &*record.key);
        if self.retentions[topic.suffix()].may_have_removed(self.scope, ledger, key) {
            self.report.removed += 1;
            return Ok(());
        }
        let Topic::Table(table) = topic else {
            self.report.add(topic.suffix(), Place::Ledger(ledger), Problem::Missing, key);
            return Ok(());
        };
        let absent = Absent { table, ledger, key, is_tombstone: record.value.is_none(), is_key_there };
        if self.survey.of(topic).cleaner.is_some() {
            return self.doubts.add_missing(self.scope, &absent, row);
        }
        self.doubts.unwritten.judge(self.scope, &absent, self.report);
        Ok(())
    }
}
