//! The second round: single records, and the reasons for which one may rightly be missing or left over.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::sides::{Item, Place, Role, Sides};
use super::{Problem, Report};
use crate::format::RecordKind;
use crate::kafka::{Topic, partition_of};
use crate::schema::Kind;

/// What the first round learns about why records may be gone.
pub struct Excuses {
    topics: Vec<TopicFacts>,
    /// When each ledger was written, from its `commits` record.
    written_at: HashMap<u32, i64>,
    undone: HashSet<u32>,
    now: i64,
}

#[derive(Default)]
struct TopicFacts {
    /// The partitions that have lost their beginning.
    trimmed: Vec<i32>,
    /// By partition and part, the ledger of the first record that is left.
    first_left: HashMap<(i32, usize), u32>,
    /// For a compacted topic, how old a record must be before it can be compacted.
    compaction_lag: Option<i64>,
    /// By the hash of a key, the last ledger that gives it a tombstone. That takes its rows along when it expires.
    tombstones: HashMap<u64, u32>,
}

fn key_hash(key: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(key)
}

impl Excuses {
    pub fn new(sides: &Sides) -> Result<Self> {
        let names: Vec<_> = sides.topics.iter().map(|&topic| sides.target.topic(topic)).collect();
        let mut topics = Vec::new();
        for ((topic, name), settings) in sides.topics.iter().zip(&names).zip(sides.client.topic_settings(&names)?) {
            let offsets = sides.client.offsets(name, sides.client.partitions(name)?.unwrap_or(0))?;
            let is_compacted =
                settings.get("cleanup.policy").map_or(topic.is_compacted(), |policy| policy.contains("compact"));
            let lag = settings.get("min.compaction.lag.ms").and_then(|lag| lag.parse().ok()).unwrap_or(0);
            let trimmed =
                (0..).zip(offsets).filter(|(_, (first, _))| *first > 0).map(|(partition, _)| partition).collect();
            topics.push(TopicFacts { trimmed, compaction_lag: is_compacted.then_some(lag), ..TopicFacts::default() });
        }
        Ok(Self {
            topics,
            written_at: HashMap::default(),
            undone: HashSet::default(),
            now: chrono::Utc::now().timestamp_millis(),
        })
    }

    pub fn note_expected(&mut self, topic: usize, item: &Item) {
        if item.role != Role::Written(RecordKind::Row) {
            self.topics[topic].tombstones.insert(key_hash(item.key), item.ledger);
        }
    }

    pub fn note_found(&mut self, topic: usize, item: &Item, place: Place) {
        let Some(part) = place.part else { return };
        self.topics[topic].first_left.entry((place.partition, part)).or_insert(item.ledger);
        match (item.role, place.timestamp) {
            (Role::Retraction, _) => drop(self.undone.insert(item.ledger)),
            (_, Some(timestamp)) if topic == 0 => drop(self.written_at.entry(item.ledger).or_insert(timestamp)),
            _ => {}
        }
    }

    /// Whether every partition has lost its beginning up to `ledger`, or further.
    pub fn all_may_have_expired(&self, sides: &Sides, topic: usize, ledger: u32) -> bool {
        let mut partitions = 0..sides.partitions(topic, ledger).cast_signed();
        partitions.all(|partition| self.is_trimmed(sides, (topic, partition), ledger))
    }

    fn may_have_expired(&self, sides: &Sides, (topic, ledger, key): &Id) -> bool {
        self.is_trimmed(sides, (*topic, partition_of(key, sides.partitions(*topic, *ledger))), *ledger)
    }

    fn is_trimmed(&self, sides: &Sides, (topic, partition): (usize, i32), ledger: u32) -> bool {
        let (facts, Some(part)) = (&self.topics[topic], sides.part_of(topic, ledger)) else { return false };
        facts.trimmed.contains(&partition)
            && facts.first_left.get(&(partition, part)).is_none_or(|&first| ledger <= first)
    }

