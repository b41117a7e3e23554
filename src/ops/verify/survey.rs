//! The first round: a count and a sum of hashes for each topic and ledger, and where in the topic the ledger lies.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use foldhash::HashMap;

use super::VerifyRequest;
use super::actual::{Actual, TopicReader};
use super::commits::CommitLog;
use super::expected::{self, Expected};
use super::record::{Record, Role};
use super::report::{Allowance, Overlap, Place, Problem, Report};
use super::scope::Scope;
use crate::failpoint::failpoint;
use crate::kafka::{Topic, partition_of};
use crate::observe::progress::Task;
use crate::schema::Kind;

/// The protocol that repaired archived entries, without a word in its meta.
const REPAIRING_PROTOCOL: u32 = 24;

/// The expected records of one topic and ledger, against the actual ones.
#[derive(Clone, Copy, Default)]
struct Balance {
    expected: u32,
    actual: u32,
    hashes: u64,
    actual_bytes: u64,
}

/// How soon a compacted topic may lose records, in milliseconds.
#[derive(Clone, Copy)]
pub struct Cleaner {
    pub lag: i64,
    pub tombstones: i64,
}

pub struct TopicSurvey {
    pub topic: Topic,
    pub cleaner: Option<Cleaner>,
    pub oldest_timestamp: Option<i64>,
    /// The newest ledger of which retention may have removed records.
    trimmed_through: Option<u32>,
    balances: BTreeMap<u32, Balance>,
    /// By ledger and partition, the offsets of the first and the last record.
    extents: BTreeMap<(u32, i32), (i64, i64)>,
}

impl TopicSurvey {
    /// The offsets in a partition between which all records of `ledgers` lie.
    pub fn extent(&self, ledgers: &[u32], partition: i32) -> Option<RangeInclusive<i64>> {
        let extents = ledgers.iter().filter_map(|&ledger| self.extents.get(&(ledger, partition)).copied());
        extents.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1))).map(|(first, last)| first..=last)
    }

    /// What retention has removed by now. Asked after a reading, it covers all that the reading was too late for.
    pub fn retention(&self, scope: &Scope, reader: &TopicReader) -> Result<Retention> {
        let starts: Vec<_> = reader.offsets()?.into_iter().map(|(first, _)| first).collect();
        let mut first_left = HashMap::default();
        for (&(ledger, partition), &(first, last)) in &self.extents {
            let start = starts.get(partition as usize).copied().unwrap_or(0);
            if let Some(part) = part_of(scope, ledger).filter(|_| start > 0 && last >= start) {
                let found = (first.max(start), ledger);
                first_left.entry((partition, part)).and_modify(|first| *first = found.min(*first)).or_insert(found);
            }
        }
        Ok(Retention { topic: self.topic, starts, first_left })
    }

    fn holds_any(&self, ledgers: RangeInclusive<u32>) -> bool {
        self.balances.range(ledgers).any(|(_, balance)| balance.actual > 0)
    }
}

/// Shards write side by side, so ledgers ascend in a partition only within one part.
fn part_of(scope: &Scope, ledger: u32) -> Option<usize> {
    scope.parts.iter().position(|part| part.committed().contains(&ledger))
}

/// How much of its beginning a topic has lost.
pub struct Retention {
    topic: Topic,
    /// Each partition's first offset.
    starts: Vec<i64>,
    /// By trimmed partition and part, the offset and the ledger of the first record that is left.
    first_left: HashMap<(i32, usize), (i64, u32)>,
}

impl Retention {
    pub fn has_removed(&self, partition: i32, offset: i64) -> bool {
        self.starts.get(partition as usize).is_some_and(|&start| offset < start)
    }

    pub fn may_have_removed(&self, scope: &Scope, ledger: u32, key: &[u8]) -> bool {
        self.partitions(scope, ledger).any(|count| self.reaches(scope, ledger, partition_of(key, count)))
    }

    /// For each partition that `ledger` was written to, whether it has lost its beginning up to there.
    pub fn reach(&self, scope: &Scope, ledger: u32) -> impl Iterator<Item = bool> {
        let count = self.partitions(scope, ledger).max().unwrap_or(1);
        (0..count.cast_signed()).map(move |partition| self.reaches(scope, ledger, partition))
    }

