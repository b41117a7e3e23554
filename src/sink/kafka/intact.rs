//! Whether the topics are still the ones that the checkpoint counts: there, with their rows, and no wider.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{KafkaSink, Target};
use crate::error::{Cause, Fault, fault};
use crate::kafka::{Topic, side_by_side};
use crate::state::Checkpoint;

/// The shortest and the longest pause between two of a patrol's looks.
const PAUSE: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(60));
/// Between those, the pause is this many times the look, which holds the sink up.
const PAUSE_FACTOR: u32 = 100;

/// How far a running stream's round of its topics has come.
pub(super) struct Patrol {
    looks: usize,
    due: Instant,
}

impl Patrol {
    pub fn new() -> Self {
        Self { looks: 0, due: Instant::now() + PAUSE.0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub partitions: u32,
    /// The sum of its end offsets, if that was asked for.
    pub records: u64,
}

/// The records that the pipeline has committed to `topic`, at least.
fn committed_records(topic: Topic, checkpoint: &Checkpoint) -> u64 {
    match checkpoint.tables.get(topic.suffix()) {
        Some(mark) => mark.records,
        None if topic == Topic::Commits => checkpoint.next_ledger().saturating_sub(checkpoint.start_ledger).into(),
        None => 0,
    }
}

/// What to do about a topic that can no longer be written to.
fn way_without(topic: Topic, checkpoint: &Checkpoint) -> String {
    let anew = checkpoint.format.start_anew();
    match topic {
        Topic::Table(table) => format!("go on without it with --drop-tables {table}, or {anew}"),
        _ => anew.to_owned(),
    }
}

impl KafkaSink {
    /// `None` if the topic does not exist.
    pub(super) fn look_at(&self, topic: Topic, with_records: bool) -> Result<Option<Found>> {
        let name = self.target.topic(topic);
        let Some(partitions) = self.client.partitions(&name)? else { return Ok(None) };
        let offsets = if with_records { self.client.uncommitted()?.offsets(&name, partitions)? } else { Vec::new() };
        Ok(Some(Found { partitions, records: offsets.iter().map(|(_, end)| end.unsigned_abs()).sum() }))
    }

    /// Refuses topics that do not fit `planned`, notes new ones' partitions there, and returns those that are missing.
    pub(super) fn check_topics(
        &mut self,
        topics: &[Topic],
        planned: &mut Checkpoint,
        stored: Option<&Checkpoint>,
    ) -> Result<Vec<Topic>> {
        self.client.uncommitted()?;
        let found = side_by_side(topics, |&topic| self.look_at(topic, committed_records(topic, planned) > 0))?;
        let mut missing = Vec::new();
        for (&topic, found) in topics.iter().zip(found) {
            let is_gained = topic == Topic::Watchlist && stored.is_none_or(|stored| !stored.has_spans());
            if !is_gained || found.is_some() {
                self.check_topic(topic, found, planned)?;
            }
            match (found, planned.tables.get_mut(topic.suffix())) {
                (Some(found), Some(mark)) => mark.partitions = found.partitions,
                (Some(_), None) => {}
                (None, _) => missing.push(topic),
            }
        }
        let ids = self.check_ids(topics, planned)?;
        planned.topic_ids.retain(|suffix, _| topics.iter().any(|topic| topic.suffix() == suffix));
        planned.topic_ids.extend(ids);
        Ok(missing)
    }

    /// Refuses a topic that is not the one that was written to, and returns the ids that the brokers give.
    ///
    /// If the checkpoint's own topic is another too, all were copied together, as to another cluster.
    fn check_ids(&mut self, topics: &[Topic], checkpoint: &Checkpoint) -> Result<BTreeMap<String, String>> {
        let names = Vec::from_iter(topics.iter().map(|&topic| self.target.topic(topic)));
        let ids = match self.asks_for_ids.then(|| self.client.topic_ids(&names)).transpose() {
            // The question goes to the cluster's controller, and a service need not name one.
            Err(error) if checkpoint.topic_ids.is_empty() && Cause::of(&error) != Some(Cause::Stopped) => {
                tracing::info!("the topics are known by their offsets alone: {error:#}");
                self.asks_for_ids = false;
                Vec::new()
            }
            outcome => outcome?.unwrap_or_default(),
        };
        let known = topics.iter().zip(ids).filter_map(|(topic, id)| Some((topic.suffix().to_owned(), id?)));
        let ids = BTreeMap::from_iter(known);
        let is_other = |topic: Topic| {
            ids.get(topic.suffix()).zip(checkpoint.topic_ids.get(topic.suffix())).is_some_and(|(now, then)| now != then)
        };
        match topics.iter().find(|&&topic| is_other(topic) && committed_records(topic, checkpoint) > 0) {
            Some(&topic) if !is_other(Topic::Checkpoint) => Err(self.made_again(topic, checkpoint)),
            _ => Ok(ids),
        }
    }

    fn made_again(&self, topic: Topic, checkpoint: &Checkpoint) -> anyhow::Error {
        let message = format!("the topic {} was deleted and made again, without its rows", self.target.topic(topic));
        Fault::new(Cause::Mismatch, message).with_hint(way_without(topic, checkpoint)).into()
    }

    fn check_topic(&self, topic: Topic, found: Option<Found>, checkpoint: &Checkpoint) -> Result<()> {
        let name = self.target.topic(topic);
        let mark = checkpoint.tables.get(topic.suffix());
        let was_written = checkpoint.ledger.is_some() && mark.is_none_or(|mark| mark.partitions > 0);
        let way = way_without(topic, checkpoint);
        match (found, mark) {
            (None, _) if was_written => fault!(Mismatch, "the topic {name} was deleted, and its rows with it"; "{way}"),
            (Some(Found { partitions, .. }), Some(mark)) if was_written && partitions != mark.partitions => fault!(
                Mismatch,
                "the topic {name} had {} partitions and now has {partitions}, which moves its keys", mark.partitions;
                "{way}"
            ),
            (Some(Found { records, .. }), _) if records < committed_records(topic, checkpoint) => {
                Err(self.made_again(topic, checkpoint))
            }
            (Some(Found { partitions: partitions @ 2.., .. }), None) => {
                fault!(Mismatch, "the topic {name} has {partitions} partitions, and must have one"; "make it again")
            }
            _ => Ok(()),
        }
    }

    /// Checks the next topic, if that is due. A producer would write on to one that was made again, without an error.
    ///
    /// A broker that has just started may not know a topic yet, so a finding only ends the session. The verdict is the
    /// next claim's.
    pub(super) fn check_next_topic(&mut self, committed: &Checkpoint) -> Result<()> {
        let started = Instant::now();
        if started < self.patrol.due {
            return Ok(());
        }
        let topics = Target::topics_of(committed)?;
        let topic = topics[self.patrol.looks % topics.len()];
        let found = self.look_at(topic, committed_records(topic, committed) > 0);
        let outcome = found.and_then(|found| self.check_topic(topic, found, committed));
        let outcome = outcome.and_then(|()| self.check_ids(&topics, committed).map(drop));
        let pause = (started.elapsed() * PAUSE_FACTOR).clamp(PAUSE.0, PAUSE.1);
        self.patrol = Patrol { looks: self.patrol.looks + 1, due: Instant::now() + pause };
        match outcome {
            Err(error) if Cause::of(&error) == Some(Cause::Mismatch) => fault!(Down(Kafka), "it seems that {error}"),
            // An outage is for the commits to find. It may be of a topic that they seldom need.
            Err(error) => tracing::debug!("{error:#}"),
            Ok(()) => {}
        }
        Ok(())
    }
}