    /// `last_found` is the last ledger that has a record with this key in the topic.
    fn may_be_compacted(&self, sides: &Sides, (topic, ledger, key): &Id, last_found: Option<u32>) -> bool {
        let facts = &self.topics[*topic];
        let is_old =
            |lag: i64| self.written_at.get(ledger).is_none_or(|written| written.saturating_add(lag) <= self.now);
        let has_tombstone = facts.tombstones.get(&key_hash(key)).is_some_and(|last| last >= ledger);
        // A tombstone after the range is not known of.
        let ends_early = sides.parts.iter().any(|part| part.checkpoint.next_ledger() - 1 > *part.ledgers.end());
        facts.compaction_lag.is_some_and(is_old)
            && (has_tombstone || last_found.map_or(ends_early, |last| last > *ledger))
    }
}

/// A topic's index, a ledger and a key.
type Id = (usize, u32, Vec<u8>);

#[derive(Default)]
struct Versions {
    expected: Vec<u64>,
    found: Vec<(u64, Role)>,
}

/// Compares the records of the `suspects`: ledgers, each with the topics in which it differs.
pub fn compare(
    sides: &mut Sides,
    suspects: &BTreeMap<u32, Vec<usize>>,
    excuses: &Excuses,
    report: &mut Report,
) -> Result<()> {
    let is_suspect = |topic, ledger| suspects.get(&ledger).is_some_and(|topics| topics.contains(&topic));
    let mut records = BTreeMap::<Id, Versions>::new();
    let ledgers: Vec<_> = suspects.keys().copied().collect();
    // Reading through a short gap is cheaper than starting again after it.
    for run in ledgers.chunk_by(|before, after| after - before <= 64) {
        sides.derive(run[0]..=run[run.len() - 1], |topic, item| {
            if is_suspect(topic, item.ledger) {
                records.entry((topic, item.ledger, item.key.to_vec())).or_default().expected.push(item.hash);
            }
        })?;
    }
    let mut last_found: HashMap<_, Option<u32>> =
        records.keys().map(|(topic, _, key)| ((*topic, key_hash(key)), None)).collect();
    for &topic in suspects.values().flatten().collect::<BTreeSet<_>>() {
        sides.read(topic, &mut |_| {}, |item, place| {
            if let Some(last) = last_found.get_mut(&(topic, key_hash(item.key))) {
                *last = (*last).max(Some(item.ledger));
            }
            if place.part.is_some() && is_suspect(topic, item.ledger) {
                let found = &mut records.entry((topic, item.ledger, item.key.to_vec())).or_default().found;
                if item.role == Role::Retraction { found.clear() } else { found.push((item.hash, item.role)) }
            }
        })?;
    }

    for (id, Versions { expected, mut found }) in records {
        let (topic, ledger, key) = (sides.topics[id.0], id.1, &id.2);
        let mut add = |problem, count: usize| {
            if count > 0 {
                report.add(topic.suffix(), Some(ledger), problem, key, count as u64);
            }
        };
        let take =
            |hash: &&u64| found.iter().position(|(found, _)| found == *hash).map(|at| found.remove(at)).is_none();
        let absent = expected.iter().filter(take).count();
        // An undo takes back neither sightings nor evictions.
        let is_sighting = matches!(topic, Topic::Table(table) if table.schema().kind == Kind::Sighting);
        found.retain(|(_, role)| {
            !(excuses.undone.contains(&ledger) && (is_sighting || *role == Role::Written(RecordKind::Eviction)))
        });
        let repeated = found.iter().filter(|(hash, _)| expected.contains(hash)).count();
        let others = found.len() - repeated;
        add(Problem::Repeated, repeated);
        add(if expected.is_empty() { Problem::Unexpected } else { Problem::Differing }, others);
        let (missing, last) =
            (absent.saturating_sub(others), last_found.get(&(id.0, key_hash(key))).copied().flatten());
        if excuses.may_have_expired(sides, &id) || excuses.may_be_compacted(sides, &id, last) {
            report.removed += missing as u64;
        } else {
            add(Problem::Missing, missing);
        }
    }
    Ok(())
}