    /// The numbers of partitions over which the keys of `ledger` can have been placed. The topic may have more by now,
    /// and the checkpoint knows the number only since the table was last added.
    fn partitions(&self, scope: &Scope, ledger: u32) -> RangeInclusive<u32> {
        match scope.mark_since(self.topic, ledger) {
            Some(mark) => mark.partitions.max(1)..=mark.partitions.max(1),
            None => 1..=self.starts.len().max(1) as u32,
        }
    }

    fn reaches(&self, scope: &Scope, ledger: u32, partition: i32) -> bool {
        let first_left = part_of(scope, ledger).and_then(|part| self.first_left.get(&(partition, part)));
        self.has_removed(partition, 0) && first_left.is_none_or(|&(_, first)| ledger <= first)
    }
}

/// A ledger whose records differ, or seem to.
#[derive(Default)]
pub struct Suspect {
    pub topics: Vec<Topic>,
    pub actual_bytes: u64,
}

pub struct Survey {
    topics: BTreeMap<&'static str, TopicSurvey>,
    pub commits: CommitLog,
    /// The first ledger of [`REPAIRING_PROTOCOL`], if the compared ledgers begin before it.
    pub repair: Option<u32>,
}

impl Survey {
    /// Reads both sides whole, and returns the ledgers that need a closer look.
    pub fn take(request: &VerifyRequest, scope: &Scope, report: &mut Report) -> Result<(Self, BTreeMap<u32, Suspect>)> {
        let mut survey = Self::new(request, scope)?;
        survey.add_expected(request, scope)?;
        failpoint("verify-derived")?;
        let mut suspects = BTreeMap::new();
        for topic in scope.topics() {
            let reader = TopicReader::new(request, scope, topic);
            reader.read_all(|actual| match actual {
                Ok(actual) => survey.add_actual(scope, topic, &actual, report),
                Err(key) => {
                    report.add(topic.suffix(), Place::Nowhere, Problem::Unreadable, key);
                    Ok(())
                }
            })?;
            let retention = survey.of(topic).retention(scope, &reader)?;
            survey.commits.is_trimmed |= topic == Topic::Commits && retention.has_removed(0, 0);
            let is_reached = |&ledger: &u32| retention.reach(scope, ledger).any(|is_reached| is_reached);
            survey.of_mut(topic).trimmed_through =
                scope.runs.iter().flat_map(|run| run.ledgers.clone()).rfind(is_reached);
            survey.find_suspects(scope, &retention, &mut suspects, report);
        }
        let is_held = |overlap: &Overlap| {
            overlap.tables.iter().any(|&table| survey.of(Topic::Table(table)).holds_any(overlap.ledgers.clone()))
        };
        report.overlaps = scope.overlaps().into_iter().filter(is_held).collect();
        let history = || {
            let tables = scope.tables.iter().filter(|table| table.kind() == Kind::History);
            tables.map(|&table| survey.of(Topic::Table(table)))
        };
        report.is_history_gone = !history().any(|topic| topic.holds_any(0..=u32::MAX))
            && history().any(|topic| topic.trimmed_through.is_some() && !topic.balances.is_empty());
        Ok((survey, suspects))
    }

    fn new(request: &VerifyRequest, scope: &Scope) -> Result<Self> {
        let names: Vec<_> = scope.topics().map(|topic| topic.name(request.prefix)).collect();
        let topics = scope.topics().zip(request.client.topic_settings(&names)?).map(|(topic, settings)| {
            let is_compacted =
                settings.get("cleanup.policy").map_or(topic.is_compacted(), |policy| policy.contains("compact"));
            let number = |name| settings.get(name).and_then(|number| number.parse().ok()).unwrap_or(0);
            let cleaner = Cleaner { lag: number("min.compaction.lag.ms"), tombstones: number("delete.retention.ms") };
            let survey = TopicSurvey {
                topic,
                cleaner: is_compacted.then_some(cleaner),
                oldest_timestamp: None,
                trimmed_through: None,
                balances: BTreeMap::new(),
                extents: BTreeMap::new(),
            };
            (topic.suffix(), survey)
        });
        Ok(Self { topics: topics.collect(), commits: CommitLog::default(), repair: None })
    }

    pub fn of(&self, topic: Topic) -> &TopicSurvey {
        &self.topics[topic.suffix()]
    }

    fn of_mut(&mut self, topic: Topic) -> &mut TopicSurvey {
        self.topics.get_mut(topic.suffix()).expect("every topic of the scope is surveyed")
    }

