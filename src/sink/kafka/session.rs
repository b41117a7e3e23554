//! One transactional producer's life.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result};
use rdkafka::Message;

use super::Target;
use super::lanes::Lane;
use crate::error::fault;
use crate::failpoint::{self, failpoint};
use crate::format::commits::{CommitRow, Commits};
use crate::format::watchlist::{Watchlist, WatchlistRow};
use crate::format::{Encoding, RecordKind, avro};
use crate::kafka::producer::Producer;
use crate::kafka::queue::{Outgoing, TopicHandle};
use crate::kafka::record::SPAN_HEADER;
use crate::kafka::{Checkpoints, Client, Decoder, INDEX_HEADER, Reason, Topic};
use crate::ledger::Position;
use crate::schema::{Declared, Hex, Revision};
use crate::sink::{Demand, Encoded, Keyed, KeyedRow, OpenScanner, Purpose, Scanner, Session};
use crate::state::{Changes, Checkpoint, Format, SpanChange, State};
use crate::tables::TableId;

const CHECKPOINTS_BETWEEN_READINGS: u32 = 100;

pub(super) struct KafkaSession {
    producer: Producer,
    target: Target,
    client: Arc<Client>,
    state: Arc<State>,
    encoding: Encoding,
    revision: Revision,
    checkpoint: TopicHandle,
    /// The checkpoint topic as it was last read, for its index.
    checkpoints: Checkpoints,
    /// The checkpoints sent since that reading.
    unread: u32,
    /// By the topic's suffix. `None` for a dropped table whose topic is gone.
    lanes: BTreeMap<&'static str, Option<Lane>>,
    bundles: Changes,
    final_through: u32,
}

impl KafkaSession {
    pub fn new(
        mut producer: Producer,
        target: Target,
        encoding: Encoding,
        client: Arc<Client>,
        state: Arc<State>,
        checkpoints: Checkpoints,
    ) -> Result<Self> {
        let checkpoint = producer.open(target.topic(Topic::Checkpoint))?;
        Ok(Self {
            producer,
            target,
            client,
            state,
            encoding,
            revision: Revision::FIRST,
            checkpoint,
            checkpoints,
            unread: 0,
            lanes: BTreeMap::new(),
            bundles: Changes::default(),
            final_through: 0,
        })
    }

    fn lane<'l>(lanes: &'l BTreeMap<&str, Option<Lane>>, suffix: &str) -> Result<&'l Lane> {
        lanes.get(suffix).and_then(Option::as_ref).with_context(|| format!("the pipeline has not claimed {suffix}"))
    }

    /// The key and the value of a row of a topic that is no table's.
    fn encode<T: Declared>(&self, row: &T::Row<'_>) -> (Vec<u8>, Vec<u8>) {
        let mut key = Vec::with_capacity(128);
        T::write_key(row, &mut key);
        (key, self.encoding.encode_one::<T>(row, self.revision))
    }

    fn send_commit(&mut self, row: &CommitRow, reason: Option<(Reason, u32)>) -> Result<()> {
        let (key, value) = self.encode::<Commits>(row);
        Self::lane(&self.lanes, Commits::SCHEMA.name)?.send(&mut self.producer, &key, Some(&value), reason)
    }

    /// An undo reaches tables that were dropped since. They get only tombstones, which need no schema.
    fn open_dropped(&mut self, table: TableId) -> Result<()> {
        let name = self.target.topic(Topic::Table(table));
        let open =
            |partitions| anyhow::Ok(Lane { topic: self.producer.open(name.clone())?, partitions, fingerprint: None });
        self.lanes.insert(table.name(), self.client.partitions(&name)?.map(open).transpose()?);
        Ok(())
    }

    fn send_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let index = if self.unread == 0 { self.checkpoints.due_index() } else { None };
        let header = index.as_deref().map(|index| (INDEX_HEADER, index));
        self.unread += 1;
        self.producer.send(Outgoing {
            topic: self.checkpoint,
            partition: 0,
            key: self.target.pipeline.as_bytes(),
            value: Some(&checkpoint.to_bytes()),
            headers: header.as_slice(),
        })
    }

    /// Now and then, between two transactions, reads the checkpoint topic on. Without that the next start is only slower.
    fn keep_index_fresh(&mut self) {
        if self.unread >= CHECKPOINTS_BETWEEN_READINGS {
            self.unread = 0;
            self.checkpoints.refresh(&self.client).unwrap_or_else(|error| tracing::debug!("{error:#}"));
        }
    }

    /// A failpoint at which the broker already has what was sent.
    fn hold(&mut self, point: &str) -> Result<()> {
        if failpoint::is_set(point) {
            self.producer.flush()?;
        }
        failpoint(point)
    }
}

