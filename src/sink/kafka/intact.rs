//! Whether the topics are still the ones that the checkpoint counts: there, with their rows, and no wider.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{KafkaSink, Topic};
use crate::error::{Cause, fault};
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

impl KafkaSink {
    /// Whether `topic` exists. One that does not fit `checkpoint` is refused, and a new one's partitions are noted there.
    pub(super) fn check_topic(&self, topic: Topic, checkpoint: &mut Checkpoint) -> Result<bool> {
        let (has_rows, anew) = (checkpoint.ledger.is_some(), checkpoint.format.start_anew());
        let ledgers = checkpoint.next_ledger().saturating_sub(checkpoint.start_ledger);
        let (name, mark) = (self.target.topic(topic), checkpoint.tables.get_mut(topic.suffix()));
        let records = match &mark {
            Some(mark) => mark.records,
            None if topic == Topic::Commits => ledgers.into(),
            None => 0,
        };
        let was_written = has_rows && mark.as_ref().is_none_or(|mark| mark.partitions > 0);
        let way = match topic {
            Topic::Table(table) => format!("go on without it with --drop-tables {table}, or {anew}"),
            _ => anew.to_owned(),
        };
        match (self.client.partitions(&name)?, mark) {
            (None, _) if was_written => fault!(Mismatch, "the topic {name} was deleted, and its rows with it: {way}"),
            (None, _) => return Ok(false),
            (Some(count), Some(mark)) if was_written && count != mark.partitions => fault!(
                Mismatch,
                "the topic {name} had {} partitions and now has {count}, which moves its keys: {way}",
                mark.partitions
            ),
            (Some(count), _) if !self.has_records(&name, count, records)? => {
                fault!(Mismatch, "the topic {name} was deleted and made again, without its rows: {way}")
            }
            (Some(count), Some(mark)) => mark.partitions = count,
            (Some(1), None) => {}
            (Some(count), None) => {
                fault!(Mismatch, "the topic {name} has {count} partitions, and must have one: make it again")
            }
        }
        Ok(true)
    }

    /// Whether a topic's offsets have come as far as `records` would have taken them.
    pub(super) fn has_records(&self, topic: &str, partitions: u32, records: u64) -> Result<bool> {
        let ends = || self.client.uncommitted()?.offsets(topic, partitions);
        Ok(records == 0 || ends()?.iter().map(|(_, end)| end.unsigned_abs()).sum::<u64>() >= records)
    }

    /// Checks the next topic, if that is due. A producer would write on to one that was made again, without an error.
    ///
    /// A broker that has just started may not know a topic yet, so a finding only ends the session. The verdict is the
    /// next claim's.
    pub(super) fn check_next_topic(&mut self) -> Result<()> {
        let started = Instant::now();
        let Some(session) = self.session.as_ref().filter(|session| session.patrol.due <= started) else {
            return Ok(());
        };
        let (mut checkpoint, looks) = (session.resume.checkpoint.clone(), session.patrol.looks);
        let topics = Topic::all(&checkpoint.table_ids()?);
        let outcome = self.check_topic(topics[looks % topics.len()], &mut checkpoint);
        self.in_session(|session, _| {
            let pause = (started.elapsed() * PAUSE_FACTOR).clamp(PAUSE.0, PAUSE.1);
            session.patrol = Patrol { looks: looks + 1, due: Instant::now() + pause };
            match outcome {
                Err(error) if Cause::of(&error) == Some(Cause::Mismatch) => {
                    fault!(Down(Kafka), "it seems that {error}")
                }
                // An outage is for the commits to find. It may be of a topic that they seldom need.
                Err(error) => tracing::debug!("{error:#}"),
                Ok(_) => {}
            }
            Ok(())
        })
    }
}
