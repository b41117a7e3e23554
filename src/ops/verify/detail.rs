//! The second round: the single records of the ledgers whose sums differ, a bounded amount at a time.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::VerifyRequest;
use super::actual::TopicReader;
use super::compaction::Doubts;
use super::expected::{self, Expected};
use super::ledger::{Comparison, Derived};
use super::record::ActualRecord;
use super::report::Report;
use super::scope::Scope;
use super::survey::{Retention, Survey, Suspect};
use crate::kafka::Topic;

/// The actual records that are in memory together.
const CHUNK_BYTES: u64 = 96 << 20;
/// Reading through so many ledgers is cheaper than starting again after them.
const SHORT_GAP: u32 = 16;

/// Returns what is left for the third round.
pub fn compare(
    request: &VerifyRequest,
    scope: &Scope,
    survey: &Survey,
    mut suspects: BTreeMap<u32, Suspect>,
    report: &mut Report,
) -> Result<Doubts> {
    let mut doubts = Doubts::new(scope);
    while !suspects.is_empty() {
        let mut chunk = BTreeMap::new();
        let mut bytes = 0;
        while let Some(next) = suspects.first_entry().filter(|_| bytes < CHUNK_BYTES) {
            let (ledger, suspect) = next.remove_entry();
            bytes += suspect.actual_bytes;
            chunk.insert(ledger, suspect.topics);
        }
        compare_chunk(request, scope, survey, &chunk, report, &mut doubts)?;
    }
    Ok(doubts)
}

fn compare_chunk(
    request: &VerifyRequest,
    scope: &Scope,
    survey: &Survey,
    chunk: &BTreeMap<u32, Vec<Topic>>,
    report: &mut Report,
    doubts: &mut Doubts,
) -> Result<()> {
    let mut actual = HashMap::<u32, HashMap<&str, Vec<ActualRecord>>>::default();
    let mut retentions = HashMap::<&str, Retention>::default();
    for topic in scope.topics() {
        let ledgers =
            Vec::from_iter(chunk.iter().filter(|(_, topics)| topics.contains(&topic)).map(|(ledger, _)| *ledger));
        if ledgers.is_empty() {
            continue;
        }
        let reader = TopicReader::new(request, scope, topic);
        let mut records = Vec::new();
        reader.read(
            |partition| survey.of(topic).extent(&ledgers, partition),
            |found| {
                if found.is_compared && ledgers.binary_search(&found.ledger).is_ok() {
                    let stored = ActualRecord { record: found.record.to_owned(), offset: found.offset };
                    records.push((found.ledger, found.partition, stored));
                }
            },
        )?;
        let retention = survey.of(topic).retention(scope, &reader)?;
        // What took such a record back may have been removed before it could be read.
        records.retain(|(_, partition, stored)| !retention.has_removed(*partition, stored.offset));
        for (ledger, _, stored) in records {
            actual.entry(ledger).or_default().entry(topic.suffix()).or_default().push(stored);
        }
        retentions.insert(topic.suffix(), retention);
    }

    let ledgers = Vec::from_iter(chunk.keys().copied());
    for run in ledgers.chunk_by(|before, after| after - before <= SHORT_GAP) {
        let work = |expected: Expected| {
            let topics = chunk.get(&expected.ledger.position.sequence);
            topics.map(|topics| derive(expected, topics)).transpose()
        };
        expected::derive(request, scope, run[0]..=run[run.len() - 1], work, |ledger, derived| {
            let Some(derived) = derived else { return Ok(()) };
            let retentions = &retentions;
            let comparison = Comparison { scope, survey, retentions, ledger, report, doubts };
            comparison.run(&chunk[&ledger], derived, actual.remove(&ledger).unwrap_or_default())
        })?;
    }
    Ok(())
}

fn derive(mut expected: Expected, topics: &[Topic]) -> Result<Derived> {
    let ledger = expected.ledger;
    let mut derived = Derived { protocol: ledger.header().ledger_version, ..Derived::default() };
    expected.for_each(|topic, record| {
        if topics.contains(&topic) {
            derived.records.entry(topic.suffix()).or_default().push(record.to_owned());
        }
    })?;
    Ok(derived)
}