impl Session for KafkaSession {
    fn adopt(&mut self, checkpoint: &Checkpoint) -> Result<Demand> {
        self.revision = checkpoint.revision();
        for topic in Target::topics_of(checkpoint)? {
            let Some(schema) = topic.schema() else { continue };
            let partitions = checkpoint.tables.get(topic.suffix()).map_or(1, |mark| mark.partitions);
            if partitions == 0 {
                fault!(Down(Kafka), "the pipeline's topics changed while it was starting");
            }
            let is_bare = checkpoint.format == Format::Avro;
            let fingerprint =
                is_bare.then(|| avro::fingerprint(&avro::schema_text(schema, self.revision))).transpose()?;
            let lane = Lane { topic: self.producer.open(self.target.topic(topic))?, partitions, fingerprint };
            self.lanes.insert(topic.suffix(), Some(lane));
        }
        if checkpoint.ledger.is_some() && self.state.checkpoint()?.is_none_or(|local| local.ledger != checkpoint.ledger)
        {
            tracing::info!("repairing the state in {} from Kafka's checkpoint", self.state.folder().display());
        }
        Ok(Demand {
            packed: true,
            deadline: Some(self.target.config.transaction_timeout()?),
            ..Demand::of(self.encoding.clone())
        })
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        let sequence = ledger.position.sequence;
        let mut counts = Vec::new();
        self.producer.make_room_for(ledger.records.size())?;
        for table in ledger.records.tables() {
            self.producer.lend(table.values());
            let lane = Self::lane(&self.lanes, table.table.name())?;
            for record in table.iter() {
                let reason = match record.kind {
                    RecordKind::Row => None,
                    RecordKind::Removal => Some((Reason::Removed, sequence)),
                    RecordKind::Eviction => Some((Reason::Evicted, sequence)),
                    RecordKind::Unwatched => Some((Reason::Unwatched, sequence)),
                };
                lane.send(&mut self.producer, record.key, record.value, reason)?;
            }
            counts.push((table.table.name(), table.rows()));
        }
        self.hold("mid-transaction")?;
        let pipeline = self.target.pipeline.clone();
        self.send_commit(&CommitRow::new(&pipeline, &ledger.position, &counts, false), None)?;
        if let Some(packed) = &ledger.packed {
            self.state.keep_ledger(&mut self.bundles, ledger.position, ledger.parent, packed)?;
        }
        self.final_through = ledger.final_through;
        Ok(())
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        let pipeline = self.target.pipeline.clone();
        changes.iter().try_for_each(|change| {
            let (subject, first_ledger, label, wasm_hash) = match change {
                SpanChange::Put(span) | SpanChange::Delete(span) => {
                    (span.subject.to_string(), span.first_ledger, span.label.as_deref(), None)
                }
                SpanChange::Link(link) | SpanChange::Unlink(link) => match link.found() {
                    Some((_, wasm)) => (link.from.to_string(), link.first_ledger, None, Some(Hex(wasm))),
                    None => (link.ends(), link.first_ledger, None, None),
                },
            };
            let encode = |(last_ledger, note)| {
                let row = WatchlistRow {
                    pipeline: &pipeline,
                    subject: &subject,
                    first_ledger,
                    last_ledger,
                    label,
                    wasm_hash,
                };
                (self.encoding.encode_one::<Watchlist>(&row, self.revision), note)
            };
            let (value, note) = change.value().map(encode).unzip();
            let note: Option<String> = note.flatten();
            let header = note.as_deref().map(|note| (SPAN_HEADER, note));
            let key = format!("{pipeline}:{}", change.key());
            let lane = Self::lane(&self.lanes, Watchlist::SCHEMA.name)?;
            lane.send_with(&mut self.producer, key.as_bytes(), value.as_deref(), header.as_slice())
        })
    }

