//! The actual side: the committed records of a topic.

use std::ops::{ControlFlow, RangeInclusive};

use anyhow::Result;
use rdkafka::Message;
use rdkafka::message::BorrowedMessage;

use super::VerifyRequest;
use super::record::{Commit, Record, Role};
use super::scope::Scope;
use crate::kafka::{Decoder, LEDGER_HEADER, REASON_HEADER, Reason, Topic, header};

pub struct Actual<'a> {
    pub record: Record<'a>,
    /// The ledger that wrote it, that it takes back, or that a snapshot or a sweep has stamped it with.
    pub ledger: u32,
    /// Whether that ledger's records in this topic are compared. A commit of another pipeline is not.
    pub is_compared: bool,
    pub partition: i32,
    pub offset: i64,
    pub timestamp: Option<i64>,
}

/// The key of a record that names no ledger.
pub type Unreadable<'a> = &'a [u8];

pub struct TopicReader<'r> {
    request: &'r VerifyRequest<'r>,
    scope: &'r Scope,
    topic: Topic,
    name: String,
    decoder: Decoder,
}

impl<'r> TopicReader<'r> {
    pub fn new(request: &'r VerifyRequest<'r>, scope: &'r Scope, topic: Topic) -> Self {
        let decoder = Decoder::new(topic, Some(scope.format()));
        Self { request, scope, topic, name: topic.name(request.prefix), decoder }
    }

    /// The first and the end offset of each partition, as they are now. A topic that does not exist has none.
    pub fn offsets(&self) -> Result<Vec<(i64, i64)>> {
        self.request.client.all_offsets(&self.name)
    }

    /// Calls `visit` with every record that was committed before this call, and perhaps with some later ones.
    pub fn read_all(&self, mut visit: impl FnMut(Result<Actual, Unreadable>) -> Result<()>) -> Result<()> {
        let client = self.request.client;
        if client.partitions(&self.name)?.is_none() {
            return Ok(());
        }
        client.await_open_transactions(&self.name)?;
        client.read_all(&self.name, false, |message| {
            if let Some(message) = message {
                visit(self.parse(message).ok_or(message.key().unwrap_or_default()))?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Calls `visit` with the readable records among the offsets that `wanted` gives for each partition.
    pub fn read(
        &self,
        wanted: impl Fn(i32) -> Option<RangeInclusive<i64>>,
        mut visit: impl FnMut(Actual),
    ) -> Result<()> {
        let offsets = self.offsets()?;
        let mut wanted: Vec<_> = (0..).take(offsets.len()).map(wanted).collect();
        let from = |(wanted, &(first, end)): (&Option<RangeInclusive<i64>>, &(i64, i64))| {
            wanted.as_ref().map_or(end, |wanted| first.max(*wanted.start()))
        };
        let from: Vec<_> = wanted.iter().zip(&offsets).map(from).collect();
        if wanted.iter().all(Option::is_none) {
            return Ok(());
        }
        self.request.client.read(&self.name, &from, false, |message| {
            let Some(message) = message else { return Ok(ControlFlow::Continue(())) };
            let left = &mut wanted[message.partition() as usize];
            if left.as_ref().is_some_and(|left| left.contains(&message.offset())) {
                self.parse(message).into_iter().for_each(&mut visit);
            }
            let is_over = left.take_if(|left| message.offset() >= *left.end()).is_some();
            Ok(if is_over && wanted.iter().all(Option::is_none) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })
    }

    fn parse<'m>(&self, message: &'m BorrowedMessage) -> Option<Actual<'m>> {
        let key = message.key()?;
        let payload = self.decoder.payload(message);
        let reason = header(message, REASON_HEADER);
        let has = |wanted: Reason| reason == Some(wanted.as_str());
        let is_commit = self.topic == Topic::Commits;
        let role = match payload {
            _ if has(Reason::Undone) => Role::Retraction,
            Some(_) if is_commit && key.ends_with(b":snapshot") => Role::Snapshot,
            Some(_) if has(Reason::Snapshot) && matches!(self.topic, Topic::Table(table) if table.has_snapshot()) => {
                Role::Snapshot
            }
            Some(_) if has(Reason::Replay) && !self.topic.is_compacted() => Role::Replay,
            Some(_) => Role::Row,
            None if has(Reason::Evicted) => Role::Eviction,
            None if has(Reason::Unwatched) => Role::Unwatched,
            None => Role::Removal,
        };
        let ledger = match role {
            Role::Row | Role::Snapshot | Role::Replay => self.decoder.ledger(message).ok()??,
            _ => header(message, LEDGER_HEADER)?.parse().ok()?,
        };
        let run = self.scope.run_at(ledger);
        let (value, is_compared) = if is_commit {
            let mut writers = run.into_iter().flat_map(|run| &run.writers);
            let writer =
                writers.find(|writer| key == format!("{}:{ledger}", self.scope.parts[writer.part].name).as_bytes());
            let tables = writer.map_or(&self.scope.tables, |writer| &writer.tables);
            let commit = Commit::of_tables(&self.decoder.json(message).ok()??, tables).ok()?;
            (commit.to_value().ok()?, writer.is_some())
        } else {
            let is_written = run.is_some_and(|run| run.writer_of(self.topic).is_some());
            (
                payload.map(|payload| payload.bytes().into()),
                is_written && !matches!(role, Role::Snapshot | Role::Replay),
            )
        };
        Some(Actual {
            record: Record { key: key.into(), role, value },
            ledger,
            is_compared,
            partition: message.partition(),
            offset: message.offset(),
            timestamp: message.timestamp().to_millis(),
        })
    }
}
