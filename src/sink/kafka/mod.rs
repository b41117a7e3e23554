//! Kafka, exactly once.
//!
//! A transaction holds whole ledgers, their `commits` records, and the pipeline's checkpoint. So the checkpoint that a
//! `read_committed` reader finds is exactly as far as the rows, and writing on from it repeats and skips nothing. The
//! claim is `init_transactions`: no earlier producer can commit after it, and what one left open is settled.
//!
//! sled gets a copy of the checkpoint after each commit. It never decides where to go on: it tells when topics were
//! replaced, and it holds the undo journal.

mod intact;
mod lanes;
mod policies;
mod session;
mod spans;
mod target;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::{Interest, Neighbour, Session, Sink, Stored};
use crate::error::fault;
use crate::kafka::producer::Producer;
use crate::kafka::{Checkpoints, Client, Distance, Topic, size_batches};
use crate::ledger::Position;
use crate::shutdown::Shutdown;
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Format, Local, Spans};
use crate::tables::TableId;
use intact::Patrol;
pub use policies::Policies;
use session::KafkaSession;
use spans::SpanTopic;
pub use target::{DEFAULT_PIPELINE, Target};

pub struct KafkaSink {
    target: Target,
    local: Local,
    client: Arc<Client>,
    checkpoints: Checkpoints,
    /// The same topic with its uncommitted records, which another pipeline's open transaction cannot hold back.
    pulses: Checkpoints,
    spans: SpanTopic,
    /// The topics that the last [`admit`](Sink::admit) did not find.
    missing: Vec<Topic>,
    /// They are asked for once.
    policies: Option<Policies>,
    asks_for_ids: bool,
    patrol: Patrol,
}

impl KafkaSink {
    pub fn new(target: Target, local: Local, shutdown: &Shutdown) -> Result<Self> {
        Ok(Self {
            client: Arc::new(Client::new(&target.config, shutdown)?),
            checkpoints: Checkpoints::new(target.topic(Topic::Checkpoint)),
            pulses: Checkpoints::new(target.topic(Topic::Checkpoint)),
            spans: SpanTopic::new(&target, &target.pipeline),
            missing: Vec::new(),
            policies: None,
            asks_for_ids: true,
            patrol: Patrol::new(),
            target,
            local,
        })
    }

    /// For a caller that judges the [`Policies`] itself, or whose broker would let a question about them wait.
    pub fn trusting_policies(self) -> Self {
        Self { policies: Some(Policies::default()), ..self }
    }

    /// For a broker that would let that question wait too.
    pub fn without_topic_ids(self) -> Self {
        Self { asks_for_ids: false, ..self }
    }

    /// sled's copy of the checkpoint. One that is only looked at may be half-written, and is then passed over.
    fn local_checkpoint(&self) -> Result<Option<Checkpoint>> {
        self.local.checkpoint().or_else(|error| if self.local.held().is_ok() { Err(error) } else { Ok(None) })
    }

    /// Why Kafka seems to have lost the checkpoint, if it does. `local` must be from before the topic was read.
    fn loss(&self, local: Option<&Checkpoint>) -> Result<Option<(String, String)>> {
        let topic = self.target.topic(Topic::Checkpoint);
        if let Some(local) = local.filter(|local| local.ledger.is_some()) {
            let lack = match self.checkpoints.get(&self.target.pipeline)? {
                None => "has no record of it",
                Some(stored) if stored.id != local.id => "has the record of another pipeline with that name",
                Some(stored) if stored.counter < local.counter => "has only an older record",
                Some(_) => return Ok(None),
            };
            let folder = self.local.folder().display();
            let loss = format!(
                "the state in {folder} has pipeline {} at ledger {}, but {topic} {lack}, so the topics were deleted or \
                 replaced, or --brokers names another cluster",
                self.target.pipeline,
                local.last_ledger(),
            );
            return Ok(Some((loss, format!("to go on from what Kafka has, delete {folder}"))));
        }
        // A claim is committed before any ledger, so `commits` is never written to under an empty checkpoint topic.
        let commits = self.target.topic(Topic::Commits);
        let is_orphaned =
            self.checkpoints.is_empty() && self.look_at(Topic::Commits, true)?.is_some_and(|found| found.records > 0);
        Ok(is_orphaned.then(|| {
            let loss = format!(
                "{commits} has records, but {topic} was deleted or has expired, so rows could be written twice"
            );
            (loss, format!("delete the other topics too, or {}", Format::Avro.start_anew()))
        }))
    }

    /// Those of `tables` that the pipeline does not hold, and whose topics have records.
    fn occupied(&self, tables: &[TableId], stored: Option<&Checkpoint>) -> Result<BTreeSet<TableId>> {
        let is_held = |table: &TableId| stored.is_some_and(|own| own.is_writing(*table));
        let has_past = stored.is_some_and(|own| own.ledger.is_some()) || self.neighbours().next().is_some();
        let mut occupied = BTreeSet::new();
        for &table in tables.iter().filter(|table| has_past && !is_held(table)) {
            let topic = self.target.topic(Topic::Table(table));
            let offsets = self.client.all_offsets(&topic)?;
            occupied.extend(offsets.iter().any(|(first, end)| first < end).then_some(table));
        }
        Ok(occupied)
    }

