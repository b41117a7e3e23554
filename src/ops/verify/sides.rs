//! The two sides of the comparison, as streams of the same kind of item.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::{ControlFlow, RangeInclusive};

use anyhow::Result;
use rdkafka::Message;
use rdkafka::message::BorrowedMessage;

use crate::engine::Reader;
use crate::format::{Encoding, RecordKind};
use crate::kafka::{Client, Decoder, LEDGER_HEADER, REASON_HEADER, Reason, Topic, header};
use crate::sink::Encoded;
use crate::sink::kafka::Target;
use crate::state::{Checkpoint, Format};

/// One pipeline, or one shard, with the ledgers of it that are to be compared.
pub struct Part {
    pub name: String,
    pub checkpoint: Checkpoint,
    pub ledgers: RangeInclusive<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Written(RecordKind),
    /// Takes back what its ledger wrote under its key.
    Retraction,
}

pub struct Item<'a> {
    pub ledger: u32,
    pub key: &'a [u8],
    pub role: Role,
    /// Of the key, the role and the value.
    pub hash: u64,
}

impl<'a> Item<'a> {
    fn new(ledger: u32, key: &'a [u8], role: Role, value: &[u8]) -> Self {
        Self { ledger, key, role, hash: foldhash::quality::FixedState::default().hash_one((key, role, value)) }
    }
}

/// Where a record was found.
#[derive(Clone, Copy)]
pub struct Place {
    /// The part whose range it is in, if any.
    pub part: Option<usize>,
    pub partition: i32,
    pub timestamp: Option<i64>,
}

pub struct Sides {
    pub reader: Reader,
    pub shutdown: crate::shutdown::Shutdown,
    pub client: Client,
    pub target: Target,
    pub parts: Vec<Part>,
    /// The topics, which both sides name by their index here. `commits` is the first.
    pub topics: Vec<Topic>,
}

impl Sides {
    /// The part that has written `ledger` to a topic.
    pub(super) fn part_of(&self, topic: usize, ledger: u32) -> Option<usize> {
        self.parts.iter().position(|part| part.wrote(self.topics[topic], ledger))
    }

    /// The number of partitions over which the keys of `ledger` were placed. The topic may have more by now.
    pub(super) fn partitions(&self, topic: usize, ledger: u32) -> u32 {
        let marks = self.part_of(topic, ledger).map(|part| &self.parts[part].checkpoint.tables);
        marks.and_then(|marks| marks.get(self.topics[topic].suffix())).map_or(1, |mark| mark.partitions.max(1))
    }

    /// Calls `visit` with each record that the lake gives for those of the parts' ledgers that are `within`.
    pub(super) fn derive(&mut self, within: RangeInclusive<u32>, mut visit: impl FnMut(usize, &Item)) -> Result<()> {
        for part in &self.parts {
            let (first, last) = (*within.start().max(part.ledgers.start()), *within.end().min(part.ledgers.end()));
            if first > last {
                continue;
            }
            let each_ledger = |encoded: &Encoded| {
                let (ledger, mut counts) = (encoded.position.sequence, BTreeMap::new());
                for rows in encoded.records.tables().filter(|rows| {
                    part.checkpoint.tables.get((rows.table).name()).is_some_and(|mark| mark.first_ledger <= ledger)
                }) {
                    counts.insert(rows.table.to_string(), rows.rows());
                    let Some(topic) = self.topics.iter().position(|&topic| topic == Topic::Table(rows.table)) else {
                        continue;
                    };
                    for record in rows.iter() {
                        visit(
                            topic,
                            &Item::new(
                                ledger,
                                record.key,
                                Role::Written(record.kind),
                                record.value.unwrap_or_default(),
                            ),
                        );
                    }
                }
                let commit = Commit { ledger_hash: const_hex::encode(encoded.position.hash), row_counts: counts };
                let key = format!("{}:{ledger}", part.name);
                visit(
                    0,
                    &Item::new(ledger, key.as_bytes(), Role::Written(RecordKind::Row), &serde_json::to_vec(&commit)?),
                );
                Ok(())
            };
            let encoding =
                if part.checkpoint.format == Format::Json { Encoding::Json } else { Encoding::Avro(BTreeMap::new()) };
            let history = crate::state::History { checkpoint: part.checkpoint.clone(), spans: Default::default() };
            let encoder = history.encoder_at(part.checkpoint.next_ledger(), encoding)?;
            self.reader.derive(first..=last, &encoder, &self.shutdown, each_ledger)?;
        }
        Ok(())
    }