    fn add_expected(&mut self, request: &VerifyRequest, scope: &Scope) -> Result<()> {
        let sum_up = |mut expected: Expected| {
            let mut sums: Vec<(Topic, u32, u64)> = Vec::new();
            expected.for_each(|topic, record: Record| match sums.last_mut().filter(|(last, ..)| *last == topic) {
                Some((_, count, hashes)) => {
                    *count += 1;
                    *hashes = hashes.wrapping_add(record.hash());
                }
                None => sums.push((topic, 1, record.hash())),
            })?;
            Ok((sums, expected.ledger.header().ledger_version))
        };
        let total: usize = scope.runs.iter().map(|run| run.ledgers.clone().count()).sum();
        let mut task = Task::new("deriving the ledgers");
        let mut done = 0_u32;
        let mut is_before_repair = false;
        expected::derive(request, scope, 0..=u32::MAX, sum_up, |ledger, (sums, protocol)| {
            for (topic, count, hashes) in sums {
                let balance = self.of_mut(topic).balances.entry(ledger).or_default();
                balance.expected += count;
                balance.hashes = balance.hashes.wrapping_add(hashes);
            }
            if std::mem::replace(&mut is_before_repair, protocol < REPAIRING_PROTOCOL) && !is_before_repair {
                self.repair = Some(ledger);
            }
            done += 1;
            task.reached(f64::from(done) / total as f64, format_args!("ledger {ledger}"));
            Ok(())
        })
    }

    fn add_actual(&mut self, scope: &Scope, topic: Topic, actual: &Actual, report: &mut Report) -> Result<()> {
        let role = actual.record.role;
        if topic == Topic::Commits {
            self.commits.note_commit(scope, actual)?;
        } else if role == Role::Snapshot {
            report.snapshot_rows += 1;
        }
        report.has_replayed_rows |= role == Role::Replay;
        if role == Role::Retraction {
            self.commits.note_retraction(actual.ledger);
        }
        let survey = self.of_mut(topic);
        survey.oldest_timestamp = survey.oldest_timestamp.into_iter().chain(actual.timestamp).min();
        if !matches!(role, Role::Snapshot | Role::Replay) {
            let extent = survey.extents.entry((actual.ledger, actual.partition)).or_insert((actual.offset, 0));
            extent.1 = actual.offset;
        }
        if actual.is_compared {
            let balance = survey.balances.entry(actual.ledger).or_default();
            balance.actual += 1;
            balance.hashes = balance.hashes.wrapping_sub(actual.record.hash());
            balance.actual_bytes += actual.record.size() as u64;
        }
        Ok(())
    }

    fn find_suspects(
        &self,
        scope: &Scope,
        retention: &Retention,
        suspects: &mut BTreeMap<u32, Suspect>,
        report: &mut Report,
    ) {
        let topic = retention.topic;
        let balances = &self.of(topic).balances;
        let was_dropped_since = |ledger: u32| topic != Topic::Commits && scope.mark_since(topic, ledger).is_none();
        let is_deleted = !balances
            .iter()
            .any(|(&ledger, balance)| balance.actual.min(balance.expected) > 0 && was_dropped_since(ledger));
        for (&ledger, balance) in balances {
            let expected = u64::from(balance.expected);
            report.expected += expected;
            if balance.actual == 0 && retention.reach(scope, ledger).all(|is_reached| is_reached) {
                report.removed += expected;
            } else if balance.actual == 0 && is_deleted && was_dropped_since(ledger) {
                report.allowed += expected;
                report.allow(Allowance::Dropped, topic.suffix(), ledger, expected);
            } else if balance.actual != balance.expected || balance.hashes != 0 {
                let suspect = suspects.entry(ledger).or_default();
                suspect.topics.push(topic);
                suspect.actual_bytes += balance.actual_bytes;
            }
        }
    }

    /// Whether retention or compaction can have removed any record of `ledger`.
    pub fn may_have_lost(&self, topic: Topic, ledger: u32) -> bool {
        let topic = self.of(topic);
        topic.trimmed_through.is_some_and(|last| ledger <= last)
            || topic.cleaner.is_some_and(|cleaner| self.commits.may_be_older(ledger, cleaner.lag))
    }

    /// Whether the topic holds no record of `ledger`.
    pub fn lacks(&self, topic: Topic, ledger: u32) -> bool {
        !self.of(topic).holds_any(ledger..=ledger)
    }
}