    fn write_declarations(&mut self, key: &str, value: &[u8]) -> Result<()> {
        let (key, value) = (key.as_bytes(), Some(value));
        self.producer.send(Outgoing { topic: self.checkpoint, partition: 0, key, value, headers: &[] })
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        // Bundles go first: a committed ledger without one could not be undone, while a bundle without its ledger does
        // not chain back from the checkpoint and is ignored.
        if !self.bundles.is_empty() {
            self.state.apply(std::mem::take(&mut self.bundles))?;
        }
        self.send_checkpoint(checkpoint)?;
        self.hold("before-commit")?;
        self.producer.commit()?;
        failpoint("after-commit")?;
        let mut pruned = Changes::default();
        self.state.prune_bundles(self.final_through, checkpoint.next_ledger(), &mut pruned)?;
        self.state.commit(pruned, checkpoint)?;
        self.keep_index_fresh();
        Ok(())
    }

    fn note(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.send_checkpoint(checkpoint)?;
        self.producer.commit()?;
        self.keep_index_fresh();
        Ok(())
    }

    fn keyed(&mut self) -> Option<&mut dyn Keyed> {
        Some(self)
    }
}

fn reason(purpose: Purpose) -> Reason {
    match purpose {
        Purpose::Undo => Reason::Undone,
        Purpose::Snapshot => Reason::Snapshot,
        Purpose::Sweep => Reason::Unwatched,
        Purpose::Replay => Reason::Replay,
    }
}

impl Keyed for KafkaSession {
    fn put(&mut self, rows: &[KeyedRow], purpose: Purpose, ledger: u32) -> Result<()> {
        for rows in rows.chunk_by(|a, b| a.table == b.table) {
            let table = rows[0].table;
            if !self.lanes.contains_key(table.name()) {
                self.open_dropped(table)?;
            }
            let Some(Some(lane)) = self.lanes.get(table.name()) else { continue };
            rows.iter().try_for_each(|row| {
                lane.send(&mut self.producer, row.key, row.value, Some((reason(purpose), ledger)))
            })?;
        }
        Ok(())
    }

    fn mark(&mut self, purpose: Purpose, ledger: &Position, counts: &[(&str, u32)]) -> Result<()> {
        let pipeline = self.target.pipeline.clone();
        let row = match purpose {
            Purpose::Snapshot => CommitRow::end_of_snapshot(&pipeline, ledger, counts),
            Purpose::Replay => CommitRow::end_of_replay(&pipeline, ledger, counts),
            Purpose::Undo => CommitRow::new(&pipeline, ledger, counts, true),
            Purpose::Sweep => return Ok(()),
        };
        self.send_commit(&row, Some((reason(purpose), ledger.sequence)))
    }

    fn scanner(&self) -> OpenScanner {
        let (client, prefix) = (self.client.clone(), self.target.prefix.clone());
        Box::new(move |stop| Ok(Box::new(TopicScanner { client: client.another(stop)?, prefix })))
    }
}

struct TopicScanner {
    client: Client,
    prefix: String,
}

impl Scanner for TopicScanner {
    fn scan(&mut self, table: TableId, visit: &mut dyn FnMut(KeyedRow<'_>) -> Result<()>) -> Result<()> {
        let topic = Topic::Table(table).name(&self.prefix);
        let decoder = Decoder::new(Topic::Table(table), None);
        self.client.await_open_transactions(&topic)?;
        self.client.read_all(&topic, false, |message| {
            if let Some(message) = message {
                visit(KeyedRow {
                    table,
                    key: message.key().unwrap_or_default(),
                    value: decoder.json(message)?.as_deref(),
                })?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}