    /// Calls `visit` with each committed record of a topic, also with those outside the parts' ledgers.
    pub(super) fn read(
        &self,
        topic: usize,
        unreadable: &mut dyn FnMut(&[u8]),
        mut visit: impl FnMut(&Item, Place),
    ) -> Result<()> {
        let name = self.target.topic(self.topics[topic]);
        if self.client.partitions(&name)?.is_none() {
            return Ok(());
        }
        self.client.await_open_transactions(&name)?;
        let decoder = Decoder::new(self.topics[topic], self.parts.first().map(|part| part.checkpoint.format));
        self.client.read_all(&name, false, |message| {
            let Some(message) = message else { return Ok(ControlFlow::Continue(())) };
            match self.item(topic, &decoder, message) {
                Some((item, part)) => visit(
                    &item,
                    Place { part, partition: message.partition(), timestamp: message.timestamp().to_millis() },
                ),
                None => unreadable(message.key().unwrap_or_default()),
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn item<'m>(
        &self,
        topic: usize,
        decoder: &Decoder,
        message: &'m BorrowedMessage,
    ) -> Option<(Item<'m>, Option<usize>)> {
        let (key, reason) = (message.key()?, header(message, REASON_HEADER));
        let role = match (reason, message.payload()) {
            (Some(reason), _) if reason == Reason::Undone.as_str() => Role::Retraction,
            (_, Some(_)) => Role::Written(RecordKind::Row),
            (Some(reason), None) if reason == Reason::Evicted.as_str() => Role::Written(RecordKind::Eviction),
            (_, None) => Role::Written(RecordKind::Removal),
        };
        let ledger = match role {
            Role::Written(RecordKind::Row) => decoder.ledger(message).ok()??,
            _ => header(message, LEDGER_HEADER)?.parse().ok()?,
        };
        if self.topics[topic] != Topic::Commits {
            let value = decoder.payload(message).map_or(&[][..], |payload| payload.bytes());
            return Some((Item::new(ledger, key, role, value), self.part_of(topic, ledger)));
        }
        let is_writer =
            |part: &Part| key == format!("{}:{ledger}", part.name).as_bytes() && part.ledgers.contains(&ledger);
        let (part, mut commit) = (
            self.parts.iter().position(is_writer),
            serde_json::from_slice::<Commit>(&decoder.json(message).ok()??).ok()?,
        );
        // The counts of tables that were dropped since cannot be derived under the pipeline's present terms.
        let marks = part.map(|part| &self.parts[part].checkpoint.tables);
        commit.row_counts.retain(|table, _| {
            marks.and_then(|marks| marks.get(table)).is_some_and(|mark| mark.first_ledger <= ledger)
        });
        Some((Item::new(ledger, key, role, &serde_json::to_vec(&commit).ok()?), part))
    }
}

impl Part {
    fn wrote(&self, topic: Topic, ledger: u32) -> bool {
        self.ledgers.contains(&ledger)
            && !matches!(topic, Topic::Table(table) if !self.checkpoint.tables.get((table).name()).is_some_and(|mark| mark.first_ledger <= ledger))
    }
}

/// What is compared of a `commits` record.
#[derive(serde::Serialize, serde::Deserialize)]
struct Commit {
    ledger_hash: String,
    row_counts: BTreeMap<String, u32>,
}