    /// Whether `planned` begins where another pipeline's range ends, and so belongs to a history from the past.
    fn continues_another(&self, planned: &Checkpoint) -> bool {
        let others = self.neighbours().filter_map(|other| Checkpoint::from_bytes(&other.record).ok());
        let mut ends = others.filter_map(|other| other.all_shards.map(|(_, last)| last).or(other.claim?.last_ledger));
        ends.any(|last| last.saturating_add(1) == planned.first_history_ledger())
    }

    fn neighbours(&self) -> impl Iterator<Item = Neighbour> {
        let own =
            self.checkpoints.records().find(|(name, ..)| *name == self.target.pipeline).map(|(_, offset, _)| offset);
        self.checkpoints.records().filter(|(name, ..)| *name != self.target.pipeline).map(
            move |(name, offset, record)| Neighbour {
                name: name.to_owned(),
                record: record.clone(),
                is_earlier: own.is_none_or(|own| offset < own),
                decoder: self.checkpoints.get(name).ok().flatten().and_then(|theirs| theirs.decoder().cloned()),
            },
        )
    }
}

impl Sink for KafkaSink {
    fn inspect(&mut self, interest: &Interest) -> Result<Stored> {
        let local = self.local_checkpoint()?;
        if interest.settled { self.checkpoints.settle(&self.client) } else { self.checkpoints.refresh(&self.client) }?;
        // What seems to be lost may only be hidden behind an open transaction, or have been written since the reading.
        if self.loss(local.as_ref())?.is_some() {
            self.checkpoints.settle(&self.client)?;
            if let Some((loss, way)) = self.loss(local.as_ref())? {
                fault!(Mismatch, "{loss}"; "{way}");
            }
        }
        let mut checkpoint = self.checkpoints.get(&self.target.pipeline)?;
        let mut spans = Spans::default();
        if interest.watchlist || checkpoint.as_ref().is_some_and(Checkpoint::has_spans) {
            (checkpoint, spans) = self.spans.read_with(&mut self.checkpoints, &self.client)?;
        }
        let occupied = self.occupied(&interest.tables, checkpoint.as_ref())?;
        Ok(Stored { checkpoint, spans, neighbours: self.neighbours().collect(), occupied })
    }

    fn admit(&mut self, planned: &mut Checkpoint, stored: Option<&Checkpoint>) -> Result<Vec<String>> {
        let topics = Target::topics_of(planned)?;
        self.target.topics.keeps_history |= planned.watchlist.is_some() || self.continues_another(planned);
        self.missing = self.check_topics(&topics, planned, stored)?;
        let present: Vec<_> = topics.into_iter().filter(|topic| !self.missing.contains(topic)).collect();
        let policies = self.policies.take().map_or_else(|| Policies::of(&self.client, &self.target, &present), Ok)?;
        self.policies.insert(policies).judge(&self.target, stored)
    }

    fn journal(&self, top: Option<Position>) -> Result<Vec<Bundle>> {
        self.local.read(|state| state.bundles(top))
    }

    fn pulse(&mut self) -> Result<Option<Checkpoint>> {
        self.pulses.refresh(self.client.uncommitted()?)?;
        self.pulses.get(&self.target.pipeline)
    }

    fn claim(&mut self, planned: &Checkpoint) -> Result<Box<dyn Session>> {
        let state = self.local.held()?;
        let encoding = self.target.register_schemas(planned, &self.client.shutdown)?;
        self.client.create_topics(&self.target.prefix, &self.missing, &self.target.topics, false)?;
        // The checkpoint's topic has no say, since a commit sends it one record.
        let batched = Target::topics_of(planned)?.into_iter().filter(|&topic| topic != Topic::Checkpoint);
        let names = Vec::from_iter(batched.map(|topic| self.target.topic(topic)));
        size_batches(&mut self.target.config, &self.client, &names)?;
        if self.target.config.distance.is_none() {
            self.target.config.distance = Some(Distance::measure(&self.client, &self.target.topic(Topic::Checkpoint))?);
        }
        let producer = Producer::start(&self.target.config, &self.target.transactional_id(), &self.client.shutdown)?;
        self.patrol = Patrol::new();
        let checkpoints = self.checkpoints.clone();
        Ok(Box::new(KafkaSession::new(
            producer,
            self.target.clone(),
            encoding,
            self.client.clone(),
            state,
            checkpoints,
        )?))
    }

    fn patrol(&mut self, committed: &Checkpoint) -> Result<()> {
        self.check_next_topic(committed)
    }
}
