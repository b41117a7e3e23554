//! Comparing a pipeline's topics with the lake. It only reads, so it is safe beside a running stream.
//!
//! A range can have billions of rows, so the comparison has two rounds. The first keeps only a count and a sum of
//! hashes for each topic and ledger. The second looks at single records, only where those differ, and a bounded number
//! at a time. It is also what finds that retention, compaction or an undo explains a difference.

mod detail;
mod sides;

use std::collections::BTreeMap;

use anyhow::Result;

use detail::Excuses;
use sides::{Item, Role};
pub use sides::{Part, Sides};

/// The most records that the second round holds in memory.
const DETAIL_RECORDS: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    Missing,
    Repeated,
    Differing,
    /// A record whose key the ledger does not give.
    Unexpected,
    /// A record that names no ledger, and so is not ledgertap's.
    Unreadable,
}

#[derive(Debug, Default)]
pub struct Report {
    /// The records that the lake gives.
    pub expected: u64,
    /// Those of them that retention or compaction has removed.
    pub removed: u64,
    /// By topic, ledger and kind: how many records, and the key of one.
    pub problems: BTreeMap<(&'static str, Option<u32>, Problem), (u64, String)>,
}

impl Report {
    fn add(&mut self, topic: &'static str, ledger: Option<u32>, problem: Problem, key: &[u8], count: u64) {
        self.problems.entry((topic, ledger, problem)).or_insert_with(|| (0, key.escape_ascii().to_string())).0 += count;
    }
}

/// What the lake gives for one topic and ledger, against what the topic has.
#[derive(Clone, Copy, Default)]
struct Balance {
    expected: u32,
    found: u32,
    hashes: u64,
}

/// Compares every topic of the pipelines with the lake.
pub fn verify(sides: &mut Sides) -> Result<Report> {
    let (topics, mut report, mut excuses) = (sides.topics.clone(), Report::default(), Excuses::new(sides)?);
    let mut balances = vec![BTreeMap::<u32, Balance>::new(); topics.len()];
    sides.derive(0..=u32::MAX, |topic, item| {
        let balance = balances[topic].entry(item.ledger).or_default();
        balance.expected += 1;
        balance.hashes = balance.hashes.wrapping_add(item.hash);
        excuses.note_expected(topic, item);
    })?;
    for (topic, balances) in balances.iter_mut().enumerate() {
        let mut unreadable = |key: &[u8]| report.add(topics[topic].suffix(), None, Problem::Unreadable, key, 1);
        sides.read(topic, &mut unreadable, |item: &Item, place| {
            excuses.note_found(topic, item, place);
            if place.part.is_some() {
                let balance = balances.entry(item.ledger).or_default();
                balance.found += 1;
                // A retraction is never expected, so its ledger goes to the second round.
                balance.hashes =
                    balance.hashes.wrapping_sub(item.hash).wrapping_add((item.role == Role::Retraction).into());
            }
        })?;
    }

    let mut suspects = BTreeMap::<u32, (Vec<usize>, u64)>::new();
    for (topic, balances) in balances.into_iter().enumerate() {
        for (ledger, Balance { expected, found, hashes }) in balances {
            report.expected += u64::from(expected);
            if found == 0 && excuses.all_may_have_expired(sides, topic, ledger) {
                report.removed += u64::from(expected);
            } else if found != expected || hashes != 0 {
                let (topics, records) = suspects.entry(ledger).or_default();
                topics.push(topic);
                *records += u64::from(expected.max(found));
            }
        }
    }
    while !suspects.is_empty() {
        let (mut chunk, mut held) = (BTreeMap::new(), 0);
        while let Some((ledger, (topics, records))) = (held < DETAIL_RECORDS).then(|| suspects.pop_first()).flatten() {
            chunk.insert(ledger, topics);
            held += records;
        }
        detail::compare(sides, &chunk, &excuses, &mut report)?;
    }
    Ok(report)
}
